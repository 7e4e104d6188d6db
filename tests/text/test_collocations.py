import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from gspfolder.text.collocations import Collocations, q_peak, q_w, similarity, weirdness
from gspfolder.text.word_statistics import most_similar, zipf_profile

# Cooke and Gillam, table 5: collocates of "confidential" at L5 to L1 and R1 to R5. Then Q_peak.
TABLE_5 = {
    "and": ([623, 300, 7512, 1961, 3310, 15262, 768, 230, 372, 246], 0.3266),
    "contain": ([1613, 205, 428, 7, 8630, 0, 0, 38, 83, 0], 0.6385),
    "privileged": ([68, 13, 1375, 4780, 1647, 71, 6599, 2593, 1398, 846], 0.2139),
    "relevant": ([4856, 7, 0, 0, 0, 0, 0, 0, 0, 0], 0.9971),
    "affiliate": ([185, 4855, 7, 0, 0, 0, 0, 0, 0, 4], 0.9252),
}


@pytest.mark.parametrize("word", TABLE_5)
def test_table_5_from_text_to_q_peak(word):
    counts, expected = TABLE_5[word]
    texts = []
    for position, times in zip([0, 1, 2, 3, 4, 6, 7, 8, 9, 10], counts, strict=True):
        texts += [[{5: "confidential", position: word}.get(at, "0") for at in range(11)]] * times
    [collocate] = Collocations(texts).collocates("confidential")
    assert (collocate.word, list(collocate.counts)) == (word, counts)
    assert collocate.q_peak == pytest.approx(expected, abs=1e-4)


def test_formulas():
    assert q_peak(np.full(10, 7)) == pytest.approx(0.1)
    assert weirdness(np.array(80.0), 1000, np.array(999_999.0)) == pytest.approx(8)
    assert q_w(np.array(0.6), np.array(8.0)) == pytest.approx(1.2)
    rows = sparse.csr_array([[1.0, 2, 0], [0, 0, 3], [2, 0, 1]])
    assert similarity(rows, np.array([1.0, 2, 0])) == pytest.approx([1, 0, 0.4])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "cat"]), min_size=1, max_size=14), min_size=1, max_size=4)
)
def test_counts_match_a_plain_loop(texts):
    table, nucleate = Collocations(texts), texts[0][0]
    expected = {}
    for text in texts:
        for at in (at for at, word in enumerate(text) if word == nucleate):
            for slot, offset in enumerate([-5, -4, -3, -2, -1, 1, 2, 3, 4, 5]):
                if 0 <= at + offset < len(text):
                    expected.setdefault(text[at + offset], [0] * 10)[slot] += 1
    found = table.collocates(nucleate, minimum=1)
    assert {collocate.word: list(collocate.counts) for collocate in found} == expected
    row = table.q_w(minimum=1).toarray()[table.index[nucleate]]
    assert [row[table.index[c.word]] for c in found] == pytest.approx([c.q_w for c in found])


def test_words_in_the_same_company_are_similar():
    lines = ["drink hot tea daily", "drink hot coffee daily", "sign the contract daily"]
    table = Collocations(line.split() for line in lines)
    assert most_similar(table, "tea")[0] == ("coffee", pytest.approx(1))
    assert dict(most_similar(table, "tea")).get("contract", 0) < 0.5


def test_zipf_profile():
    profile = zipf_profile(np.array([1, 1, 2, 16]))
    assert (profile["tokens"], profile["types"], profile["rank_errors"]) == (20, 4, {1: 7})
    assert (profile["rare_shares"][1], profile["rare_shares"][2], profile["rare_shares"][3]) == (0.5, 0.25, 0)
