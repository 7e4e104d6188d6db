"""Mail on disk: Maildir, Maildir++, mbox and trees of message files."""

import csv
import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path

from gspfolder.errors import UsageError
from gspfolder.mail.decoding import decode, header_text
from gspfolder.mail.message import FETCH_CAP
from gspfolder.mail.parts import HEADER_END

_HEADER = re.compile(rb"[A-Za-z][\w.-]{0,75}[ \t]*:(?!//)")
_ENVELOPE = re.compile(rb"From (?:\S*\s*|.{0,300}\d:\d\d.{0,40}\s*)")
_GIT_DATE = b"Mon Sep 17 00:00:00 2001"  # starts a patch, which may be pasted into a message
_LABELS = re.compile(rb"^X-Gmail-Labels:(.*(?:\n[ \t].*)*)", re.M)
_STATES = {"inbox", "unread", "opened", "important", "starred", "archived"}


@dataclass(frozen=True, slots=True)
class LocalMail:
    key: str  # the file's path, or path:n for the nth message of an mbox
    folder: str  # relative to the path that was read; "" at its top
    raw: bytes  # at most FETCH_CAP bytes; empty if the file could not be opened


def read(path: Path) -> Iterator[LocalMail]:
    """Every message at or below path, in order of file name. Other files are passed over."""
    if not os.access(path, os.R_OK):
        raise UsageError(f"Cannot read {path}: it is missing or not readable. Check the path.")
    if path.is_dir():
        return _tree(path)
    mail = _file(path, "", "")
    if first := next(mail, None):
        return chain([first], mail)
    if path.is_file() and not path.stat().st_size:
        return mail
    raise UsageError(
        f"{path} is not mail. Give a Maildir, an mbox or message files, and unpack archives first."
    )


def _tree(root: Path) -> Iterator[LocalMail]:
    for directory, children, files in os.walk(root):
        skipped = {".git", "tmp"} if "cur" in children else {".git"}  # tmp holds unfinished deliveries
        children[:] = sorted(set(children) - skipped)
        parts = Path(directory).relative_to(root).parts
        if parts and parts[-1] in ("cur", "new"):
            parts = parts[:-1]
        # Maildir++ spells the folder Work/Travel as .Work.Travel
        folder = "/".join(part[1:].replace(".", "/") if part[0] == "." else part for part in parts)
        for name in sorted(files):
            if not name.startswith("._"):  # macOS keeps file attributes in these
                yield from _file(Path(directory, name), folder, f"{folder}/{name}".lstrip("/"))


def _file(path: Path, folder: str, mbox_folder: str) -> Iterator[LocalMail]:
    if not path.is_file():
        return
    suffix = path.suffix.lower()
    try:
        with path.open("rb") as file:
            start = file.read(FETCH_CAP)
        text = start.removeprefix(BOM_UTF8).lstrip(b"\r\n")
        if suffix != ".eml" and text.startswith(b"From ") and not _HEADER.match(text):
            yield from _mbox(path, folder, re.sub(r"\.mbox(/mbox)?$", "", mbox_folder))
        elif suffix == ".emlx":  # Apple Mail puts the length in front and a property list behind
            length, _, rest = text.partition(b"\n")
            yield LocalMail(str(path), folder, rest[: int(length)] if length.strip().isdigit() else text)
        elif suffix == ".eml" or _HEADER.match(text):
            yield LocalMail(str(path), folder, start)
    except OSError:
        yield LocalMail(str(path), folder, b"")


def _mbox(path: Path, folder: str, mbox_folder: str) -> Iterator[LocalMail]:
    messages = _split(path)
    first = list(islice(messages, 2))
    if len(first) == 1 and not path.name.lower().endswith("mbox"):
        yield LocalMail(str(path), folder, first[0])  # one message, saved with its envelope line
        return
    for number, raw in enumerate(chain(first, messages), 1):
        labels = _LABELS.search(HEADER_END.split(raw, maxsplit=1)[0])
        yield LocalMail(f"{path}:{number}", _takeout_folder(labels[1]) if labels else mbox_folder, raw)


def _split(path: Path) -> Iterator[bytes]:
    """Unlike the mailbox module, this holds no whole message and is not fooled by "From " in a body."""
    message: bytearray | None = None
    patches = False
    with path.open("rb") as file:
        lines = iter(lambda: file.readline(FETCH_CAP), b"")
        for line, following in pairwise(chain(lines, [b""])):
            if message is None:
                if line.removeprefix(BOM_UTF8).strip():
                    if not (_opens_message(following) or following.startswith(b">From:")):
                        return
                    message, patches = bytearray(), _GIT_DATE in line
            elif (
                line.startswith(b"From ")
                and _ENVELOPE.fullmatch(line)
                and _opens_message(following)
                and (patches or _GIT_DATE not in line)
            ):
                yield bytes(message[:FETCH_CAP])
                message.clear()
            elif len(message) < FETCH_CAP:
                message += line[1:] if line.startswith(b">From ") else line
    if message is not None:
        yield bytes(message[:FETCH_CAP])


def _opens_message(line: bytes) -> bool:
    """A header, or the escaped envelope of a message that already had one when it was delivered."""
    return bool(_HEADER.match(line) or (line.startswith(b">") and _ENVELOPE.fullmatch(line[1:])))


def _takeout_folder(header: bytes) -> str:
    """The first label that says what the message is about; Gmail's categories only if there is no other."""
    labels = next(csv.reader([" ".join(header_text(decode(header, None)).split())]), [])
    topics = [label.strip() for label in labels if label.strip().lower() not in _STATES]
    return min(topics, key=lambda label: (label.startswith("Category "), label), default="Inbox")
