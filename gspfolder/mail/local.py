"""Mail on disk: Maildir, Maildir++, mbox and trees of message files, plain or compressed."""

import bz2
import csv
import gzip
import lzma
import os
import re
import zlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from io import TextIOWrapper
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import BinaryIO, cast

from gspfolder.errors import UsageError
from gspfolder.mail.decoding import decode, header_text
from gspfolder.mail.message import FETCH_CAP


class Skipped(StrEnum):
    """Why something was passed over, in words for the user."""

    NOT_MAIL = "not mail"
    OUTLOOK = "in an Outlook or Office format; export mail as .eml or mbox"
    ARCHIVE = "packed; unpack archives first"
    UTF16 = "saved as UTF-16; save mail as UTF-8"
    UNREADABLE = "damaged or not readable"
    LINK = "a link to a folder; give its target as a path"
    DELETED = "marked as deleted"


OnSkip = Callable[[str, Skipped], None]

_HEADER = re.compile(rb"[A-Za-z][\w.-]{0,75}[ \t]*:(?!//)")
_ENVELOPE = re.compile(rb"From (?:\S*\s*|.{0,300}\d:\d\d.{0,40}\s*)")
_STANDARD_ENVELOPE = re.compile(rb"^From \S+ +\w{3} \w{3} [ \d]\d \d\d:\d\d[^\n]{0,20} \d{4}\s*$", re.M)
_GIT_DATE = b"Mon Sep 17 00:00:00 2001"  # starts a patch, which may be pasted into a message
_COMPRESSED: dict[bytes, Callable[[Path, str], object]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_SIGNATURES = {
    Skipped.OUTLOOK: (b"\xd0\xcf\x11\xe0", b"!BDN"),
    Skipped.ARCHIVE: (b"PK\3\4", b"7z\xbc\xaf", b"Rar!", b"\x28\xb5\x2f\xfd", b"Dovecot-LZ4"),
    Skipped.UTF16: (BOM_UTF16_LE, BOM_UTF16_BE),
}
# What servers, mail clients and file managers keep beside the mail.
_BOOKKEEPING = re.compile(
    r"\._.*|\.DS_Store|\.?subscriptions|\.uidvalidity|maildir(?:folder|size)|courierimap\w+"
    r"|dovecot(?:\.(?:list\.)?index.*|\.mailbox\.log|-(?:uid|keywords|acl).*)"
    r"|\.mbsyncstate|.*\.(?:msf|plist)|table_of_contents|msgFilterRules\.dat|popstate\.dat"
)
_APPLE_STORE = re.compile(r"(?:^|/)(?:[0-9A-F-]{36}/)?(?:Data/(?:\d/)*)?Messages$")
_DELETED_IN_MAILDIR = re.compile(r"[:;!]2,[A-S]*T")
# Thunderbird sets bit 8 of its status, and other programs a D.
_DELETED_IN_MBOX = re.compile(rb"^(?:X-Mozilla-Status: *[0-9a-fA-F]{3}[89a-fA-F]\b|X-Status: *[A-Z]*D)", re.M)
_LABELS = re.compile(rb"^X-Gmail-Labels:(.*(?:\n[ \t].*)*)", re.M)
# Takeout writes Gmail's own labels in the language of the account.
_STATE_LABEL = re.compile(
    "inbox|unread|opened|important|starred|archived"
    "|posteingang|ungelesen|geöffnet|wichtig|markiert|archiviert"
    "|boîte de réception|non lus?|ouverts?|importants|(?:messages )?suivis|favoris|archivés?"
    "|recibidos|no leídos?|abiertos?|importantes?|destacados?|archivados?"
    "|posta in arrivo|da leggere|non lett[oi]|apert[oi]|importanti|speciali|archiviat[oi]"
    "|postvak in|ongelezen|geopend|belangrijk|met ster|gearchiveerd"
    "|caixa de entrada|não lid[oa]s?|abert[oa]s?|com estrela|arquivad[oa]s?",
    re.I,
)
_CATEGORY_LABEL = re.compile(r"[CK]at[eé]gor(?:y|ie|[ií]a)\b")


@dataclass(frozen=True, slots=True)
class LocalMail:
    key: str  # the file's path, or path:n for the nth message of an mbox
    folder: str  # relative to the path that was read; "" at its top
    raw: bytes  # at most FETCH_CAP bytes


def read(path: Path, on_skip: OnSkip = lambda key, why: None) -> Iterator[LocalMail]:
    """Every message at or below path, in order of file name. on_skip is told what is passed over."""
    if not os.access(path, os.R_OK):
        raise UsageError(f"Cannot read {path}: it is missing or not readable. Check the path.")
    if path.is_dir():
        return _tree(path, on_skip)
    skipped: dict[str, Skipped] = {}
    if not any(_file(path, "", "", skipped.__setitem__)) and (why := skipped.get(str(path))):
        raise UsageError(f"{path} is {why}. Give a Maildir, an mbox or message files.")
    return _file(path, "", "", on_skip)


def _tree(root: Path, on_skip: OnSkip) -> Iterator[LocalMail]:
    for top, children, files in os.walk(root, onerror=lambda e: on_skip(e.filename, Skipped.UNREADABLE)):
        directory = Path(top)
        ignored = {".git", "tmp"} if "cur" in children else {".git"}  # tmp holds unfinished deliveries
        if "Messages" in children and ".mbox" in top:  # Apple Mail keeps these apart from their messages
            ignored.add("Attachments")
        children[:] = sorted(set(children) - ignored)
        for child in children:
            if (directory / child).is_symlink():
                on_skip(str(directory / child), Skipped.LINK)
        folder = _folder(directory.relative_to(root).parts)
        for name in sorted(files):
            if directory.name == "cur" and _DELETED_IN_MAILDIR.search(name):
                on_skip(str(directory / name), Skipped.DELETED)
            elif _BOOKKEEPING.fullmatch(name):
                continue
            elif name.endswith(".emlx"):
                yield from _file(directory / name, _APPLE_STORE.sub("", folder), "", on_skip)
            else:
                mbox = re.sub(r"(?:[./]mbox)?(?:\.gz|\.bz2|\.xz)?$", "", f"{folder}/{name}")
                yield from _file(directory / name, folder, mbox.lstrip("/"), on_skip)


def _folder(directories: tuple[str, ...]) -> str:
    """The folder's name as a mail client shows it."""
    if directories[-1:] in (("cur",), ("new",)):
        directories = tuple(re.sub(r"&([A-Za-z0-9+,]*)-", _from_utf7, name) for name in directories[:-1])
    # Maildir++ spells Work/Travel as .Work.Travel, Apple Mail as Work.mbox/, Thunderbird as Work.sbd/.
    names = (re.sub(r"(?<=.)\.(?:mbox|sbd)$", "", name) for name in directories)
    return "/".join(name[1:].replace(".", "/") if name[0] == "." else name for name in names)


def _from_utf7(run: re.Match[str]) -> str:
    """IMAP's variant of UTF-7, in which servers name Maildir folders."""
    with suppress(UnicodeError):
        return f"+{run[1].replace(',', '/')}-".encode().decode("utf-7") if run[1] else "&"
    return run[0]


def _file(path: Path, folder: str, mbox_folder: str, on_skip: OnSkip) -> Iterator[LocalMail]:
    key, suffix = str(path), path.suffix.lower()
    try:
        if not path.is_file():
            return on_skip(key, Skipped.UNREADABLE)
        with _open(path) as file:
            start = file.read(FETCH_CAP)
            text = start.removeprefix(BOM_UTF8).lstrip(b"\r\n")
            if why := next((why for why, magic in _SIGNATURES.items() if start.startswith(magic)), None):
                on_skip(key, why)
            elif start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:257]:
                on_skip(key, Skipped.ARCHIVE)
            elif suffix == ".emlx":  # Apple Mail puts the length in front and a property list behind
                length, _, rest = text.partition(b"\n")
                yield LocalMail(key, folder, rest[: int(length)] if length.strip().isdigit() else start)
            elif _is_mbox(text.replace(b"\r\n", b"\n").replace(b"\r", b"\n"), suffix):
                file.seek(0)
                yield from _mbox(path, _split(_lines(file)), folder, mbox_folder, on_skip)
            elif suffix == ".eml" or _HEADER.match(text):
                yield LocalMail(key, folder, start)
            elif text:
                on_skip(key, Skipped.NOT_MAIL)
    except (OSError, EOFError, zlib.error, lzma.LZMAError):
        on_skip(key, Skipped.UNREADABLE)


