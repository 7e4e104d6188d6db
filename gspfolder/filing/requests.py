"""What a folder of the owner's making asks for: the simplest thing that explains its name and its mail."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gspfolder.filing.folders import Folder, Purpose
from gspfolder.matters.names import Name
from gspfolder.sections import Kind

if TYPE_CHECKING:  # status needs this module, and should not wait for NumPy
    from gspfolder.matters.cases import Letter
    from gspfolder.matters.matter import Matter

TOPIC_LETTERS = 8  # from people, from which the folder is for a topic
FEW = 3
_KINDS = {
    Kind.INVOICE: "invoices, bills and receipts",
    Kind.DELIVERY: "deliveries",
    Kind.TRAVEL: "travel mail",
}


def purpose(placed: Sequence["Letter"], matter: "Matter", has_gathered: bool) -> Purpose | None:
    """None for a folder that takes mail like the mail placed in it: a stream's, or a topic's."""
    name, people = matter.name, sum(one.section is None for one in placed)
    if people >= TOPIC_LETTERS and 2 * people > len(placed):
        return None
    if name.kind:
        contradicted = len(placed) >= FEW and 2 * sum(one.kind is name.kind for one in placed) < len(placed)
        return None if contradicted or any(one.is_broadcast for one in placed) else Purpose.KIND
    if not placed:
        return Purpose.MATTER if matter.words and len(matter.letters()) <= matter.most else Purpose.NOTHING
    streams = sum(one.is_broadcast or matter.names_its_stream(one) for one in placed)
    if not matter.words or 2 * streams >= len(placed):
        return None
    named = len(matter.naming.intersection(placed))
    few = len({one.mail.sender for one in placed}) == len(placed) < FEW
    begun = few and all(map(matter.may_begin_with, placed))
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
        return f"takes mail about “{folder.asked_as}”, and what shares a reference, a thread or its days"
    if folder.purpose is Purpose.NOTHING:
        return "takes nothing, because its name says too little or fits too much; rename it, or move mail in"
    return "takes mail like the mail that you put there"
