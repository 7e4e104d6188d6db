"""What a folder of the owner's making asks for: the simplest thing that explains its name and its mail."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from gspfolder.filing.folders import Folder, Purpose
from gspfolder.sections import Kind
from gspfolder.text.lexicon import LANGUAGES
from gspfolder.text.tokens import is_stop, unaccented, words

if TYPE_CHECKING:  # status needs this module, and should not wait for NumPy
    from gspfolder.filing.matters import Letter, Matter

TOPIC_LETTERS = 8  # from people, from which the folder is for a topic
FEW = 3
_YEAR = re.compile(r"(?<!\d)((?:19|20)\d\d)(?!\d)[年년]?")
_KINDS = {
    Kind.INVOICE: "invoices, bills and receipts",
    Kind.DELIVERY: "deliveries",
    Kind.TRAVEL: "travel mail",
}


@dataclass(frozen=True)
class Name:
    """A folder's name, taken apart."""

    words: tuple[str, ...]  # that may tell what it is about
    kind: Kind | None
    year: int | None

    @classmethod
    def of(cls, name: str) -> "Name":
        year, known = _YEAR.search(name), _vocabulary()
        found = words(_YEAR.sub(" ", name))
        if (whole := known.get(unaccented("".join(found)))) is not None:
            sorts, found = {whole}, []
        else:
            sorts = {known.get(unaccented(word), "") for word in found if not _is_small(word)}
        kinds = [kind for kind in Kind if sorts - {"padding", "nothing"} == {kind}]
        telling = (w for w in found if unaccented(w) not in known and not (_is_small(w) or w.isdigit()))
        return cls(tuple(telling), kinds[0] if kinds else None, int(year[1]) if year else None)


def purpose(name: Name, placed: Sequence["Letter"], matter: "Matter", has_gathered: bool) -> Purpose | None:
    """None for a folder that takes mail like the mail placed in it: a stream's, or a topic's."""
    people = sum(one.section is None for one in placed)
    if people >= TOPIC_LETTERS and 2 * people > len(placed):
        return None
    if name.kind:
        contradicted = len(placed) >= FEW and 2 * sum(one.kind is name.kind for one in placed) < len(placed)
        return None if contradicted or any(one.is_broadcast for one in placed) else Purpose.KIND
    if not placed:
        return Purpose.MATTER if matter.words and len(matter.mail(())) <= matter.most else Purpose.NOTHING
    streams = sum(one.is_broadcast or matter.names_its_stream(one) for one in placed)
    if not matter.words or 2 * streams >= len(placed):
        return None
    named = len(matter.naming.intersection(placed))
    begun = (
        all(map(matter.may_begin_with, placed))
        and len({one.mail.sender for one in placed}) == len(placed) < FEW
    )
    return Purpose.MATTER if 2 * named >= len(placed) or begun or (has_gathered and matter.naming) else None


def meaning(folder: Folder) -> str | None:
    """What it was taken to mean, as a predicate. None unless it was a request."""
    if folder.purpose is Purpose.MUTED:
        return "takes, on arrival, mail like the mail that you move there"
    if folder.asked_as is None:
        return None
    name = Name.of(folder.asked_as)
    year = f" of {name.year}" if name.year else ""
    if folder.purpose is Purpose.KIND and name.kind:
        return f"takes {_KINDS[name.kind]}{year} from every sender"
    if folder.purpose is Purpose.MATTER:
        return f"takes mail about “{folder.asked_as}”, and what shares a reference or a thread with it"
    if folder.purpose is Purpose.NOTHING:
        return "takes nothing, because its name says too little or fits too much; rename it, or move mail in"
    return "takes mail like the mail that you put there"


def _is_small(word: str) -> bool:
    return any(is_stop(word, language) for language in LANGUAGES)


@cache
def _vocabulary() -> dict[str, str]:
    lines = files(__package__).joinpath("names.txt").read_text("utf-8").splitlines()[1:]
    sorts = (line.split(": ") for line in lines)
    return {unaccented(word.replace("_", "")): sort for sort, listed in sorts for word in listed.split()}