def _open(path: Path) -> BinaryIO:
    """By content, since Dovecot compresses messages without renaming them."""
    with path.open("rb") as file:
        magic = file.read(6)
    openers = (opener for start, opener in _COMPRESSED.items() if magic.startswith(start))
    return cast(BinaryIO, next(openers, open)(path, "rb"))


def _is_mbox(start: bytes, suffix: str) -> bool:
    """Also if its first message is damaged, or has lost its envelope line."""
    line, _, rest = start.partition(b"\n")
    if _HEADER.match(line) and suffix != ".mbox":
        return False
    if line.startswith(b"From ") and _opens_message(rest.partition(b"\n")[0]):
        return True
    return suffix != ".eml" and bool(_STANDARD_ENVELOPE.search(start))


def _mbox(
    path: Path, messages: Iterator[bytes], folder: str, mbox_folder: str, on_skip: OnSkip
) -> Iterator[LocalMail]:
    first = list(islice(messages, 2))
    if len(first) == 1 and "mbox" not in path.name.lower():
        yield LocalMail(str(path), folder, first[0])  # one message, saved with its envelope line
        return
    for number, raw in enumerate(chain(first, messages), 1):
        key, head = f"{path}:{number}", raw.partition(b"\n\n")[0]
        if _DELETED_IN_MBOX.search(head):
            on_skip(key, Skipped.DELETED)
        elif not any(map(_HEADER.match, head.split(b"\n"))):
            on_skip(key, Skipped.UNREADABLE)
        else:
            labels = _LABELS.search(head)
            yield LocalMail(key, _takeout_folder(labels[1]) if labels else mbox_folder, raw)


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """Ending in LF, whether the file has LF, CR LF or CR. Latin-1 carries every other byte through."""
    with TextIOWrapper(file, "latin-1") as text:
        while line := text.readline(FETCH_CAP):
            yield line.encode("latin-1")


