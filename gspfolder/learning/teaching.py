"""What is already known of each row: from seeds, the owner's filing, corrections and profiles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from gspfolder.learning import profiles as limits
from gspfolder.learning.arrays import Flags, Floats, Ints, Rows, strongest
from gspfolder.learning.corpus import Corpus
from gspfolder.learning.corrections import redirects
from gspfolder.learning.features import block_of
from gspfolder.learning.lessons import Example
from gspfolder.learning.profiles import Profile, sketch
from gspfolder.learning.sampling import is_anchor, is_correction

# Labels other than folder ids
REST = -1  # of no folder's kind
UNKNOWN = -2  # no evidence either way
STAY = -3  # the owner wants it in the inbox

BOOST = 2.0
ENOUGH_ANCHORS = 40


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
            (_label(example), 1.0, day, is_correction(example), reading.fingerprint, _source(example))
            for example, reading, day in zip(examples, corpus.readings, corpus.days.tolist(), strict=True)
        ]
        taught = {fact[4] for fact in facts if fact[3]}
        present = np.array([fact[0] for fact in facts], int)
        blocks, remembered = [corpus.vectors], set()
        for folder, some in profiles.items():
            for position, profile in enumerate(some):
                # The first profile is the folder's own. Others came with folders that were merged into it.
                if position or np.count_nonzero(present == folder) < profile.anchors / 2:
                    remembered |= set() if position else {folder}
                    blocks.append(corpus.space.narrow(profile.parts))
                    facts += [
                        (folder, min(size, 30), np.nan, False, 0, UNKNOWN) for size in profile.sizes.tolist()
                    ]
                lessons = zip(
                    profile.fingerprints.tolist(), profile.welcome, profile.days.tolist(), strict=True
                )
                for row, (print_, welcome, day) in enumerate(lessons):
                    if print_ not in taught:
                        taught.add(print_)
                        blocks.append(corpus.space.narrow(profile.corrections[row]))
                        label, source = (folder, UNKNOWN) if welcome else (STAY, folder)
                        facts.append((label, 1.0, day, True, print_, source))
        table = np.array(facts, "i8, f8, f4, ?, u8, i8")
        labels, boosts, days, corrected, prints, sources = (table[f"f{at}"].copy() for at in range(6))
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


def profile_of(folder: int, old: Profile, teaching: Teaching, labels: Ints, corpus: Corpus) -> Profile:
    """The folder's profile after a training that ended with these labels."""
    real = len(corpus.readings)
    members = np.flatnonzero(labels[:real] == folder)
    if len(members) and folder not in teaching.remembered:
        parts, sizes = sketch(corpus.vectors[members])
        vouching = np.count_nonzero(teaching.labels[:real] == folder) or len(members)
        anchors = min(max(old.anchors, int(vouching)), ENOUGH_ANCHORS)
        old = replace(old, parts=corpus.space.widen(parts), sizes=sizes, anchors=anchors)
    welcome = teaching.labels == folder
    unwelcome = (teaching.labels == STAY) & (teaching.sources == folder)
    rows = np.flatnonzero(teaching.corrected & (welcome | unwelcome))
    # Corrections that redirect a kind are the last to be forgotten.
    rows = rows[np.lexsort((-np.nan_to_num(teaching.days[rows]), ~teaching.redirected[rows]))]
    rows = rows[: limits.MAX_CORRECTIONS]
    vectors = corpus.space.widen(strongest(teaching.vectors[rows], limits.CORRECTION_FEATURES))
    prints, days = teaching.fingerprints[rows], teaching.days[rows]
    return replace(
        old, corrections=vectors, fingerprints=prints, welcome=welcome[rows].astype(int), days=days
    )
