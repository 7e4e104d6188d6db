"""Find and cut banners: confidentiality notices, list footers and signatures.

In a banner each word keeps its exact distance to its neighbours, which is a collocation with Q_peak 1. So
the unit here is a shingle, a word with the four after it. A banner is a run of shingles that closes messages
on many subjects, below text of the author's own. The last condition spares receipts and alerts, where
the recurring text is the message.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, compress, pairwise
from operator import not_
from typing import Self

import numpy as np

from gspfolder.arrays import Ints, Mask, lookup
from gspfolder.mail.message import MAX_TEXT, Message
from gspfolder.text.hashes import hash64, sample
from gspfolder.text.prefixes import strip_prefixes
from gspfolder.text.tokens import CACHED_WORDS, words

SHINGLE = 5
SAMPLE_MESSAGES = 6000
MIN_SUBJECTS = 4
MIN_SENDERS = 3  # with fewer, it is cut only from those senders' mail
MIN_COVER = 0.75  # of a line's words
MIN_WORDS_INSIDE = 12  # shorter runs are cut only at the end of a text
BATCH = 1000


_BREAK = "0linebreak0"  # a line's end as a word, so that a whole text is split into words at once
_PATCH = re.compile(r"\n(?:@@ -\d|diff --git )|\d files? changed, ")
_END_OF_LINE, _NUMBER = 0, 1  # numbers vary within a banner, and are passed over
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True, eq=False)
class Banners:
    shingles: Ints = field(default_factory=lambda: np.empty(0, np.uint64))  # sorted

    @classmethod
    def learn(cls, messages: Iterable[Message]) -> Self:
        chosen = sample(messages, SAMPLE_MESSAGES)
        texts = _Texts([part if _has_own_ending(part) else "" for part in _parts(chosen)], chosen)
        topics = [hash64(_DIGITS.sub("", strip_prefixes(m.subject)[0].casefold())) for m in chosen]
        topic = np.array(topics, np.uint64)[texts.text_of_word // 2]
        found = []
        for keys, senders in ((texts.shingles, MIN_SENDERS), (texts.signed, 1)):
            repeated = texts.among(keys, _recurring(keys[texts.whole], topic[texts.whole], MIN_SUBJECTS))
            closing = repeated & texts.closing_runs(texts.covered_lines(repeated))[texts.line_of_word]
            banner = _recurring(keys[closing], topic[closing], MIN_SUBJECTS)
            found.append(np.intersect1d(banner, _recurring(keys[closing], texts.sender[closing], senders)))
        return cls(np.union1d(*found))

    def cut(self, messages: Sequence[Message]) -> list[Message]:
        """The messages without the banners in their text and in what they quote."""
        kept = [_lines(part, map(not_, cut)) if any(cut) else part for part, cut in self._marked(messages)]
        return [replace(m, text=kept[2 * at], quoted=kept[2 * at + 1]) for at, m in enumerate(messages)]

    def found(self, messages: Sequence[Message]) -> list[str]:
        """What cut() would take from each message's own text."""
        return [_lines(part, cut) for part, cut in self._marked(messages)][::2]

    def _marked(self, messages: Sequence[Message]) -> Iterator[tuple[str, list[bool]]]:
        """Each text and each quoted text, with which of its lines are banners."""
        for start in range(0, len(messages), BATCH):
            batch = messages[start : start + BATCH]
            parts = _parts(batch)
            texts = _Texts(parts, batch)
            shared, own = (texts.among(keys, self.shingles) for keys in (texts.shingles, texts.signed))
            cut = texts.long_or_closing(texts.covered_lines(shared | own))
            # A message that is nothing but its sender's usual text is a form letter, and keeps it.
            emptied = texts.per_text(texts.words_in_line * ~cut) == 0
            cut &= ~emptied[texts.text_of_line] | texts.covered_lines(shared)
            flags, bounds = cut.tolist(), pairwise([*texts.first_line.tolist(), len(cut)])
            yield from zip(parts, (flags[first:end] for first, end in bounds), strict=True)


def _lines(text: str, wanted: Iterable[bool]) -> str:
    return "\n".join(compress(text.split("\n"), wanted))


def _parts(messages: Sequence[Message]) -> list[str]:
    return [part for message in messages for part in (message.text, message.quoted)]