def _split(lines: Iterator[bytes]) -> Iterator[bytes]:
    """Unlike the mailbox module, this holds no whole message and is not fooled by "From " in a body."""
    first = next((line for raw in lines if (line := raw.removeprefix(BOM_UTF8)).strip()), b"")
    message = bytearray(b"" if first.startswith(b"From ") else first)
    patches = _GIT_DATE in first
    for line, following in pairwise(chain(lines, [b""])):
        envelope = _ENVELOPE.fullmatch if line[:5] == b"From " and _opens_message(following) else None
        if (envelope or _STANDARD_ENVELOPE.match)(line) and (patches or _GIT_DATE not in line):
            yield bytes(message[:FETCH_CAP])
            message.clear()
        elif len(message) < FETCH_CAP:
            # Some programs escape the From header along with the lines that could pass for an envelope.
            escaped = line[:6] == b">From " or (line[:6] == b">From:" and b"\n\n" not in message)
            message += line[1:] if escaped else line
    yield bytes(message[:FETCH_CAP])


def _opens_message(line: bytes) -> bool:
    """A header, or the escaped envelope of a message that already had one when it was delivered."""
    escaped = line.startswith(b">From:") or (line.startswith(b">") and _ENVELOPE.fullmatch(line[1:]))
    return bool(escaped or _HEADER.match(line))


def _takeout_folder(header: bytes) -> str:
    """The first label that says what the message is about; Gmail's categories only if there is no other."""
    labels = next(csv.reader([" ".join(header_text(decode(header, None)).split())]), [])
    topics = [label for label in map(str.strip, labels) if not _STATE_LABEL.fullmatch(label)]
    return min(topics, key=lambda label: (bool(_CATEGORY_LABEL.match(label)), label), default="Inbox")
