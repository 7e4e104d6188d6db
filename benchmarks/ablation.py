"""What each stage of the shipped engine adds: a first sort with one stage switched off at a time.

    python -m benchmarks.ablation CORPORA [WORD...]

With WORDs, only the variants whose name has one of them are run.
"""

from multiprocessing import get_context
from unittest.mock import patch

import numpy as np

from benchmarks import sections
from benchmarks.owners import SETTINGS, as_shipped, header, owners, parser, row
from gspfolder import parameters
from gspfolder.evaluation.comparison import discovered
from gspfolder.evaluation.scores import purity
from gspfolder.learning import streams
from gspfolder.learning.local import sort
from gspfolder.naming.sources import NAME_SOURCES
from gspfolder.sections import Section
from gspfolder.text import stoplist
from gspfolder.text.banners import Banners


def changed(**values):
    return patch.multiple(parameters, **values)


VARIANTS = {
    "As shipped": patch.dict({}),
    "Fixed stop list only": patch.object(stoplist, "learn", lambda messages: frozenset()),
    "Banners left in": patch.object(Banners, "learn", lambda messages: Banners()),
    "No phrases": changed(LONGEST_PHRASE=1),
    "No GSP groups in people's mail": changed(SEED_COHESION=2),
    "No damping of long threads": changed(THREAD_DAMPING=0),
    "No information gain": changed(SELECTED_FEATURES=parameters.MAX_FEATURES),
    "Topics named only by GSP or sender": patch.dict(
        NAME_SOURCES, {Section.CONVERSATIONS: NAME_SOURCES[Section.CONVERSATIONS][:2]}
    ),
    "No GSP groups in streams": patch.object(streams, "mine", lambda *_, **__: {}),
    "Templates not joined by their text": changed(SAME_TEXT=2),
    "No section evidence from headers": changed(
        SECTION_EVIDENCE=dict.fromkeys(parameters.SECTION_EVIDENCE, (0, 0, 0, 0))
    ),
    "No prior from the sender": changed(SENDER_PRIOR=0, ADVERTISER_PRIOR=0),
    "No gain from agreement in a stream": changed(AGREEMENT=0),
    "Boilerplate left in": changed(BOILERPLATE_SCORE=np.inf),
}
MAIL = {}  # loaded once, before the processes fork


def measure(name: str) -> list[float]:
    with VARIANTS[name]:
        enron = np.mean([as_shipped(mail)[:2] for mail in MAIL["enron"].values()], axis=0)
        messages, labels = MAIL["modern"]
        folders = sort(messages, SETTINGS)
    modern = purity([label["stream"] for label in labels], discovered(folders))
    return [*enron, modern.coverage, modern.purity, *sections.scores(folders, labels)[:4]]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("words", nargs="*")
    options = arguments.parse_args()
    MAIL.update(enron=owners(options.corpora), modern=sections.labelled(options.corpora / "modern"))
    names = [name for name in VARIANTS if any(word in name for word in options.words or [""])]
    header("Variant", "Enron: coverage", "purity", "Modern: coverage", "purity", *sections.TITLES[:4])
    with get_context("fork").Pool(1, maxtasksperchild=1) as pool:  # so that no variant fills another's caches
        for name, values in zip(names, pool.imap(measure, names), strict=True):
            row(name, values)


if __name__ == "__main__":
    main()
