"""Coverage and purity on small mailboxes, which are cut from the Enron owners' by taking whole folders.

python -m benchmarks.small CORPORA [--seeds 4]
"""

import random
from collections.abc import Iterator

import numpy as np

from benchmarks.owners import Mailbox, as_shipped, header, owners, parser, row

SIZES = (165, 300, 470)


def samples(mail: Mailbox, seed: int) -> Iterator[tuple[int, list[int]]]:
    """Each size with the rows of a sample, in which no folder has over a third of the mail."""
    for size in SIZES:
        dice, rows = random.Random(f"{seed} {size}"), []
        for folder in dice.sample(sorted(set(mail.folders)), mail.k):
            inside = [at for at, its in enumerate(mail.folders) if its == folder]
            rows += dice.sample(inside, min(len(inside), size // 3))
        yield size, rows[:size]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=4)
    options = arguments.parse_args()
    scores = {size: [] for size in SIZES}
    for mail in owners(options.corpora).values():
        for size, rows in (one for seed in range(options.seeds) for one in samples(mail, seed)):
            scores[size].append(as_shipped(Mailbox(*([column[at] for at in rows] for column in mail))))
    header("Messages", "Coverage", "Purity", "Folders")
    for size, found in (scores | {"mean": np.concatenate(list(scores.values()))}).items():
        row(str(size), np.mean(found, axis=0))


if __name__ == "__main__":
    main()
