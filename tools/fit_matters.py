"""Refits gspfolder/matters/weights.json, and prints how each mailbox fares when it is left out of the fit.

    python -m tools.fit_matters MODEL_DIR

The mailboxes in tools/mailboxes are model-written and model-labelled, without sight of the code. For each of
their matters, some of its cases are given, and the regression learns which other cases belong with them.
"""

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from gspfolder.learning.train import train
from gspfolder.learning.types import Example
from gspfolder.matters import matter
from gspfolder.matters.cases import Case, Letter, Mail
from gspfolder.matters.names import Name
from gspfolder.settings import MAX_FOLDERS, Settings
from tools.examples import MAILBOXES, mailbox

STEPS = 6  # in which the second half of the mail arrives
C = 0.2
Sample = tuple[dict[str, float], bool, float]  # the features, the truth, the weight


class Mailbox:
    def __init__(self, archive: Path, model: Path) -> None:
        messages, labels, matters = mailbox(archive)
        examples = [Example(*one) for one in enumerate(messages)]
        verdicts = train(examples, (), MAX_FOLDERS, Settings(model_dir=model)).predictions
        known = [(one, verdicts[one.key]) for one in examples if one.key in verdicts]
        self.letters = [Letter(one.key, one.message, its.section, its.kind) for one, its in known]
        self.wanted = {
            row["name"]: {one for one in self.letters if labels[one.key]["matter"] == row["matter"]}
            for row in matters
        }

    def steps(self) -> dict[str, list[matter.Matter]]:
        """Each matter as it is seen after each batch of mail, from its first message on."""
        ends = (len(self.letters) * (STEPS + step) // (2 * STEPS) for step in range(STEPS + 1))
        so_far = [Mail(self.letters[:end]) for end in ends]
        return {
            name: [matter.Matter(Name.of(name), mail) for mail in so_far if mail.cases_of(its)]
            for name, its in self.wanted.items()
        }


def samples(wanted: set[Letter], steps: list[matter.Matter]) -> Iterator[Sample]:
    """A mistake counts more for a long case."""

    def belongs(case: Case) -> bool:
        return 2 * len(wanted.intersection(case.letters)) >= len(case.letters)

    dice = random.Random(0)
    for seen in dict.fromkeys((*steps[:1], *steps[len(steps) // 2 :][:1], *steps[-1:])):
        own = list(filter(belongs, seen.mail.cases))
        sizes = [dice.randint(min(1, len(own)), len(own)) for _ in range(4)]
        for given in ([], [], own[:1], own[: sizes[0]], *(dice.sample(own, size) for size in sizes[1:])):
            for case, features in seen.evidence(given).items():
                yield features, belongs(case), len(case.letters) ** 0.5


def fit(some: list[Sample]) -> dict[str, float]:
    features, truth, weights = zip(*some, strict=True)
    vectorizer, model = DictVectorizer(), LogisticRegression(C=C, solver="newton-cholesky")
    model.fit(vectorizer.fit_transform(features), truth, weights)
    found = dict(zip(vectorizer.feature_names_, model.coef_[0], strict=True))
    found["bias"] += model.intercept_[0]
    return {name: round(float(weight), 2) for name, weight in found.items()}


def gathered(wanted: set[Letter], steps: list[matter.Matter], with_one: bool) -> set[Letter]:
    """Earlier machine mail is gathered only once. People's mail waits in the inbox."""
    placed = {min(wanted, key=lambda one: one.key)} if with_one else set()
    found, earlier = set(placed), set()
    for seen in steps:
        found |= seen.letters(placed, found - placed) - earlier
        earlier = {one for one in seen.mail.letters if found and one.section}
    return found


def main() -> None:
    mailboxes = {path.name: Mailbox(path, Path(sys.argv[1])) for path in sorted(MAILBOXES.iterdir())}
    matters = {
        key: [(box.wanted[name], steps) for name, steps in box.steps().items()]
        for key, box in mailboxes.items()
    }
    sampled = {key: [one for pair in some for one in samples(*pair)] for key, some in matters.items()}
    for key, some in matters.items():
        matter.WEIGHTS = fit([one for other in sampled if other != key for one in sampled[other]])
        for title, with_one in (("by its name", False), ("with one message", True)):
            pairs = [(wanted, gathered(wanted, steps, with_one)) for wanted, steps in some]
            right = sum(len(wanted & got) for wanted, got in pairs)
            recall, precision = (right / sum(map(len, sets)) for sets in zip(*pairs, strict=True))
            print(f"{key}, {title}: recall {recall:.2f}, precision {precision:.2f}")
    weights = fit([one for some in sampled.values() for one in some])
    Path(matter.__file__).with_name("weights.json").write_text(json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    main()