def _has_own_ending(text: str) -> bool:
    """The last lines of a patch, or of a text that was cut short, recur without being a banner."""
    return len(text) < MAX_TEXT - 50 and not _PATCH.search(text)


@lru_cache(CACHED_WORDS)
def _hash(word: str) -> int:
    letters = _DIGITS.sub("", word)
    return _END_OF_LINE if word == _BREAK else hash64(letters) | 2 if letters else _NUMBER


class _Texts:
    """The two parts of many messages as flat arrays, with one entry for each word or each line."""

    def __init__(self, texts: Sequence[str], messages: Sequence[Message]) -> None:
        marked = (f"{text}\n".casefold().replace(_BREAK, " ").replace("\n", f" {_BREAK} ") for text in texts)
        tokens = chain.from_iterable(map(words, marked))
        stream = np.fromiter(map(_hash, tokens), np.uint64)
        stream = stream[stream != _NUMBER]
        line_counts = np.array([text.count("\n") + 1 for text in texts], np.int64)
        self.first_line = np.cumsum(line_counts) - line_counts
        self.text_of_line = np.repeat(np.arange(len(texts)), line_counts)
        self.line_of_word = np.cumsum(stream == _END_OF_LINE)[stream != _END_OF_LINE]
        self.text_of_word = self.text_of_line[self.line_of_word]
        self.words_in_line = np.bincount(self.line_of_word, minlength=len(self.text_of_line))

        count = len(self.line_of_word)
        padded = np.append(stream[stream != _END_OF_LINE], np.zeros(SHINGLE, np.uint64))
        self.shingles = np.zeros(count, np.uint64)
        for offset in range(SHINGLE):
            self.shingles = self.shingles * np.uint64(0x100000001B3) + padded[offset : offset + count]
        self.whole = np.append(self.text_of_word, [-1] * (SHINGLE - 1))[SHINGLE - 1 :] == self.text_of_word
        senders = np.array([hash64(message.sender) for message in messages], np.uint64)
        self.sender = senders[self.text_of_word // 2]
        self.signed = self.shingles ^ self.sender

    def among(self, keys: Ints, known: Ints) -> Mask:
        return np.asarray(self.whole & (lookup(known, keys) >= 0))

    def per_text(self, of_lines: Ints) -> Ints:
        return np.bincount(self.text_of_line, of_lines, len(self.first_line)).astype(np.int64)

    def covered_lines(self, starts: Mask) -> Mask:
        """Lines that lie inside the shingles that start at these words, but for a word or two.

        Lines without words count too.
        """
        covered = starts.copy()
        for offset in range(1, SHINGLE):
            covered[offset:] |= starts[:-offset]
        inside = np.bincount(self.line_of_word[covered], minlength=len(self.words_in_line))
        outside = self.words_in_line - inside
        return np.asarray((inside >= MIN_COVER * self.words_in_line) & (outside <= 2))

    def closing_runs(self, lines: Mask) -> Mask:
        """Of these lines, the ones that end a text in which the author wrote a fair part."""
        closing = self._closing(lines)
        fresh = self.per_text(self.words_in_line * ~lines)
        enough = fresh >= np.maximum(SHINGLE, self.per_text(self.words_in_line * lines) / 2)
        return np.asarray(closing & enough[self.text_of_line])

    def long_or_closing(self, lines: Mask) -> Mask:
        boundary = ~lines
        boundary[self.first_line] = True
        run = np.cumsum(boundary)
        size = np.bincount(run, self.words_in_line * lines)[run]
        return np.asarray(lines & ((size >= MIN_WORDS_INSIDE) | (self._closing(lines) & (size > 0))))

    def _closing(self, lines: Mask) -> Mask:
        """A few other words may follow, such as the recipient's own address in a footer."""
        others = self.words_in_line * ~lines
        after = np.cumsum(self.per_text(others))[self.text_of_line] - np.cumsum(others)
        return np.asarray(lines & (after < SHINGLE))


def _recurring(keys: Ints, contexts: Ints, minimum: int) -> Ints:
    """The keys that occur in at least minimum different contexts, sorted."""
    _, first = np.unique(keys ^ (contexts * np.uint64(3)), return_index=True)
    distinct, counts = np.unique(keys[first], return_counts=True)
    return distinct[counts >= minimum]
