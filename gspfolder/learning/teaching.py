"""What is already known of each row: from seeds, the owner's filing, corrections and profiles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from gspfolder.learning.arrays import Flags, Floats, Ints, Rows
from gspfolder.learning.corpus import Corpus
from gspfolder.learning.corrections import redirects
from gspfolder.learning.features import block_of
from gspfolder.learning.lessons import Example
from gspfolder.learning.profiles import Profile
from gspfolder.learning.sampling import is_anchor, is_correction

# Labels other than folder ids
REST = -1  # of no folder's kind
UNKNOWN = -2  # no evidence either way
STAY = -3  # the owner wants it in the inbox

BOOST = 2.0  # of a correction
MAX_GHOST_BOOST = 30  # a ghost weighs as much as the mail that it stands for, up to this


class _Fact(NamedTuple):
    """What is known of one row."""

    label: int
    boost: float = 1.0
    day: float = np.nan
    corrected: bool = False
    fingerprint: int = 0
    source: int = UNKNOWN


@dataclass(frozen=True)
class Teaching:
    """The corpus's rows, followed by ghosts: rows from profiles that stand in for deleted mail."""

    vectors: Rows
    labels: Ints
    boosts: Floats
    days: Floats
    corrected: Flags
    fingerprints: Ints  # 0 for the ghost of a whole part of a folder
    sources: Ints  # the folder that a message was taken out of, or UNKNOWN
    redirected: Flags
    remembered: frozenset[int]  # folders whose profile says more than their mail

    @classmethod
    def gather(
        cls, corpus: Corpus, examples: Sequence[Example], profiles: Mapping[int, Sequence[Profile]]
    ) -> Self:
        facts = [
            _Fact(_label(example), 1.0, day, is_correction(example), reading.fingerprint, _source(example))
            for example, reading, day in zip(examples, corpus.readings, corpus.days.tolist(), strict=True)
        ]
        taught = {fact.fingerprint for fact in facts if fact.corrected}
        present = np.array([fact.label for fact in facts], int)
        blocks, remembered = [corpus.vectors], set()
        for folder, some in profiles.items():
            for position, profile in enumerate(some):
                # The first profile is the folder's own. Others came with folders that were merged into it.
                if position or np.count_nonzero(present == folder) < profile.anchors / 2:
                    if not position:
                        remembered.add(folder)
                    blocks.append(corpus.space.narrow(profile.parts))
                    facts += [_Fact(folder, min(size, MAX_GHOST_BOOST)) for size in profile.sizes.tolist()]
                lessons = zip(
                    profile.fingerprints.tolist(), profile.welcome, profile.days.tolist(), strict=True
                )
                for row, (print_, welcome, day) in enumerate(lessons):
                    if print_ not in taught:
                        taught.add(print_)
                        blocks.append(corpus.space.narrow(profile.corrections[row]))
                        label, source = (folder, UNKNOWN) if welcome else (STAY, folder)
                        facts.append(_Fact(label, 1.0, day, True, print_, source))
        table = np.array(facts, list(zip(_Fact._fields, ("i8", "f8", "f4", "?", "u8", "i8"), strict=True)))
        labels, boosts, days, corrected, prints, sources = (table[name].copy() for name in _Fact._fields)
        vectors = sparse.vstack(blocks, "csr")
        redirected = np.zeros(len(labels), bool)
        for label, rows in list(redirects(vectors, block_of(corpus.space.features), labels, corrected, days)):
            labels[rows[~corrected[rows] | redirected[rows]]] = label
            redirected[rows[labels[rows] == label]] = True
        boosts[corrected] = BOOST
        return cls(
            vectors, labels, boosts, days, corrected, prints, sources, redirected, frozenset(remembered)
        )


def _label(example: Example) -> int:
    if example.folder is not None and is_anchor(example) and example.folder != example.not_folder:
        return example.folder
    return UNKNOWN if example.not_folder is None else STAY


def _source(example: Example) -> int:
    return UNKNOWN if example.not_folder is None else example.not_folder
