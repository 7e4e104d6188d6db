"""What a folder name may look like, and when two are too alike."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from gspfolder.text.lexicon import stem
from gspfolder.text.subjects import KINDS
from gspfolder.text.tokens import is_stop, words

MAX_LENGTH = 40
TWIN_SHARE = 0.75  # of two names' stems, that both have
_PLACEHOLDER = re.compile(rf"\((?:{'|'.join(KINDS)})\)")
_PUNCTUATION = "()-&',+"
_RESERVED = ("inbox", "nil")  # servers and clients read these as something else


@contextmanager
def tolerating_errors() -> Iterator[None]:
    """Names are made of strangers' text, so an error costs the name that was being made and nothing else."""
    try:
        yield
    except Exception as error:
        log = logging.getLogger("gspfolder")
        log.warning("A folder name could not be made (%s); --debug shows where.", type(error).__name__)
        log.debug("The traceback:", exc_info=True)


def safe(name: str, length: int = MAX_LENGTH) -> str:
    """Only letters, digits and punctuation that every server takes, cut at a word."""
    kept = (
        char if unicodedata.category(char)[0] in "LNM" or char in _PUNCTUATION else " "
        for char in unicodedata.normalize("NFKC", name).replace("’", "'")
        if unicodedata.category(char) != "Cf" and not "\ufe00" <= char <= "\ufe0f"
    )
    name = " ".join("".join(kept).split())
    name = name.replace("\u0e4d\u0e32", "ำ").replace("\u0ecd\u0eb2", "ຳ")  # NFKC splits these vowels
    if len(name) > length:
        name = name[: length + 1].rpartition(" ")[0] or name[:length]
    name = name.strip(" -&',")
    if name.count("(") != name.count(")"):
        name = " ".join(re.sub("[()]", " ", name).split())
    return name if any(map(str.isalpha, bare(name))) and name.casefold() not in _RESERVED else ""


def bare(name: str) -> str:
    return _PLACEHOLDER.sub(" ", name)


def gist(name: str) -> frozenset[str]:
    """The name without its order, case, inflection, stop words and placeholders."""
    found = words(bare(name))
    return frozenset([stem(word) for word in found if not is_stop(word, "en")] or found)


def twin(name: str, others: Iterable[str]) -> str | None:
    """The first of the other names that a reader could take for this one."""
    mine = gist(name)
    for other in others:
        theirs = gist(other)
        if other.casefold() == name.casefold() or len(mine & theirs) >= TWIN_SHARE * len(mine | theirs):
            return other
    return None


def overlap(name: str, other: str) -> bool:
    """Whether one name is a topic of the other, like "Budget" and "Ann Lee - Budget"."""
    return any(
        re.search(" [&-] ", whole) and twin(part, whole.split(" - ")[-1].split(" & "))
        for whole, part in ((name, other), (other, name))
    )
