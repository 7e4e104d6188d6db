"""A bounded sample of a mailbox's examples that does not depend on their order."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby

from gspfolder import parameters
from gspfolder.learning.types import Example, KnownFolder, Lessons, Role
from gspfolder.progress import Progress
from gspfolder.text.hashes import content_hash, is_instructive

_Rank = tuple[int, int]  # lower is kept longer; ends with the content hash


class _Shares:
    """A stratified bottom-k sample: small strata stay whole, and large ones share the rest of the budget."""

    def __init__(self, budget: int) -> None:
        self._budget = self._level = budget
        self._strata: defaultdict[Hashable, dict[_Rank, Example]] = defaultdict(dict)
        self._added = 0

    def add(self, stratum: Hashable, rank: _Rank, example: Example) -> None:
        kept = self._strata[stratum]
        kept[rank] = min(kept.get(rank, example), example, key=_precedence)
        self._added += 1
        if self._added % self._budget == 0:
            self._prune()

    def __iter__(self) -> Iterator[tuple[int, Example]]:
        self._prune()
        return ((rank[1], example) for kept in self._strata.values() for rank, example in kept.items())

    def _prune(self) -> None:
        self._level = min(self._level, fair_share(map(len, self._strata.values()), self._budget))
        for stratum, kept in self._strata.items():
            self._strata[stratum] = {rank: kept[rank] for rank in sorted(kept)[: self._level]}


def fair_share(sizes: Iterable[int], budget: int) -> int:
    """The most that each may keep, if together they are to stay within the budget."""
    ascending, left = sorted(sizes), budget
    for done, size in enumerate(ascending):
        if size > (level := left // (len(ascending) - done)):
            return max(level, 1)
        left -= size
    return budget


def _precedence(example: Example) -> tuple[bool, bool, bool, bool, int]:
    """Which of two copies of a message speaks for both."""
    unfiled = example.folder is None
    return not example.is_correction, not example.is_labelled, unfiled, example.fresh, example.key


def draw(
    examples: Iterable[Example], existing: Sequence[KnownFolder], lessons: Lessons, progress: Progress
) -> list[Example]:
    """Each message at most once, in order of content hash, which is as good as random."""
    folders: dict[int | None, KnownFolder] = {folder.id: folder for folder in existing}
    unlabelled, newest = _Shares(parameters.UNLABELLED_SAMPLE), _Shares(parameters.NEWEST_SAMPLE)
    labelled, in_own_folders = _Shares(parameters.LABELLED_SAMPLE), _Shares(parameters.OWN_FOLDER_SAMPLE)
    corrections = _Shares(parameters.CORRECTION_SAMPLE)
    for done, example in enumerate(e for e in examples if e.folder is None or e.folder in folders):
        if done % 1000 == 0:
            progress("Choosing examples", done, 0)
        if example.folder is not None and folders[example.folder].is_section and not example.is_correction:
            example = replace(example, folder=None, label_source=None)  # it can still found a folder
        hash_ = content_hash(example.message)
        any_, latest = (0, hash_), (-(example.message.date or 0), hash_)
        if example.is_correction or hash_ in lessons:
            corrections.add((example.folder, example.not_folder), latest, example)
        elif not is_instructive(example.message):
            continue
        elif example.is_labelled and folders[example.folder].role is Role.OWN:
            in_own_folders.add(example.folder, latest, example)
        elif example.is_labelled:
            labelled.add(example.folder, any_, example)
        else:
            unlabelled.add(example.folder is None, any_, example)
            if example.folder is None and example.fresh:
                newest.add(None, latest, example)
    kept = chain(unlabelled, newest, labelled, in_own_folders, corrections)
    drawn = sorted(kept, key=lambda pair: (pair[0], _precedence(pair[1])))
    return [next(copies)[1] for _, copies in groupby(drawn, key=lambda pair: pair[0])]
