"""Which kinds of mail belong to a folder that exists, and which get a new one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gspfolder.learning.arrays import Flags, Floats, Ints, Rows, by_label, means, unit
from gspfolder.learning.corpus import Corpus, proved
from gspfolder.learning.corrections import ALIKE
from gspfolder.learning.lessons import Known
from gspfolder.learning.names import twin
from gspfolder.learning.naming import Namer
from gspfolder.learning.teaching import REST, UNKNOWN, Teaching
from gspfolder.progress import Progress

TWIN = 0.6  # how typical of a folder a kind must be to count as its mail
FADING = 365  # days of silence after which a kind counts half


@dataclass(frozen=True)
class Proposal:
    rows: Ints
    name: str


def claim(kinds: Sequence[Ints], teaching: Teaching, unfiled: Flags) -> tuple[Ints, list[Ints]]:
    """Labels after each known folder has taken its own kinds, and the unfiled mail of the other kinds.

    A kind goes to a folder for the evidence among its mail, or for resembling the folder's. Where the
    classifier once filed a message plays no part, so that it cannot feed on its own guesses.
    """
    labels = teaching.labels.copy()
    anchors = {label: rows for label, rows in by_label(teaching.labels).items() if label >= 0}
    owners, centres = _centres(teaching, anchors)
    free = []
    for rows in kinds:
        open_ = rows[labels[rows] == UNKNOWN]
        if not len(open_):
            continue
        inside = {
            label: rows[at]
            for label, at in by_label(teaching.labels[rows]).items()
            if label >= 0 and len(at) >= min(ALIKE, len(anchors[label]))
        }
        if inside:
            nearness = teaching.vectors[open_] @ unit(means(teaching.vectors, list(inside.values()))).T
            labels[open_] = np.array(list(inside))[nearness.toarray().argmax(axis=1)]
            continue
        if len(owners) and len(open_) >= ALIKE:
            typical = (centres @ means(teaching.vectors, [open_]).T).toarray().ravel()
            if typical.max() >= TWIN:
                labels[open_] = owners[typical.argmax()]
                continue
        free.append(open_[unfiled[open_]])
        labels[free[-1]] = REST
    return labels, free


def _centres(teaching: Teaching, anchors: Mapping[int, Ints]) -> tuple[Ints, Rows]:
    """Folders and their centres, scaled so that a folder's own mail scores 1 on average."""
    parts = []
    for label, rows in anchors.items():
        ghost = teaching.fingerprints[rows] == 0
        parts += [(label, row[None]) for row in rows[ghost]] + [(label, rows[~ghost])] * (not ghost.all())
    centres = means(teaching.vectors, [rows for _, rows in parts])
    lengths = np.maximum(np.asarray(centres.multiply(centres).sum(axis=1)), 0.02)
    return np.array([label for label, _ in parts], int), centres.multiply(1 / lengths).tocsr()


def propose(
    kinds: Sequence[Ints],
    corpus: Corpus,
    namer: Namer,
    fresh: Flags,
    known: Sequence[Known],
    room: int,
    progress: Progress,
) -> list[Proposal]:
    """The largest kinds that have proved themselves and have a true name that no other folder has."""
    taken = [folder.path[-1] for folder in known]
    chosen: dict[str, Ints] = {}
    ripe = [rows for rows in kinds if proved(corpus.days[rows]) and fresh[rows].any()]
    for rows in _by_worth(ripe, corpus.days):
        if len(chosen) >= room:
            break
        progress("Naming folders", len(chosen), min(room, len(ripe)))
        for name in namer.names(rows):
            if twin(name, taken):
                break
            if not twin(name, chosen):
                chosen[name] = rows
                break
    return [Proposal(rows, name) for name, rows in chosen.items()]


def _by_worth(kinds: Sequence[Ints], days: Floats) -> Iterator[Ints]:
    """Large kinds first, unless they stopped arriving long before the end of the mailbox."""
    if kinds:
        # Not the very latest dates, which may be wrong.
        end = np.nanquantile(days, 0.98, method="lower")
        silence = np.array([max(end - np.nanquantile(days[rows], 0.98, method="lower"), 0) for rows in kinds])
        worth = np.array(list(map(len, kinds))) / (1 + (silence / FADING) ** 2)
        yield from (kinds[at] for at in np.argsort(-worth, kind="stable"))
