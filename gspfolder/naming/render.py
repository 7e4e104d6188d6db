"""Reads a pattern back from the subjects that have it, as a phrase that can stand as a name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gspfolder import parameters
from gspfolder.naming.validate import MAX_LENGTH
from gspfolder.text.languages import main_language
from gspfolder.text.subjects import Subject, Term

LONGEST_RUN = 12  # words
# Prepositions and conjunctions, at which a phrase can be cut. "da" is one in Italian, but not in German.
_LINKS = {
    "en": "about after and as at before by for from in into of on or since to until via with",
    "de": "am an auf aus bei beim bis für im in mit nach oder seit über um und vom von zu zum zur",
    "fr": "à au aux avec chez dans de des du en et ou par pour sur",
    "es": "a al con de del desde en para por sobre y",
    "it": "a al alla con da dal dei del della di e in nel per su",
    "nl": "aan bij en in naar met om op tot van voor",
    "pt": "a ao até com da de do dos e em na no para pela pelo por",
}
_DETERMINERS = """the this your our my das der die dem den ein eine ihr ihre ihren ihrer dein deine le la les
    un une votre vos ton ta el los las una tu tus su sus il lo gli tuo tua het een je jouw uw o os um uma seu
    sua teu"""
DETERMINERS = frozenset(_DETERMINERS.split())
SMALL_WORDS = DETERMINERS.union(*map(str.split, _LINKS.values()))
_COUNTER = re.compile(r"n[or°º]?|num|n[uú]m[eé]ro|numm?ber|nummer|ref|issue|vol|ausgabe|[eé]di[tczç]\w+|id")
_COPULAS = frozenset(("is", "ist", "est", "es", "è", "é"))
_NAMES = ("person", "place", "organisation")
_NEEDED = (*_NAMES, "money", "address")  # as the subject or object of a verb; a date or an id never is


class Word(NamedTuple):
    text: str  # as written, or a placeholder such as "(date)"
    kind: str  # of a placeholder
    stop: bool
    gap: str  # the punctuation before it
    link: bool = False  # a preposition or a conjunction
    last: bool = False  # of the subject

    @property
    def key(self) -> str:
        return self.text.casefold()


class Run(NamedTuple):
    """Words that most of the subjects have in a row."""

    words: tuple[Word, ...]
    whole: bool  # it neither starts nor stops in mid-phrase
    first: bool  # it starts the subject

    @property
    def text(self) -> str:
        return _text(self.words)


def generalized(subject: Subject) -> str:
    """The whole subject with placeholders for its factoids."""
    text = subject.text
    for term in reversed(subject.terms):
        text = text[: term.start] + (_placeholder(term) if term.kind else term.text) + text[term.end :]
    return text


def runs(subjects: Sequence[Subject], share: float) -> list[Run]:
    """The longest runs in over this share of the subjects, those that start them first, then the wordiest."""
    least = share * len(subjects)
    names = Counter(text for s in subjects for text in {t.text for t in s.terms if t.kind in _NAMES})
    fixed = {text for text, size in names.items() if size > least}
    links = _LINKS[main_language(t.text.casefold() for subject in subjects for t in subject.terms)].split()
    found: defaultdict[tuple[str, ...], list[Run]] = defaultdict(list)
    for subject in subjects:
        for keys, run in dict(_runs(_words(subject, fixed, links))).items():
            found[keys].append(run)
    common = {keys: some for keys, some in found.items() if len(some) > least}
    inner = {part for keys in common for part in (keys[1:], keys[:-1])}
    usual = [_usual(some) for keys, some in common.items() if keys not in inner]
    return sorted(
        (run for run in usual if _content(run.words)),
        key=lambda run: (not run.first, -_content(run.words), -len(run.words)),
    )


def with_its_factoid(word: str, subjects: Sequence[Subject]) -> str:
    """ "Interview (date)" for the word that most of the subjects start with, if a date mostly follows."""
    started = [s.terms for s in subjects if s.terms and s.terms[0].text.casefold() == word.casefold()]
    kinds = Counter(kind for terms in started for kind in {term.kind for term in terms[1:]})
    usual = (kind for kind in ("date", *_NEEDED) if kinds[kind] > parameters.TEMPLATE_SHARE * len(subjects))
    return next((f"{word} ({kind})" for kind in usual), word)


def name(run: Run, length: int = MAX_LENGTH) -> str:
    """The run without the placeholders that it can do without, cut between phrases to fit; or ""."""
    words = _trimmed(_without_placeholders(list(run.words)))
    if len(words) == 1 and not words[0].kind:  # "Interview" says more with its date
        at = run.words.index(words[0]) if words[0] in run.words else len(run.words)
        after = [n for n in range(at + 1, len(run.words)) if run.words[n].kind in ("date", *_NEEDED)]
        if after and all(word.link for word in run.words[at + 1 : after[0]]):
            words = list(run.words[at : after[0] + 1])
    while words and len(_text(words)) > length:
        cuts = [at for at, word in enumerate(words) if word.gap or word.link]
        words = _trimmed(words[: max(cuts, default=0)])
    if not _content(words):
        return ""
    text = _text(words)
    if text.isupper() and (len(words) > 1 or len(text) > 6):
        return text.capitalize()
    return text[0].upper() + text[1:] if words[0].text.islower() else text


def _words(subject: Subject, fixed: set[str], links: Sequence[str]) -> list[Word]:
    """A name that is the same throughout stays as it is: "Acme", not "(organisation)"."""
    words: list[Word] = []
    end = 0
    for term in subject.terms:
        gap, end = subject.text[end : term.start], term.end
        variable = bool(term.kind) and term.text not in fixed
        if words and gap in ("", "'", "’", "-", ".") and not (variable or words[-1].kind):
            words[-1] = words[-1]._replace(
                text=words[-1].text + gap + term.text, stop=words[-1].stop and term.stop
            )
        elif term.kind == "person" and " " not in term.text and "," in gap + subject.text[end : end + 1]:
            continue  # the reader's own name, in a greeting
        else:
            gap = "&" if "&" in gap else "".join(re.findall(r"[,:;|!?()\[\]\"“„«·–—]|(?<= )-|\.(?= )", gap))
            text, kind = (_placeholder(term), term.kind) if variable else (term.text, "")
            words.append(Word(text, kind, term.stop, gap, text.casefold() in links))
    return words[:-1] + [word._replace(last=True, link=False) for word in words[-1:]]


def _placeholder(term: Term) -> str:
    return "(number)" if term.kind == "id" and re.fullmatch(r"#?\d{1,4}", term.text) else term.key


def _runs(words: Sequence[Word]) -> Iterator[tuple[tuple[str, ...], Run]]:
    keys = [word.key for word in words]
    for start in range(min(len(words), 2 * LONGEST_RUN)):
        opens = not start or bool(words[start].gap) or keys[start] in DETERMINERS
        for end in range(start + 1, min(start + LONGEST_RUN, len(words)) + 1):
            closes = end == len(words) or words[end - 1].link or _ends_a_phrase(words[end])
            yield tuple(keys[start:end]), Run(tuple(words[start:end]), opens and closes, not start)


def _ends_a_phrase(following: Word) -> bool:
    """Punctuation, a preposition, or a code such as a booking's."""
    return bool(following.gap) or following.link or (following.text.isupper() and len(following.text) > 4)


