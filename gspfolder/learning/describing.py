"""What a training leaves behind of each folder: its profile, and the patterns to show."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from gspfolder.learning.arrays import Ints, strongest
from gspfolder.learning.corpus import Corpus
from gspfolder.learning.lessons import Described
from gspfolder.learning.naming import Namer
from gspfolder.learning.profiles import Profile, sketch
from gspfolder.learning.teaching import STAY, Teaching
from gspfolder.progress import Progress
from gspfolder.text.hashes import to_array

ENOUGH_ANCHORS = 40
MAX_CORRECTIONS = 9
CORRECTION_FEATURES = 64
SHOWN_PATTERNS = 3


def describe(
    names: Mapping[int, str],
    profiles: Mapping[int, Sequence[Profile]],
    origins: Mapping[int, frozenset[int]],
    teaching: Teaching,
    labels: Ints,
    corpus: Corpus,
    namer: Namer,
    progress: Progress,
) -> tuple[Described, ...]:
    """Each named folder after a training that ended with these labels. `profiles` are from before it."""
    folders: list[Described] = []
    for folder, name in names.items():
        progress("Describing folders", len(folders), len(names))
        old = next(iter(profiles.get(folder, ())), Profile.blank())
        old = replace(old, origins=to_array(origins.get(folder, ())))
        profile = _profile(folder, old, teaching, labels, corpus)
        patterns = _patterns(namer, np.flatnonzero(labels[: len(corpus.readings)] == folder))
        folders.append(Described(folder, name, patterns, profile.to_bytes()))
    return tuple(folders)


def _profile(folder: int, old: Profile, teaching: Teaching, labels: Ints, corpus: Corpus) -> Profile:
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
    rows = rows[:MAX_CORRECTIONS]
    vectors = corpus.space.widen(strongest(teaching.vectors[rows], CORRECTION_FEATURES))
    prints, days = teaching.fingerprints[rows], teaching.days[rows]
    return replace(
        old, corrections=vectors, fingerprints=prints, welcome=welcome[rows].astype(int), days=days
    )


def _patterns(namer: Namer, rows: Ints) -> tuple[str, ...]:
    """The folder's main patterns, without their variants."""
    shown: dict[str, frozenset[int]] = {}
    for pattern, text in namer.patterns(rows, 0.15) if len(rows) > 3 else ():
        if len(shown) < SHOWN_PATTERNS and all(
            2 * len(pattern & other) < len(pattern) for other in shown.values()
        ):
            shown[text] = pattern
    return tuple(shown)
