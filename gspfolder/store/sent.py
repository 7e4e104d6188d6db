"""What the headers in Sent show: whom the owner writes to, from which addresses, and which messages."""

import hashlib
import json
from collections.abc import Iterable

from gspfolder.mail.message import Message
from gspfolder.store.database import Database


def hashed(identifier: str) -> int | None:
    """A Message-ID or a List-Id, as the store keeps it."""
    digest = hashlib.blake2b("".join(identifier.split()).lower().encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True) if identifier else None


def add_correspondents(db: Database, addresses: Iterable[str]) -> set[str]:
    """Returns those that are new."""
    query = "INSERT OR IGNORE INTO correspondents VALUES (?)"
    return {address for address in addresses if db.execute(query, (address,)).rowcount}


def add_real_senders(db: Database, messages: Iterable[Message]) -> set[str]:
    """Whoever is behind a reverse alias that the owner wrote to is a correspondent. Returns the new ones."""
    query = "SELECT 1 FROM correspondents WHERE address = ?"
    forwarded = (message for message in messages if message.reverse_alias and not message.dmarc_failed)
    written_to = [one.sender for one in forwarded if db.execute(query, (one.reverse_alias,)).fetchone()]
    return add_correspondents(db, written_to)


def note_answered(db: Database, parents: Iterable[str]) -> list[int]:
    """Marks and returns the stored messages that have these Message-IDs."""
    query = "SELECT message FROM headers WHERE message_id IN (SELECT value FROM json_each(?))"
    keys = [key for (key,) in db.execute(query, (json.dumps(list(parents)),))]
    db.executemany("UPDATE messages SET answered = 1 WHERE id = ?", zip(keys))
    return keys


def add(db: Database, own_addresses: Iterable[str], message_ids: Iterable[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO own_addresses VALUES (?)", zip(own_addresses))
    db.executemany("INSERT OR IGNORE INTO sent_ids VALUES (?)", zip(map(hashed, filter(None, message_ids))))


def own_addresses(db: Database, username: str) -> set[str]:
    return {username.lower(), *(address for (address,) in db.execute("SELECT address FROM own_addresses"))}