def _usual(versions: Sequence[Run]) -> Run:
    """In its most frequent spelling that is not all capitals."""
    spellings = Counter(run.words for run in versions)
    words = max(spellings, key=lambda words: (not _text(words).isupper(), spellings[words]))
    return Run(
        words,
        3 * sum(run.whole for run in versions) >= len(versions),
        2 * sum(run.first for run in versions) > len(versions),
    )


def _without_placeholders(words: list[Word]) -> list[Word]:
    """A placeholder goes with the preposition or the word for "number" that leads up to it."""
    kept: list[Word] = []
    for at, word in enumerate(words):
        linked = bool(kept) and kept[-1].link and not word.gap
        alone = (bool(word.gap) or not at) and (at + 1 == len(words) or bool(words[at + 1].gap))
        if not word.kind or (word.kind in _NEEDED and not linked and not alone):
            if kept or not at or word.key not in _COPULAS:  # "(id) is your code"
                kept.append(word)
            continue
        if word.kind in ("id", "number") and kept and _COUNTER.fullmatch(kept[-1].key):
            kept.pop()
        if word.kind == "id" and len(kept) > 2 and kept[-2].link:  # "Your receipt for order (id)"
            kept.pop()
        while kept and (kept[-1].link or (word.kind == "date" and kept[-1].key in ("the", "le", "el"))):
            kept.pop()
    return kept


def _trimmed(words: list[Word]) -> list[Word]:
    """Only a subject's own end may be a small word."""
    while words and not words[-1].last and (words[-1].link or words[-1].key in DETERMINERS | _COPULAS):
        words = words[:-1]
    return words


def _content(words: Sequence[Word]) -> int:
    return sum(not word.stop and not word.kind for word in words)


def _text(words: Sequence[Word]) -> str:
    joints = ({"": " ", ",": ", ", "&": " & "}.get(word.gap, " - ") for word in words[1:])
    return "".join(joint + word.text for joint, word in zip(["", *joints], words, strict=False))
