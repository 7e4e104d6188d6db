"""The mail that may be moved, or may need the owner, as the hold rules see it."""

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
_FILED = "folder IS NOT NULL AND NOT sieved"
# Each of these selects messages, and the folder that each is bound for.
TO_FILE = f"""
    SELECT id, prediction AS target FROM messages INDEXED BY messages_with_prediction
    WHERE prediction IS NOT NULL AND requested IS NULL AND {MOVABLE} AND NOT backlog
    UNION ALL SELECT id, requested FROM messages INDEXED BY messages_requested
    WHERE requested IS NOT NULL AND NOT pinned AND NOT undone AND NOT sieved
    UNION ALL SELECT id, NULL FROM messages INDEXED BY messages_needing
    WHERE attention IS NOT NULL AND prediction IS NULL AND requested IS NULL AND {MOVABLE} AND NOT backlog
    UNION ALL SELECT id, folder FROM messages WHERE sieved AND stage = 'decided'"""
_IN_INBOX = "SELECT message FROM copies JOIN mailboxes b ON b.id = mailbox WHERE present = 1 AND watched"
UNREAD = rf"""SELECT id, coalesce(folder, prediction) AS target FROM messages
              WHERE coalesce(need, attention) IS NOT NULL
                AND id IN ({_IN_INBOX} AND NOT instr(flags, '\seen'))"""
TO_ARCHIVE = rf"""SELECT id, NULL AS target FROM messages INDEXED BY messages_unfiled
                  WHERE folder IS NULL AND stage != 'gone' AND {MOVABLE} AND stage = 'decided'
                    AND requested IS NULL AND (prediction IS NULL OR backlog
                        OR prediction IN (SELECT id FROM folders WHERE state = 'deleted'))"""
_QUERY = f"""
    SELECT p.id AS copy_id, m.id AS message, mailbox, coalesce(target, {NO_FOLDER}) AS folder, data, arrived,
           coalesce(confidence, 1) AS confidence, flags, read_at, attention, machine, own_list, sieved, list,
           recipients, delivered_to, parent IN sent_ids AS replies_to_owner, answered, need AS likelihood,
           requested IS NOT NULL AS requested, {_FILED} AS filed, iif(prediction, reason, '') AS doubt
    FROM ({{}}) c CROSS JOIN messages m ON m.id = c.id
    CROSS JOIN copies p INDEXED BY copies_by_message ON p.message = m.id
    CROSS JOIN mailboxes b ON b.id = p.mailbox CROSS JOIN headers h ON h.message = m.id
    CROSS JOIN texts t ON t.message = m.id
    WHERE NOT dirty AND present AND uid IS NOT NULL AND (sender != '{DIGEST_SENDER}' OR requested)
      AND (watched != sieved OR requested AND mailbox = (SELECT mailbox FROM folders WHERE id = m.folder))
    ORDER BY watched DESC, p.id"""


def load(db: Database, username: str, chosen: str) -> Iterator[Candidate]:
    """A message whose stored text is damaged is left out. The next training has it fetched again."""
    own, found_in = sent.own_addresses(db, username), dict[int, int]()
    recent_posts = cache(lambda list_: db.execute(_POSTS, (list_,)).fetchall())
    for row in db.execute(_QUERY.format(chosen)):
        # A labelled message shows in the inbox and under its label, and is written to only once.
        if row["filed"] and found_in.setdefault(row["message"], row["mailbox"]) != row["mailbox"]:
            continue
        if mail := unpacked(db, row["data"], row["arrived"]):
            values = {name: it for name, it in typed(row, _TYPES).items() if name in Candidate.__slots__}
            is_post = not row["machine"] and (row["list"] or row["own_list"]) and mail.sender not in own
            values["addressed_to_owner"] = is_post and _is_aimed(row, recent_posts(row["list"]), own)
            values["replies_to_owner"] = row["replies_to_owner"] and mail.sender not in own
            values["personal"] = not (row["machine"] or is_post or mail.automatic or mail.sender in own)
            yield Candidate(mail=replace(mail, text="", quoted="", ending="", unsubscribe=""), **values)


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
