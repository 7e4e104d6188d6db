"""The measures of Cooke and Gillam, "Distributional Lexical Semantics for Stop Lists"."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from scipy import sparse

from gspfolder.arrays import Floats, Ints
from gspfolder.text.lexicon import reference_frequencies

WINDOW = 5
MIN_FREQUENCY = 11  # below this, a shape over ten positions means little
REFERENCE_SIZE = 100_000_000  # wordfreq gives rates; this scales them to the paper's reference corpus


def q_peak(counts: Ints) -> Floats:
    """Formula 1, over the last axis: 1 if a collocate keeps to one position, 0.1 if it is spread evenly."""
    return np.asarray((counts.astype(float) ** 2).sum(axis=-1) / counts.sum(axis=-1) ** 2)


def weirdness(frequency: Floats, size: int, reference: Floats) -> Floats:
    """Formula 2: how much more common a word is here than in everyday language."""
    return frequency * REFERENCE_SIZE / ((reference + 1) * size)


def q_w(peak: Floats, weird: Floats) -> Floats:
    """Formula 3."""
    return np.asarray(peak * np.cbrt(weird))


def similarity(many: sparse.csr_array, one: Floats) -> Floats:
    """Formula 4 for the Qw of one nucleate against each row. A collocate that a nucleate lacks has Qw 0.

    The squares are summed over all collocates. Over only the shared ones, nearly any two words score 0.8.
    """
    squares = many.power(2).sum(axis=1) + one @ one
    return np.asarray(2 * (many @ one) / np.where(squares > 0, squares, 1))


@dataclass(frozen=True)
class Collocate:
    word: str
    counts: tuple[int, ...]  # at L5 to L1, then R1 to R5
    q_peak: float
    q_w: float


class Collocations:
    """How often each word stands at each distance from each other word, within one text."""

    def __init__(self, texts: Iterable[Sequence[str]]) -> None:
        gap = [""] * WINDOW
        tokens = list(chain.from_iterable(chain(text, gap) for text in texts))
        self.words = sorted(set(tokens) - {""})
        self.index = {word: number for number, word in enumerate(self.words)}
        self.stream = np.fromiter(map({**self.index, "": -1}.__getitem__, tokens), np.int64, len(tokens))
        self.frequency = np.bincount(self.stream[self.stream >= 0], minlength=len(self.words))
        self._right = [self._pairs_at(distance) for distance in range(1, WINDOW + 1)]
        totals = sum(self._right[1:], self._right[0])
        squares = sum((counts.power(2) for counts in self._right[1:]), self._right[0].power(2))
        # Both have an entry for just the pairs that occur, so their data line up.
        self.totals = (totals + totals.T).tocsr().sorted_indices()
        self.squares = (squares + squares.T).tocsr().sorted_indices()

    def _pairs_at(self, distance: int) -> sparse.csr_array:
        left, right = self.stream[:-distance], self.stream[distance:]
        both = (left >= 0) & (right >= 0)
        return sparse.csr_array((np.ones(both.sum()), (left[both], right[both])), (len(self.words),) * 2)

    @cached_property
    def weirdness(self) -> Floats:
        reference = np.array(reference_frequencies(self.words)) * REFERENCE_SIZE
        return weirdness(self.frequency.astype(float), int(self.frequency.sum()), reference)

    def q_w(self, minimum: int = MIN_FREQUENCY) -> sparse.csr_array:
        """Nucleates by collocates, for the pairs seen at least minimum times. Numbers are no collocates."""
        scores = self.totals.copy()
        is_word = np.array([word.isalpha() for word in self.words], dtype=bool)
        kept = (scores.data >= minimum) & is_word[scores.indices]
        scores.data = kept * q_w(self.squares.data / scores.data**2, self.weirdness[scores.indices])
        scores.eliminate_zeros()
        return scores

    def collocates(self, nucleate: str, minimum: int = MIN_FREQUENCY) -> list[Collocate]:
        """Those seen at least minimum times, by falling Qw."""
        row = [self.index[nucleate]]
        left = [counts[:, row].toarray().ravel() for counts in reversed(self._right)]
        right = [counts[row].toarray().ravel() for counts in self._right]
        counts = np.column_stack(left + right).astype(np.int64)
        seen = np.flatnonzero(counts.sum(axis=1) >= minimum)
        peaks = q_peak(counts[seen])
        found = [
            Collocate(self.words[word], tuple(counts[word].tolist()), float(peak), float(score))
            for word, peak, score in zip(seen, peaks, q_w(peaks, self.weirdness[seen]), strict=True)
            if self.words[word].isalpha()
        ]
        return sorted(found, key=lambda collocate: -collocate.q_w)
