"""A folder: one class of mail, which the server shows as a mailbox, a label or a keyword."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum

from gspfolder.mail.message import DAY
from gspfolder.sections import Section

DORMANT_AFTER = 180 * DAY
MAX_KEYWORDS = 15  # Maildir has 26 slots, never reused, and the owner needs some too
KEYWORD_LENGTH = 50  # Dovecot's limit
GENERAL = "General"  # the child that takes a section's own mail where it cannot hold both mail and folders
MUTED = "Muted"
SECTIONS_WITH_MAIL = frozenset(Section) - {Section.CONVERSATIONS}


class Mode(StrEnum):
    FOLDERS = "folders"
    LABELS = "labels"
    KEYWORDS = "keywords"


class State(StrEnum):
    PROPOSED = "proposed"  # not on the server yet, or cleared away by undo
    ACTIVE = "active"
    UNDONE = "undone"  # `undo --folder`: takes no mail until `resume --refile`
    DELETED = "deleted"
    DISSOLVED = "dissolved"  # deleted, or merged into its section; the section takes its mail

    @property
    def is_gone(self) -> bool:
        return self in (State.DELETED, State.DISSOLVED)


class Origin(StrEnum):
    MADE = "made"
    ADOPTED = "adopted"  # found under the parent
    OWN = "own"  # matched by use_folders


class Purpose(StrEnum):
    """What a folder is for, unless it takes mail that is like its own."""

    MUTED = "muted"
    KIND = "kind"
    MATTER = "matter"  # a trip, an order or a project
    NOTHING = "nothing"


@dataclass(frozen=True, slots=True)
class Folder:
    id: int
    name: str  # for a section, its path under the parent
    state: State
    origin: Origin
    mailbox: int | None = None
    path: str | None = None  # of the mailbox, with / between the levels
    keyword: str | None = None
    patterns: tuple[str, ...] = ()
    used: float | None = None  # when it was proposed, or its newest mail arrived; None if it never had any
    was_created: bool = False  # it has been on the server
    outside: bool = False  # its mailbox is neither under the parent nor matched by use_folders
    section: Section | None = None  # the one it lies in, or the one it is
    is_section: bool = False
    section_name: str | None = None  # what that section is called now
    purpose: Purpose | None = None
    asked_as: str | None = None  # its name when its purpose was found; None if it never was a request
    asks: bool = False  # its purpose is to be found, or found anew

    @property
    def levels(self) -> list[str]:
        """Its path under the parent, if it were made now."""
        if self.is_section:
            return self.name.split("/")
        above = self.section_name or self.section
        return [*above.split("/"), self.name] if above else [self.name]

    def title(self, parent: str) -> str:
        return self.path or self.keyword or "/".join([parent, *self.levels])

    def mode(self, account_mode: Mode) -> Mode:
        """The owner's own folders cannot be keywords."""
        return Mode.FOLDERS if account_mode is Mode.KEYWORDS and self.origin is Origin.OWN else account_mode

    def out_of_reach(self, account_mode: Mode) -> bool:
        """It is still followed, but no mail may be put there."""
        return self.outside and self.mode(account_mode) is not Mode.KEYWORDS


def room(folders: Iterable[Folder], max_folders: int, mode: Mode, now: float) -> int:
    """How many new folders may still be made."""
    ours = [folder for folder in folders if folder.origin is not Origin.OWN]
    live = [f for f in ours if not (f.state.is_gone or f.is_section or f.purpose is Purpose.MUTED)]
    free = max_folders - sum(f.used is not None and now - f.used < DORMANT_AFTER for f in live)
    if mode is Mode.KEYWORDS:
        reserved = SECTIONS_WITH_MAIL - {f.section for f in ours if f.is_section and f.keyword}
        free = min(free, MAX_KEYWORDS - len(reserved) - sum(bool(f.keyword) or f in live for f in ours))
    return max(free, 0)


def without_keyword(folders: Collection[Folder]) -> set[int]:
    """The folders for which no keyword is left.

    Sections come first, then the folders that have no section to stand in for them, then the oldest.
    """
    waiting = [f for f in folders if not f.keyword and f.origin is not Origin.OWN and not f.state.is_gone]
    wanting = [f for f in waiting if not f.is_section or f.section in SECTIONS_WITH_MAIL]
    wanting.sort(key=lambda f: (not f.is_section, f.used is None, f.section in SECTIONS_WITH_MAIL, f.id))
    free = max(MAX_KEYWORDS - sum(bool(folder.keyword) for folder in folders), 0)
    return {folder.id for folder in waiting} - {folder.id for folder in wanting[:free]}


def stand_ins(folders: Collection[Folder], mode: Mode) -> dict[int, int]:
    """By folder, the section that takes its mail instead: it is dissolved, or no keyword is left for it."""
    sections = {f.section: f.id for f in folders if f.is_section and f.section in SECTIONS_WITH_MAIL}
    lacking = without_keyword(folders) if mode is Mode.KEYWORDS else set()
    return {
        folder.id: sections[folder.section]
        for folder in folders
        if folder.section in sections and not folder.is_section
        if folder.state is State.DISSOLVED or (folder.id in lacking and folder.state is not State.UNDONE)
    }


def closed_reason(folder: Folder, folders: Collection[Folder], mode: Mode) -> str | None:
    """Why mail that is bound for the folder stays where it is, if it does."""
    noun = "section" if folder.is_section else "folder"
    sections = {(other.section, other.state) for other in folders if other.is_section}
    closed = "section" if (folder.section, folder.state) in sections else noun
    if folder.state.is_gone:
        return f"you deleted or rejected its {closed}"
    if folder.state is State.UNDONE:
        return f"its {closed} was undone"
    if folder.out_of_reach(mode):
        return "its folder is outside the parent folder; move the folder back, or add it to use_folders"
    if mode is Mode.KEYWORDS and folder.id in without_keyword(folders):
        return f"all {MAX_KEYWORDS} keywords are taken, and its {noun} has none"
    return None


def keyword_prefix(parent: str) -> str:
    slug = _slug(parent)[:20].rstrip("-")
    return f"{slug}-" if slug[:1].isalpha() else f"sorted-{slug}-".replace("--", "-")


def keyword_for(folder: Folder, parent: str, taken: Collection[str | None]) -> str:
    """Keywords go on the wire unquoted, so only a-z, 0-9 and - get through."""
    keyword = (keyword_prefix(parent) + _slug(folder.name))[:KEYWORD_LENGTH].rstrip("-")
    if keyword in taken or not _slug(folder.name):
        return f"{keyword[: KEYWORD_LENGTH - 7].rstrip('-')}-{folder.id}"
    return keyword


def _slug(text: str) -> str:
    letters = (c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return "-".join(re.findall(r"[a-z0-9]+", "".join(letters)))
