"""Scores a message's wording with the shipped logistic regressions. tools/fit_verdict.py fits them."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Set
from functools import cache, lru_cache
from importlib.resources import files
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gspfolder import parameters
from gspfolder.mail.message import Message
from gspfolder.text.lexicon import zipf
from gspfolder.text.tokens import MAX_WORD, unaccented, words

Scores = NDArray[np.float64]
# The columns of a score. The first four are the logits of the sections of machine mail, in Section's order.
SECTIONS, PERSON, ACTION, BOILERPLATE, KINDS = slice(0, 4), 4, 5, 6, slice(7, 10)
NOTICES, BROADCASTS = slice(0, 2), slice(2, 4)
COLUMNS = 10
WEIGHTS_FILE = "weights.npz"
# The concepts that turn a usual notice into bad news. The stored streams hold one bit for each.
TROUBLES = (
    *("failed", "declined", "unable", "not", "insufficient", "unpaid"),
    *("due", "overdue", "dunning", "penalty", "suspend", "block"),
)

_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
_URL, _EMAIL = r"(?P<url>https?://\S+)", r"(?P<email>[\w.+-]{1,64}@[\w.-]+)"
_OTHERS = (
    r"(?P<percent>\d{1,3} ?%)"
    r"|(?P<money>[$€£] ?\d[\d.,]*|\d[\d.,]{0,12} ?(?:[$€£]|EUR|USD|CHF))|(?P<time>\b\d\d?[:h]\d\d\b)"
    r"|(?P<date>\b\d\d?[./-]\d\d?[./-]\d{2,4}\b)|(?P<year>\b20\d\d\b)|(?P<code>\b\d{6}\b)"
    r"|(?P<id>#\d+|\b[A-Z-]{0,8}\d{3}[\dA-Z-]+)|(?P<number>\d+)|(?P<question>\?)|(?P<exclamation>!)"
    rf"|(?P<emoji>[{_EMOJI}])"
)
# Trying every shape at every character is slow, so they are sought only where they can be.
_SHAPES = re.compile(f"{_URL}|{_EMAIL}|{_OTHERS}")
_SHAPES_WITHOUT_EMAIL = re.compile(rf"(?=[\d$€£#?!{_EMOJI}]|http|[A-Z-]{{1,8}}\d)(?:{_URL}|{_OTHERS})")
_IN_EVERY_SHAPE = re.compile(rf"[\d/@?!{_EMOJI}]")
URL = re.compile(_URL)
_SENTENCE_END = re.compile(r"\n|(?<=[.!?]) |(?<=[。।])")


class Opening(NamedTuple):
    text: str
    has_footer: bool


def fields(message: Message, text: str) -> Iterator[tuple[str, list[str]]]:
    """The distinct words of the sender, the subject and the text."""
    local, _, host = message.sender.rpartition("@")
    yield "from", distinct_words(" ".join([local, *host.split(".")[:-2]]))
    yield "name", distinct_words(message.sender_name)
    yield "subject", distinct_words(message.subject)
    yield "text", distinct_words(text)


@lru_cache(maxsize=4096)
def is_legible(message: Message) -> bool:
    """Whether most of its letters are in words of the built-in languages."""
    found = filter(str.isalpha, words(URL.sub("", f"{message.subject} {message.text[:300]}")))
    return sum(len(word) if zipf(word) else -len(word) for word in found) >= 0


def lines(message: Message) -> dict[int, str]:
    """Its distinct lines and sentences, by a 16-bit hash that leaves out their links and numbers."""
    found: dict[int, str] = {}
    for line in _SENTENCE_END.split(URL.sub("", f"{message.text}\n{message.ending}")):
        every = words(line)
        if kept := list(filter(str.isalpha, every)):
            kept += ["0"] * ("0" in every and speaks_of(line, {"failed", "error"}))  # as in "0 errors"
            found.setdefault(zlib.crc32(" ".join(kept).encode()) % 0xFFFF + 1, line)
    return found


def distinct_words(text: str) -> list[str]:
    """The first ones. Amounts, codes and the like become words of their own, such as 0money."""
    most = parameters.OPENING_WORDS
    if _IN_EVERY_SHAPE.search(text := text[: 20 * most]):
        shapes = _SHAPES if "@" in text else _SHAPES_WITHOUT_EMAIL
        text = shapes.sub(lambda m: " " if m.lastgroup == "url" else f" 0{m.lastgroup} ", text)
    return list(dict.fromkeys(words(text)))[:most]


@lru_cache(maxsize=4096)
def opening(message: Message) -> Opening:
    """The first lines of the text, without the navigation above them and the footer below."""
    kept: list[str] = []
    size = skipped = 0
    for line in (message.text or message.quoted).split("\n")[: parameters.OPENING_WORDS]:
        boilerplate, length = _is_boilerplate(line)
        if boilerplate:
            skipped += length if size else 0
        elif length:
            kept.append(line)
            size, skipped = size + length, 0
        if size >= parameters.OPENING_WORDS or skipped >= parameters.FOOTER_WORDS:
            break
    return Opening("\n".join(kept), skipped >= parameters.FOOTER_WORDS)


@lru_cache(maxsize=20_000)
def _is_boilerplate(line: str) -> tuple[bool, int]:
    found = distinct_words(line)
    total = field_weight(len(found)) * sum(map(_boilerplate_score, found))
    return bool(found) and shipped()["bias"][BOILERPLATE] + total > parameters.BOILERPLATE_SCORE, len(found)


@lru_cache(maxsize=50_000)
def _boilerplate_score(word: str) -> float:
    return float(_word_score("text", word)[BOILERPLATE])


def word_features(field: str, word: str) -> dict[int, float]:
    """The word in its field, and its character n-grams, which carry over to other inflections, compounds
    and languages."""
    plain = unaccented(word[:MAX_WORD])
    padded = f"<{plain}>"
    grams = {padded[at : at + n] for n in (4, 5) for at in range(len(padded) - n + 1) if word[0] != "0"}
    kind = "from" if field == "from" else ""
    # The shipped weights were fitted to these values.
    found = {f"{field} {plain}": 0.4, f"{kind} word {plain}": 0.6}
    found |= {f"{kind} {gram}": 1.4 / sqrt(len(grams)) for gram in grams}
    for name in _concepts(plain):
        found |= {f"{field} concept {name}": 0.6, f"{kind} concept {name}": 1}
    return {zlib.crc32(name.encode()): value for name, value in found.items()}


def speaks_of(text: str, concepts: Set[str]) -> bool:
    return not concepts.isdisjoint(_concepts_in(text))


def has_a_meaning(word: str) -> bool:
    """Whether the word is in the vocabulary of machine mail."""
    return bool(_concepts(word))


def troubles(text: str) -> int:
    """A bit for each of the TROUBLES that the text speaks of."""
    concepts = _concepts_in(text)
    return sum(1 << bit for bit, name in enumerate(TROUBLES) if name in concepts)


def _concepts_in(text: str) -> set[str]:
    return set().union(*map(_concepts, distinct_words(text)))


@lru_cache(maxsize=50_000)
def _concepts(word: str) -> frozenset[str]:
    """What the word means, in any of the seven languages. A long word may be a compound of two."""
    word, known = unaccented(word[:MAX_WORD]), _lexicon()
    found = set(known.get(word, ()))
    for start in range(len(word) - 4 if len(word) > 8 else 1):
        if not 0 < start < 3:
            prefixes = (word[start:end] + "*" for end in range(len(word), start + 3 + bool(start), -1))
            found.update(next((known[prefix] for prefix in prefixes if prefix in known), ()))
    return frozenset(found)


@cache
def _lexicon() -> dict[str, list[str]]:
    """The concepts of each word, and of each prefix that ends in *."""
    found = defaultdict(list)
    for line in files(__package__).joinpath("concepts.txt").read_text("utf-8").splitlines()[1:]:
        concept, *entries = line.split()
        for entry in entries:
            found[entry].append(concept)
    return dict(found)


def strongest_words(message: Message, column: int) -> list[str]:
    some = fields(message, opening(message).text)
    found = {word: _word_score(field, word)[column] for field, words in some for word in words}
    return sorted((w for w in found if w.isalpha() and found[w] > 0), key=lambda word: -found[word])


def field_weight(size: int) -> float:
    return 1 / sqrt(max(size, 2))


@lru_cache(maxsize=4096)
def score(message: Message) -> Scores:
    total = shipped()["bias"].copy()
    for field, found in fields(message, opening(message).text):
        if found:
            total += field_weight(len(found)) * np.add.reduce([_word_score(field, w) for w in found])
    return np.asarray(total)


@lru_cache(maxsize=50_000)
def _word_score(field: str, word: str) -> Scores:
    fitted, features = shipped(), word_features(field, word)
    known, wanted = fitted["features"], np.array(list(features), np.uint32)
    at = known[:-1].searchsorted(wanted)
    values = np.array(list(features.values())) * (known[at] == wanted)
    return np.asarray(values @ fitted["weights"][at] * fitted["scale"])


@cache
def shipped() -> dict[str, Any]:
    with files(__package__).joinpath(WEIGHTS_FILE).open("rb") as file:
        return dict(np.load(file))
