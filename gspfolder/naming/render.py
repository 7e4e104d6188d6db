"""Reads a pattern back from the subjects that have it, as a phrase that can stand as a name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gspfolder.text.lexicon import main_language
from gspfolder.text.subjects import NAMES, Subject, Term
from gspfolder.text.tokens import is_unspaced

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
_COUNTER = re.compile(r"n[or°º]?|num|n[uú]m[eé]ro|numm?ber|nummer|ref|issue|vol|ausgabe|[eé]di[tczç]\w+|id")
_PUNCTUATION = re.compile(r"[,:;|!?()\[\]\"“„«·–—，：；｜！？（）、。【】「」『』《》]| -|\. ")
_COPULAS = frozenset(("is", "ist", "est", "es", "è", "é"))
_PARTICLES = frozenset("のをにがはでとへ的")  # Japanese and Chinese; no name starts or ends with one
NEEDED = (*NAMES, "money", "address")  # as the subject or object of a verb; a date or an id never is


class Word(NamedTuple):
    text: str  # as written, or a placeholder such as "(date)"
    kind: str  # of a placeholder
    stop: bool
    gap: bool  # punctuation stands before it
    link: bool  # a preposition or a conjunction


Run = tuple[Word, ...]


def generalized(subject: Subject) -> str:
    """The whole subject with placeholders for its factoids."""
    text = subject.text
    for term in reversed(subject.terms):
        text = text[: term.start] + (_placeholder(term) if term.kind else term.text) + text[term.end :]
    return text


def runs(subjects: Sequence[Subject], share: float, phrases: bool = False) -> list[Run]:
    """The longest runs of words in over this share of the subjects: opening ones first, then the wordiest.

    With `phrases`, only runs that neither start nor stop in mid-phrase.
    """
    least = share * len(subjects)
    names = Counter(name for s in subjects for name in {t.text for t in s.terms if t.kind in NAMES})
    fixed = {name for name, size in names.items() if size > least}
    links = _LINKS[main_language(t.text.casefold() for subject in subjects for t in subject.terms)].split()
    found: defaultdict[tuple[str, ...], Counter[Run]] = defaultdict(Counter)
    opening, whole = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
    for subject in subjects:
        words = _words(subject, fixed, links)
        keys = tuple(word.text.casefold() for word in words)
        starts = range(min(len(words), 2 * LONGEST_RUN))
        spans = {keys[a:b]: (a, b) for a in starts for b in range(a + 1, a + LONGEST_RUN + 1)}
        for key, (start, end) in spans.items():
            found[key][words[start:end]] += 1
            opening[key] += not start
            whole[key] += _is_a_phrase(words, start, end)
    common = [key for key, spellings in found.items() if spellings.total() > least]
    inner = {part for key in common for part in (key[1:], key[:-1])}
    usual = {key: _usual(found[key]) for key in common if key not in inner}
    order = sorted(usual, key=lambda key: (2 * opening[key] <= least, -_content(usual[key]), -len(key)))
    return [usual[key] for key in order if _content(usual[key]) and (3 * whole[key] > least or not phrases)]


def text(run: Sequence[Word]) -> str:
    written = ""
    for word in run:
        space = " - " if word.gap else "" if is_unspaced(written[-1:] + word.text[0]) else " "
        written += space + word.text if written else word.text
    return written


def names(run: Run) -> Iterator[str]:
    """Each clause of the run, followed by what is left as its phrases are cut off from the end."""
    for clause in _clauses(run):
        for end in range(len(clause), 0, -1):
            words, name = clause[:end], text(clause[:end])
            dangling = words[-1].link or (words[-1].stop and any(word.link for word in words[-2:]))
            if all(word.link for word in clause[end : end + 1]) and _content(words) and not dangling:
                yield name.capitalize() if name.isupper() and (end > 1 or len(name) > 6) else capital(name)


def capital(name: str) -> str:
    return name[0].upper() + name[1:] if name.partition(" ")[0].islower() else name


def _clauses(run: Run) -> list[list[Word]]:
    """The run, split at punctuation and without the placeholders that it can do without.

    A placeholder after a preposition ends its clause: "Your receipt for (date)'s delivery" is "Your receipt".
    """
    clauses: list[list[Word]] = [[]]
    ended = False
    for word in run:
        if word.gap:
            clauses.append([])
        clause, ended = clauses[-1], ended and not word.gap
        links = [at for at, before in enumerate(clause) if before.link and at >= len(clause) - 2]
        if ended:
            continue
        if word.kind and links:
            del clause[links[0] :]
            ended = True
        elif not word.kind or word.kind in NEEDED:
            if clause or word.text.casefold() not in _COPULAS | _PARTICLES:  # "(id) is your code"
                clause.append(word)
        elif clause and _COUNTER.fullmatch(clause[-1].text.casefold()):  # "Invoice no (id)"
            clause.pop()
    return [clause[:-1] if clause and clause[-1].text in _PARTICLES else clause for clause in clauses]


def _words(subject: Subject, fixed: set[str], links: Sequence[str]) -> Run:
    """A name that is the same throughout stays as it is: "Acme", not "(organisation)"."""
    words: list[Word] = []
    end = 0
    for term in subject.terms:
        gap, end = subject.text[end : term.start], term.end
        kind = "" if term.text in fixed else term.kind
        joined = words and gap in ("", "'", "’", "-", ".", " & ") and (gap or not is_unspaced(term.text))
        if joined and not (kind or words[-1].kind):
            last = words.pop()
            words.append(Word(last.text + gap + term.text, "", last.stop and term.stop, last.gap, False))
        elif term.kind == "person" and " " not in term.text and "," in gap + subject.text[end : end + 1]:
            continue  # the reader's own name, in a greeting
        else:
            written = _placeholder(term) if kind else term.text
            parted = bool(_PUNCTUATION.search(gap))
            link = written.casefold() in links and term is not subject.terms[-1]
            words.append(Word(written, kind, term.stop, parted, link))
    return tuple(words)


def _placeholder(term: Term) -> str:
    return "(number)" if term.kind == "id" and re.fullmatch(r"#?\d{1,4}", term.text) else term.key


def _is_a_phrase(words: Run, start: int, end: int) -> bool:
    """It ends at punctuation, a preposition, a placeholder or a code such as a booking's."""
    first = words[start]
    opens = not start or first.gap or (first.stop and not first.link and not is_unspaced(first.text))
    closes = all(w.gap or w.link or w.kind or w.text.isupper() for w in words[end : end + 1])
    return opens and (closes or words[start:end][-1].link)


def _usual(spellings: Counter[Run]) -> Run:
    """The most frequent spelling that is not all capitals."""
    return max(spellings, key=lambda run: (not text(run).isupper(), spellings[run]))


def _content(words: Sequence[Word]) -> int:
    """How many of the words say something. An abbreviation such as "Rg" does not."""
    return sum(not (word.stop or word.kind or re.fullmatch("[A-Z][a-z]", word.text)) for word in words)
