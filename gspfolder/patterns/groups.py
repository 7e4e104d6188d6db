"""GSP groups: single-link grouping (the paper's equation 1), selection, and matching."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_

from gspfolder.patterns.mining import Pattern, Sentence


@dataclass(frozen=True, slots=True)
class Group:
    patterns: tuple[Pattern, ...]  # most frequent first
    support: int  # of its most frequent pattern

    @property
    def length(self) -> int:
        return max(map(len, self.patterns))


class Index:
    """Finds the sets that contain a pattern. Answers are bit masks over the sets' positions."""

    def __init__(self, sets: Iterable[frozenset[int]]) -> None:
        self._holders: defaultdict[int, int] = defaultdict(int)
        for position, items in enumerate(sets):
            for item in items:
                self._holders[item] |= 1 << position

    def containing(self, pattern: Pattern) -> int:
        return reduce(and_, (self._holders[item] for item in pattern))

    def mask(self, group: Group) -> int:
        """The sets that contain any of the group's patterns."""
        return reduce(or_, map(self.containing, group.patterns))

    def matching(self, group: Group) -> list[int]:
        return list(positions(self.mask(group)))


def positions(mask: int) -> Iterator[int]:
    """The set bits of a mask, lowest first."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def group(supports: Mapping[Pattern, int], min_conf: float) -> list[Group]:
    """Link each pattern to the supersets that keep `min_conf` of its support. Most frequent first."""
    patterns = sorted(supports, key=lambda pattern: (-supports[pattern], sorted(pattern)))
    index = Index(patterns)
    linked = [{position} for position in range(len(patterns))]
    for position, pattern in enumerate(patterns):
        for superset in positions(index.containing(pattern)):
            if supports[patterns[superset]] / supports[pattern] < min_conf:
                break
            larger, smaller = sorted((linked[position], linked[superset]), key=len, reverse=True)
            if larger is not smaller:
                larger |= smaller
                for moved in smaller:
                    linked[moved] = larger
    members = defaultdict(list)
    for position, pattern in enumerate(patterns):
        members[id(linked[position])].append(pattern)
    return [Group(tuple(some), supports[some[0]]) for some in members.values()]


def select(
    groups: list[Group], sentences: Sequence[Sentence], sp_num: int, length_first: bool, longest_wins: bool
) -> dict[Group, list[int]]:
    """The paper's pseudo classes: the sentences that match each of the first `sp_num` groups.

    A sentence that matches several goes to the longest or to the first. A group left with none is dropped.
    """
    ranked = sorted(groups, key=lambda g: (-g.length * length_first, -g.support, -g.length))
    index = Index(sentences)
    taken: set[int] = set()
    classes = {}
    for chosen in sorted(ranked[:sp_num], key=lambda g: -g.length * longest_wins):
        if members := [position for position in index.matching(chosen) if position not in taken]:
            taken.update(members)
            classes[chosen] = members
    return classes
