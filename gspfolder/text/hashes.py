"""Hashes, so that no word of a deleted message stays behind, and samples that are drawn by them."""

from collections.abc import Iterable
from hashlib import blake2b

from gspfolder.mail.message import Message
from gspfolder.text.prefixes import strip_prefixes

MIN_CHARS = 12


def hash64(text: str) -> int:
    """64 bits that are the same in every process."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())


def content_hash(message: Message) -> int:
    """Equal for copies of one message, even if an export gave each its own Message-ID."""
    return hash64(f"{message.sender}\n{message.date}\n{message.subject}\n{message.text}\n{message.quoted}")


def is_instructive(message: Message) -> bool:
    """False for auto-replies, bounces and mail that says next to nothing."""
    if message.automatic:
        return False
    size = len(message.text) + len(message.quoted) + sum(map(len, message.attachments))
    return size >= MIN_CHARS or size + len(strip_prefixes(message.subject)[0].encode()) >= MIN_CHARS


def sample(messages: Iterable[Message], limit: int) -> list[Message]:
    """At most limit instructive messages, each once. The choice ignores the order they came in."""
    distinct = {content_hash(message): message for message in messages if is_instructive(message)}
    return [distinct[key] for key in sorted(distinct)[:limit]]
