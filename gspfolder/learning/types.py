"""What goes into the engine and what comes out. Light to import: no NumPy, no spaCy."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from gspfolder.mail.message import Message
from gspfolder.sections import Kind, Section

CHUNK = 2_000  # messages predicted at once, which bounds the memory

# Labels other than folder ids
NO_FOLDER = -1
UNLABELLED = -2  # no evidence either way
KEEP_IN_INBOX = -3


class LabelSource(StrEnum):
    """Why an example is held to belong to its folder."""

    FOUNDER = "founder"  # it is among the mail for which the folder was made
    GUESS = "guess"  # gspfolder filed it, which is no evidence
    PLACED = "placed"  # it was found in a folder that the owner filled
    CORRECTED = "corrected"  # the owner moved it there


class Gesture(StrEnum):
    """What the owner did with a message, apart from choosing its folder."""

    RELEASE = "release"  # it was held, and they filed it unread
    DISCARD = "discard"  # it was held, and they deleted or archived it unread
    HOLD = "hold"  # it was filed, and they took it back unread
    MUTE = "mute"
    UNMUTE = "unmute"


# The time and the gesture, by the message's content hash or, for a person's address, the hash of that.
Lessons = Mapping[int, tuple[float, Gesture]]


@dataclass(frozen=True, slots=True)
class Example:
    key: int
    message: Message
    folder: int | None = None  # None for unfiled mail
    label_source: LabelSource | None = None
    not_folder: int | None = None  # the owner took it out of this folder
    fresh: bool = True  # False for old mail, which by itself founds no folder
    corrected_at: float = 0.0
    urgent: bool = False  # its verdict is still to come and may hold it, so it gets the slow, full reading
    opened: bool = True

    @property
    def is_correction(self) -> bool:
        return self.label_source is LabelSource.CORRECTED or self.not_folder is not None

    @property
    def is_labelled(self) -> bool:
        """Whether the example is evidence for its folder."""
        return self.folder is not None and self.label_source is not LabelSource.GUESS

    @property
    def label(self) -> int:
        if self.folder is not None and self.is_labelled and self.folder != self.not_folder:
            return self.folder
        return UNLABELLED if self.not_folder is None else KEEP_IN_INBOX


class Role(StrEnum):
    SORTED = "sorted"  # under the parent, whoever made it
    OWN = "own"  # matched by use_folders
    CLOSED = "closed"  # deleted or rejected: its mail stays unfiled and gets no new folder


@dataclass(frozen=True, slots=True)
class KnownFolder:
    """A folder as a training is given it, and as it gives it back with new patterns and one memory."""

    id: int
    name: str
    role: Role
    memories: tuple[bytes, ...] = ()  # stand in for deleted mail; more than one after a merge
    section: Section | None = None  # the one it was founded in, or the one it is
    is_section: bool = False
    patterns: tuple[str, ...] = ()


class Attention(StrEnum):
    """Why a message needs the owner, as far as the message and its sender's other mail show."""

    MENTION = "mention"  # also a review request or an assignment
    INVITATION = "invitation"
    BOUNCE = "bounce"
    ACTION = "action"
    UNUSUAL = "unusual"
    PERSON = "person"  # who reaches the owner through a machine
    TAKEN_BACK = "taken back"


@dataclass(frozen=True, slots=True)
class Prediction:
    folder: int | None  # None: the message stays where it is
    confidence: float
    nearest: int | None = None  # the folder that came closest, if it stays
    reason: str = ""  # why it stays, as a clause for the owner; with a folder, only while it is unread
    attention: Attention | None = None
    section: Section | None = None  # its stream's
    machine: bool = False
    own_list: bool = False  # the folder holds the discussion list that the message came through
    need: float | None = None  # the probability that it needs the owner; None if it could not be read
    kind: Kind | None = None
    muted: bool = False  # the owner has muted its stream or its writer

    @property
    def sure_folder(self) -> int | None:
        return None if self.reason else self.folder
