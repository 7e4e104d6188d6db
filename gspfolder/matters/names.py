"""What the name of a folder says: a kind of mail, a year, a month, and the words for a matter."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from gspfolder.matters.days import months
from gspfolder.sections import Kind
from gspfolder.text.lexicon import LANGUAGES
from gspfolder.text.tokens import is_stop, unaccented, words

_YEAR = re.compile(r"(?<!\d)((?:19|20)\d\d)(?!\d)[年년]?")
_MAY = ("may", "mai", "mei", "maj")  # other short names of months are too like words


@dataclass(frozen=True)
class Name:
    """A folder's name, taken apart."""

    words: tuple[str, ...]  # that may tell what it is about
    kind: Kind | None
    year: int | None
    month: int | None = None

    @classmethod
    def of(cls, name: str) -> "Name":
        year, known = _YEAR.search(name), _vocabulary()
        found = words(_YEAR.sub(" ", name))
        month = next((w for w in found if (len(w) > 3 or w in _MAY) and unaccented(w) in months()), "")
        found = [word for word in found if word != month]
        if (whole := known.get(unaccented("".join(found)))) is not None:
            sorts, found = {whole}, []
        else:
            sorts = {known.get(unaccented(word), "") for word in found if not _is_small(word)}
        kinds = [kind for kind in Kind if sorts - {"padding", "nothing"} == {kind}]
        telling = (w for w in found if unaccented(w) not in known and not (_is_small(w) or w.isdigit()))
        kind = kinds[0] if kinds else None
        return cls(tuple(telling), kind, int(year[1]) if year else None, months().get(unaccented(month)))


def _is_small(word: str) -> bool:
    return any(is_stop(word, language) for language in LANGUAGES)


@cache
def _vocabulary() -> dict[str, str]:
    lines = files(__package__).joinpath("names.txt").read_text("utf-8").splitlines()[1:]
    sorts = (line.split(": ") for line in lines)
    return {unaccented(word.replace("_", "")): sort for sort, listed in sorts for word in listed.split()}
