"""The main quality scores for several seeds, and their mean. A change counts only if it moves the mean.

python -m benchmarks.seeds CORPORA [--seeds 5]
"""

import numpy as np

from benchmarks import sections
from benchmarks.owners import SETTINGS, header, owners, parser, row
from gspfolder.evaluation.comparison import discovered
from gspfolder.evaluation.fixed_k import FixedK
from gspfolder.evaluation.scores import agreement, purity
from gspfolder.learning.local import sort
from gspfolder.settings import Method, Settings


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=5)
    options = arguments.parse_args()
    enron = [(mail, FixedK(mail.messages, mail.k, SETTINGS)) for mail in owners(options.corpora).values()]
    modern, labels = sections.labelled(options.corpora / "modern")
    header("Seed", "Enron: F1", "ARI", "Coverage", "Purity", *sections.TITLES)
    rows = []
    for seed in range(options.seeds):
        settings, scores = Settings(seed=seed), []
        for mail, fixed_k in enron:
            with_k = agreement(mail.folders, fixed_k.labels(Method.DEFAULT, seed).tolist())
            shipped = purity(mail.folders, discovered(sort(mail.messages, settings)))
            scores.append([with_k.f1, with_k.ari, shipped.coverage, shipped.purity])
        rows.append([*np.mean(scores, axis=0), *sections.scores(sort(modern, settings), labels)])
        row(str(seed), rows[-1])
    row("mean", np.mean(rows, axis=0))


if __name__ == "__main__":
    main()
