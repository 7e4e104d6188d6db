"""Closed generalized sentence patterns, by prefix-preserving closure extension.

A sentence is a set of items. Items are hashes, so that nothing here holds a word of anyone's mail.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, count

Sentence = frozenset[int]
Pattern = frozenset[int]

MIN_LENGTH = 2
MAX_PATTERNS = 6_000
MAX_PATTERNS_PER_SENTENCE = 20
MAX_STEPS = 3_000_000
"""The mining bound. Long, nearly equal subjects have exponentially many closed patterns."""

_Row = tuple[tuple[int, ...], int]  # ranked items, and how many sentences have just those


def mine(sentences: Iterable[Sentence], min_sup: int, *, min_length: int = MIN_LENGTH) -> dict[Pattern, int]:
    """Every closed pattern with its support.

    The most frequent come first, so reaching the bound costs only the rarest.
    """
    items, rows = _rows(list(sentences), min_sup)
    found: dict[Pattern, int] = {}
    order = count()
    total = sum(weight for _, weight in rows)
    queue = [(-total, next(order), -1, frozenset[int](), rows)] if total >= min_sup else []
    steps, most = 0, min(MAX_PATTERNS, MAX_PATTERNS_PER_SENTENCE * total)
    while queue and len(found) < most and steps < MAX_STEPS:
        negative, _, added, parent, rows = heapq.heappop(queue)
        holders: defaultdict[int, list[_Row]] = defaultdict(list)
        for row in rows:
            steps += len(row[0])
            for rank in row[0]:
                holders[rank].append(row)
        closure = frozenset(rank for rank, some in holders.items() if len(some) == len(rows))
        if any(rank < added for rank in closure - parent):
            continue  # another branch reaches this pattern
        if len(closure) >= min_length:
            found[frozenset(items[rank] for rank in closure)] = -negative
        for rank, some in holders.items():
            if rank > added and rank not in closure:
                support = sum(row[1] for row in some)
                if support >= min_sup:
                    heapq.heappush(queue, (-support, next(order), rank, closure, some))
    return found


def _rows(sentences: list[Sentence], min_sup: int) -> tuple[list[int], list[_Row]]:
    """The frequent items, rarest first, and the distinct sentences as ranks in that list."""
    supports = Counter(chain.from_iterable(sentences))
    items = sorted((item for item in supports if supports[item] >= min_sup), key=lambda i: (supports[i], i))
    ranks = {item: rank for rank, item in enumerate(items)}
    weights = Counter(tuple(sorted(map(ranks.__getitem__, one & ranks.keys()))) for one in sentences)
    return items, sorted(weights.items())
