"""A stop list from the mailbox's own collocations."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gspfolder.arrays import Floats, Mask
from gspfolder.mail.message import Message
from gspfolder.text.collocations import MIN_FREQUENCY, WINDOW, Collocations, q_w
from gspfolder.text.hashes import hash64, sample
from gspfolder.text.lexicon import stem
from gspfolder.text.tokens import words

CUT_OFF = 1.2
CUMULATIVE_CUT_OFF = 0.3  # CUT_OFF is for a word's best peak, and a pooled shape is far flatter
MAX_WEIRDNESS = 4  # a mailbox's main topics go with so many words that they have no peaks either
SAMPLE_MESSAGES = 3000
WORDS_PER_MESSAGE = 250
MIN_NUCLEATES = 3
MIN_SENDERS = 5
MIN_SHARE = 0.05  # of the senders, and of the messages


def learn(messages: Iterable[Message]) -> frozenset[int]:
    """The hashes of the stop words' stems. Banners make common words look peaked, so cut them first."""
    return frozenset(hash64(stem(word)) for word in stop_words(messages))


def stop_words(messages: Iterable[Message]) -> list[str]:
    """The learned list in readable form, the most frequent word first."""
    chosen = sample(messages, SAMPLE_MESSAGES)
    texts = [words(message.text)[:WORDS_PER_MESSAGE] for message in chosen]
    if not any(texts):
        return []
    table = Collocations(texts)
    seen, flat = _aggregate(table)
    stop = np.where(seen, flat, _cumulative(table)) & (table.frequency >= MIN_FREQUENCY)
    stop &= table.weirdness < MAX_WEIRDNESS
    widespread = _widespread(chosen, texts)
    ranked = (table.words[word] for word in np.argsort(-table.frequency, kind="stable") if stop[word])
    return [word for word in ranked if word in widespread and word.isalpha()]


def _aggregate(table: Collocations) -> tuple[Mask, Mask]:
    """Which words are collocates of enough nucleates, and which are below the cut-off with all of them."""
    scores = table.q_w()
    scores = scores[_nucleates(table, scores.max(axis=1).toarray().ravel())]
    nucleates = np.bincount(scores.indices, minlength=len(table.words))
    peaks = np.bincount(scores.indices[scores.data >= CUT_OFF], minlength=len(table.words))
    return nucleates >= MIN_NUCLEATES, peaks == 0


def _nucleates(table: Collocations, strength: Floats) -> list[int]:
    """Words are taken by their best collocation, until their windows hold more of the text than is left."""
    order = np.argsort(-strength, kind="stable")[: np.count_nonzero(strength)]
    rank = np.full(len(table.words) + 1, len(order))
    rank[order] = np.arange(len(order))
    # The first nucleate to reach each token; half the text is covered at the median of those.
    shifted = sliding_window_view(np.pad(rank[table.stream], WINDOW, "edge"), len(table.stream))
    reached = shifted.min(axis=0)[table.stream >= 0]
    return list(order[: int(np.median(reached)) + 1])


def _cumulative(table: Collocations) -> Mask:
    """For small mailboxes: score a word by the pooled shape of all its collocations.

    Counting pairs of sightings, F(F - 1) for F squared, keeps a collocate seen once from passing for a peak.
    """
    sightings = table.totals.sum(axis=1)
    alike = table.squares.sum(axis=1) - sightings
    pairs = table.totals.power(2).sum(axis=1) - sightings
    flat = q_w(alike / np.maximum(pairs, 1), table.weirdness) < CUMULATIVE_CUT_OFF
    return np.asarray(flat & (pairs > 0))


def _widespread(messages: Sequence[Message], texts: Sequence[list[str]]) -> set[str]:
    """Filler is what everybody writes all the time. A word of a few senders or a few messages stays."""
    vocabularies: defaultdict[str, set[str]] = defaultdict(set)
    for message, text in zip(messages, texts, strict=True):
        vocabularies[message.sender].update(text)
    users = Counter(word for vocabulary in vocabularies.values() for word in vocabulary)
    enough = max(MIN_SENDERS, MIN_SHARE * len(vocabularies))
    uses = Counter(word for text in texts for word in set(text))
    return {word for word, count in users.items() if count >= enough and uses[word] >= MIN_SHARE * len(texts)}
