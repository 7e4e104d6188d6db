"""The mail that is bound for a folder, needs the owner or was just filed by Sieve, for the hold rules."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from functools import cache
from sqlite3 import Row
from typing import Any

from gspfolder.filing.rules import DIGEST_SENDER, Candidate
from gspfolder.learning.types import NO_FOLDER, Attention
from gspfolder.store import sent
from gspfolder.store.database import Database, typed
from gspfolder.store.messages import MOVABLE, unpacked

_MANY_POSTS, _MANY_POSTERS = 8, 3  # from which it is sure that a list puts each reader into To
_POSTS = """SELECT sender, recipients, delivered_to FROM headers
            WHERE list = ? AND recipients != '' ORDER BY message DESC LIMIT 50"""

_flag_set = cache(lambda flags: frozenset(flags.split()))  # a backlog has many messages and few flag sets
_TYPES: dict[str, Any] = {"attention": Attention, "flags": _flag_set}
_CHOSEN = f"""
    SELECT id FROM messages INDEXED BY messages_with_prediction
    WHERE prediction IS NOT NULL AND {MOVABLE} AND NOT backlog
    UNION ALL SELECT id FROM messages INDEXED BY messages_needing
    WHERE attention IS NOT NULL AND prediction IS NULL AND {MOVABLE} AND NOT backlog
    UNION ALL SELECT id FROM messages WHERE sieved AND stage = 'decided'"""
_QUERY = f"""
    SELECT p.id AS copy_id, m.id AS message, mailbox, coalesce(folder, prediction, {NO_FOLDER}) AS folder,
           confidence, data, arrived, flags, read_at, attention, machine, own_list, sieved, list,
           recipients, delivered_to, parent IN sent_ids AS replies_to_owner
    FROM ({_CHOSEN}) c CROSS JOIN messages m ON m.id = c.id
    CROSS JOIN copies p INDEXED BY copies_by_message ON p.message = m.id
    CROSS JOIN mailboxes b ON b.id = p.mailbox CROSS JOIN headers h ON h.message = m.id
    CROSS JOIN texts t ON t.message = m.id
    WHERE NOT dirty AND watched != sieved AND present AND uid IS NOT NULL AND sender != '{DIGEST_SENDER}'
    ORDER BY p.id"""


def load(db: Database, username: str) -> Iterator[Candidate]:
    """A message whose stored text is damaged is left out. The next training has it fetched again."""
    own = sent.own_addresses(db, username)
    recent_posts = cache(lambda list_: db.execute(_POSTS, (list_,)).fetchall())
    for row in db.execute(_QUERY):
        if mail := unpacked(db, row["data"], row["arrived"]):
            values = {name: it for name, it in typed(row, _TYPES).items() if name in Candidate.__slots__}
            is_post = not row["machine"] and (row["list"] or row["own_list"]) and mail.sender not in own
            values["addressed_to_owner"] = is_post and _is_aimed(row, recent_posts(row["list"]), own)
            values["replies_to_owner"] = row["replies_to_owner"] and mail.sender not in own
            yield Candidate(mail=replace(mail, text="", quoted=""), **values)


def _is_aimed(post: Row, recent: Sequence[Row], own: Set[str]) -> bool:
    """Whether the author addressed the owner, as against a list that puts each reader into To."""

    def is_owner(address: str, row: Row) -> bool:
        return address in own or address == row["delivered_to"]

    recipients = post["recipients"].split()
    if not any(is_owner(address, post) for address in recipients):
        return False
    if not all(is_owner(row["recipients"].partition(" ")[0], row) for row in recent):
        return True
    names_each_reader = len(recent) >= _MANY_POSTS and len({row["sender"] for row in recent}) >= _MANY_POSTERS
    return len(recipients) > 1 and not names_each_reader
