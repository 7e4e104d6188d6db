from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from gspfolder.patterns import mining
from gspfolder.patterns.groups import group, select
from gspfolder.patterns.mining import mine

sentences = st.lists(st.frozensets(st.integers(0, 6), max_size=6), max_size=24)
quick = settings(max_examples=120, derandomize=True, deadline=None)


def sets(*words):
    return [frozenset(map(ord, word)) for word in words]


def brute_force(rows, min_sup):
    every = [frozenset(c) for size in range(2, 8) for c in combinations(range(7), size)]
    support = {pattern: sum(pattern <= row for row in rows) for pattern in every}
    frequent = {pattern: n for pattern, n in support.items() if n >= min_sup}
    return {p: n for p, n in frequent.items() if not any(p < q and n == m for q, m in frequent.items())}


@quick
@given(sentences, st.integers(2, 4))
def test_mining_equals_brute_force(rows, min_sup):
    assert mine(rows, min_sup) == brute_force(rows, min_sup)


@quick
@given(sentences, st.sampled_from([0.5, 0.6, 0.8]))
def test_groups_are_the_connected_parts_of_equation_1(rows, min_conf):
    supports = mine(rows, 2)
    parts = [{pattern} for pattern in supports]
    for p in supports:
        for q in supports:
            if p < q and supports[q] / supports[p] >= min_conf:
                linked = [part for part in parts if p in part or q in part]
                parts = [part for part in parts if part not in linked] + [set().union(*linked)]
    assert {frozenset(g.patterns) for g in group(supports, min_conf)} == set(map(frozenset, parts))


def test_the_bound_keeps_the_most_frequent_patterns(monkeypatch):
    monkeypatch.setattr(mining, "MAX_PATTERNS", 200)
    whole = frozenset(range(40))
    found = mine([whole - {item} for item in whole] + sets("xy") * 50, 4)
    assert len(found) == 200
    assert found[frozenset(map(ord, "xy"))] == 50


def test_a_sentence_matching_two_groups_goes_to_the_longer():
    rows = sets("ab") * 9 + sets("xyz") * 4 + sets("abxyz")
    groups = group(mine(rows, 4), 0.6)
    assert list(select(groups, rows, 2, False, True).values()) == [[9, 10, 11, 12, 13], list(range(9))]
    assert list(select(groups, rows, 1, False, True).values()) == [[*range(9), 13]]
    assert list(select(groups, rows, 1, True, True).values()) == [[9, 10, 11, 12, 13]]
