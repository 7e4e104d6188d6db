"""Which kinds of mail belong to a folder that exists, and which get a new one."""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from gspfolder.learning.arrays import Flags, Floats, Ints, Rows, by_label, means
from gspfolder.learning.centres import typicality
from gspfolder.learning.corpus import Corpus, proved
from gspfolder.learning.corrections import ALIKE
from gspfolder.learning.lessons import Known, Role
from gspfolder.learning.names import overlap, twin
from gspfolder.learning.naming import Namer
from gspfolder.learning.rationing import earns_a_place
from gspfolder.learning.teaching import REST, UNKNOWN, Teaching
from gspfolder.learning.tree import Tree
from gspfolder.progress import Progress

TWIN = 0.6  # how typical of a folder a kind must be to count as its mail
KIN = 0.4  # and a message that is in one kind with the folder's examples
MAX_TRIES = 6  # kinds tried for each folder that there is room for
FADING = 270  # days of silence after which a kind counts half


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
            typical = typicality(
                _scaled(means(teaching.vectors, list(inside.values()))), teaching.vectors[open_]
            )
            taken = typical.max(axis=1) >= KIN
            labels[open_[taken]] = np.array(list(inside))[typical.argmax(axis=1)][taken]
            open_ = open_[~taken]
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
    return np.array([label for label, _ in parts], int), _scaled(centres)


def _scaled(centres: Rows) -> Rows:
    """So that the mail that a centre is the mean of scores 1 on average."""
    return centres.multiply(1 / np.maximum(np.asarray(centres.multiply(centres).sum(axis=1)), 0.02)).tocsr()


def propose(
    kinds: Sequence[Ints],
    tree: Tree,
    corpus: Corpus,
    namer: Namer,
    fresh: Flags,
    known: Sequence[Known],
    room: int,
    progress: Progress,
) -> list[Proposal]:
    """The largest kinds that have proved themselves and have a true name that no other folder has.

    A kind for which no name is true is too loose, and its parts are tried instead.
    """
    taken = [folder.path[-1] for folder in known]
    in_use = sum(folder.role is Role.SORTED for folder in known)
    dated = corpus.days[~np.isnan(corpus.days)]
    queue: list[tuple[float, int, Ints]] = []

    def offer(some: Sequence[Ints]) -> None:
        for rows in some:
            if proved(corpus.days[rows]) and fresh[rows].any():
                silence = max(_end(dated) - _end(corpus.days[rows]), 0)
                worth = len(rows) * (1 + log(max(tree.firmness(rows), 1))) / (1 + (silence / FADING) ** 2)
                heapq.heappush(queue, (-worth, rows[0], rows))

    offer(kinds)
    chosen: dict[str, Ints] = {}
    for _ in range(MAX_TRIES * room):
        if not queue or len(chosen) == room:
            break
        progress("Naming folders", len(chosen), room)
        rows = heapq.heappop(queue)[2]
        if in_use and not earns_a_place(rows, corpus, 1 - (room - len(chosen)) / (in_use + room)):
            continue
        for rank, name in enumerate(namer.names(rows)):
            if twin(name, taken):
                break
            if any(overlap(name, other) for other in chosen):
                continue
            if not (other := twin(name, chosen)):
                chosen[name] = rows
                break
            both = np.union1d(chosen[other], rows)
            if rank == 0 and other == next(namer.names(both), None):  # one name is true of both
                chosen[other] = both
                break
        else:
            offer(tree.split(rows))
    return [Proposal(rows, name) for name, rows in chosen.items()]


def _end(days: Floats) -> float:
    """When the mail stopped arriving. The very latest dates may be wrong."""
    return float(np.nanquantile(days, 0.98, method="lower"))
