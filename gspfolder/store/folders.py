"""The folders, and the memories that keep each one's sort of mail known after that mail is gone."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from gspfolder.filing.folders import MUTED, Folder, Origin, Purpose, State
from gspfolder.learning.types import KnownFolder, LabelSource
from gspfolder.sections import Section
from gspfolder.store import mailboxes
from gspfolder.store.database import Database, intact, typed, update_row
from gspfolder.store.mailboxes import Mailbox
from gspfolder.store.state import AccountState

_TYPES = {"state": State, "origin": Origin, "purpose": Purpose, "section": Section}
update = partial(update_row, "folders")


def load(db: Database) -> dict[int, Folder]:
    """A folder that has no mailbox yet is closed while its section is."""
    query = "SELECT f.*, b.path FROM folders f LEFT JOIN mailboxes b ON b.id = f.mailbox ORDER BY f.id"
    types = _TYPES | {"patterns": lambda text: tuple(json.loads(text))}
    found = [Folder(**typed(row, types)) for row in db.execute(query)]
    by_section = {folder.section: folder for folder in found if folder.is_section}
    return {folder.id: _within(folder, by_section.get(folder.section)) for folder in found}


def _within(folder: Folder, section: Folder | None) -> Folder:
    if section is None:
        return folder
    folder = replace(folder, section_name=section.name)
    if folder.mailbox or folder.is_section or folder.state not in (State.PROPOSED, State.ACTIVE):
        return folder
    closed = section.state in (State.DELETED, State.UNDONE)
    return replace(folder, state=section.state if closed else folder.state, outside=section.outside)


def sections(db: Database) -> dict[Section, Folder]:
    return {f.section: f for f in load(db).values() if f.is_section and f.section}


def sizes(db: Database) -> Counter[int]:
    query = "SELECT folder, count(*) FROM messages WHERE folder IS NOT NULL GROUP BY folder"
    return Counter(dict(db.execute(query)))


def propose_sections(db: Database, now: float) -> None:
    query = "INSERT INTO folders (name, section, is_section, state, origin, used) VALUES (?1, ?1, 1, ?, ?, ?)"
    known = sections(db)
    for section in (section for section in Section if section not in known):
        db.execute(query, (section, State.PROPOSED, Origin.MADE, now))


def promote(db: Database, folder: Folder, section: Folder) -> None:
    """The folder becomes that section. Through its memory it goes on taking the mail that it took before."""
    for column in ("folder", "not_folder", "prediction", "nearest", "requested"):
        db.execute(f"UPDATE messages SET {column} = ? WHERE {column} = ?", (folder.id, section.id))
    db.execute("UPDATE journal SET folder = ? WHERE folder = ?", (folder.id, section.id))
    drop(db, section.id)
    query = """UPDATE folders SET is_section = 1, section = ?, name = ?, keyword = coalesce(keyword, ?),
                                  used = coalesce(used, ?) WHERE id = ?"""
    db.execute(query, (section.section, section.name, section.keyword, section.used, folder.id))


def with_mailboxes(db: Database) -> list[tuple[Folder, Mailbox]]:
    """The folders that have a mailbox and are not known to be deleted."""
    live = (folder for folder in load(db).values() if not folder.state.is_gone)
    return [(folder, mailboxes.get(db, folder.mailbox)) for folder in live if folder.mailbox]


def renamed_parent(db: Database, parent: str) -> tuple[str, ...]:
    """The parent's name and path, if the owner has renamed it and the config still has the old name."""
    renamed = AccountState(db).parent
    return renamed[1:] if renamed[:1] == (parent,) else ()


def memories(db: Database) -> dict[int, list[bytes]]:
    """A damaged one is left out, and the next training makes it again from the folder's mail."""
    found = defaultdict(list)
    query = "SELECT folder, data, checksum FROM memories ORDER BY source IS NULL, rowid"
    for folder, data, checksum in db.execute(query):
        if intact(data, checksum):
            found[folder].append(data)
    return found


def describe(db: Database, described: Iterable[KnownFolder], now: float) -> None:
    """Keep what a training found. Folders it has not seen before are proposed."""
    query = f"""INSERT INTO folders (id, name, section, is_section, patterns, used, state, origin)
                VALUES (?, ?, ?, ?, ?5, ?, '{State.PROPOSED}', '{Origin.MADE}')
                ON CONFLICT (id) DO UPDATE SET patterns = ?5"""
    for one in described:
        db.execute(query, (one.id, one.name, one.section, one.is_section, json.dumps(one.patterns), now))
        db.execute("REPLACE INTO memories VALUES (?1, ?1, ?2, crc32(?2))", (one.id, one.memories[0]))


def adopt(db: Database, name: str, origin: Origin, is_request: bool = False) -> int:
    """Add a folder that was found on the server, for the caller to bind."""
    muted = is_request and name.casefold() == MUTED.casefold()
    purpose = Purpose.MUTED if muted else Purpose.NOTHING if is_request else None
    AccountState(db).needs_training |= not is_request
    query = "INSERT INTO folders (name, state, origin, purpose, asks) VALUES (?, ?, ?, ?, ?)"
    added = db.execute(query, (name, State.ACTIVE, origin, purpose, is_request and not muted))
    return added.lastrowid or 0


def muted(db: Database) -> Folder | None:
    return next((folder for folder in reversed(load(db).values()) if folder.purpose is Purpose.MUTED), None)


def propose_muted(db: Database) -> Folder | None:
    """Muted, if it is still to be made. Not once the owner has deleted it, or has a folder of that name."""
    query = """INSERT INTO folders (name, state, origin, purpose) SELECT ?1, ?2, ?3, ?4
               WHERE NOT EXISTS (SELECT 1 FROM folders WHERE purpose = ?4 OR name LIKE ?1)"""
    db.execute(query, (MUTED, State.PROPOSED, Origin.MADE, Purpose.MUTED))
    return folder if (folder := muted(db)) and folder.state is State.PROPOSED else None


def bind(db: Database, folder: int, mailbox: int | None = None, keyword: str | None = None) -> None:
    """The folder now exists on the server."""
    db.execute("UPDATE folders SET mailbox = NULL WHERE mailbox = ? AND id != ?", (mailbox, folder))
    query = """UPDATE folders SET mailbox = coalesce(?, mailbox), keyword = coalesce(?, keyword),
                                  was_created = 1, state = iif(state = ?, state, ?) WHERE id = ?"""
    db.execute(query, (mailbox, keyword, State.UNDONE, State.ACTIVE, folder))


def unbind(db: Database, folder: int | None) -> None:
    """Its mailbox is gone, but not at the owner's wish, so it is made again when it is needed."""
    if folder and (mailbox := load(db)[folder].mailbox):
        mailboxes.forget_uids(db, mailbox, None)
    query = "UPDATE folders SET mailbox = NULL, outside = 0, state = iif(state = ?, ?, state) WHERE id = ?"
    db.execute(query, (State.ACTIVE, State.PROPOSED, folder))


def set_mailbox(db: Database, folder: int, mailbox: int | None) -> None:
    db.execute("UPDATE folders SET mailbox = NULL WHERE mailbox = ?", (mailbox,))
    db.execute("UPDATE folders SET mailbox = ? WHERE id = ?", (mailbox, folder))


def note_used(db: Database, folder: int | None, now: float) -> None:
    """It has taken mail. It counts as used when its newest message arrived, so a silent sender's is dormant.

    During a first sort it counts as used now, or max_folders would not limit the folders for old mail.
    """
    query = """UPDATE folders SET used = min(?2, coalesce(iif(?3, (
                   SELECT max(arrived) FROM messages m CROSS JOIN copies p INDEXED BY copies_by_message
                   ON p.message = m.id WHERE folder = ?1), NULL), ?2)) WHERE id = ?1"""
    db.execute(query, (folder, now, AccountState(db).first_sort_done))


def reopen_undone(db: Database) -> None:
    query = """UPDATE messages SET backlog = 0
               WHERE undone OR prediction IN (SELECT id FROM folders WHERE state = ?)"""
    db.execute(query, (State.UNDONE,))
    db.execute("UPDATE folders SET asks = 1 WHERE state = ? AND purpose != 'muted'", (State.UNDONE,))
    query = "UPDATE folders SET state = iif(mailbox IS NULL AND keyword IS NULL, ?, ?) WHERE state = ?"
    db.execute(query, (State.PROPOSED, State.ACTIVE, State.UNDONE))
    db.execute("UPDATE messages SET stage = 'undecided' WHERE undone AND stage = 'decided'")
    db.execute("UPDATE messages SET undone = 0 WHERE undone")


def merge(db: Database, emptied: int, into: int) -> None:
    """The emptied folder hands over its sort of mail. It stays as a folder that the owner may fill again."""
    query = "UPDATE messages SET not_folder = NULL, label_source = ? WHERE not_folder = ? AND folder = ?"
    db.execute(query, (LabelSource.PLACED, emptied, into))
    for column in ("founder_of", "prediction"):
        db.execute(f"UPDATE messages SET {column} = ? WHERE {column} = ?", (into, emptied))
    db.execute("UPDATE archive SET founder_of = ? WHERE founder_of = ?", (into, emptied))
    db.execute("UPDATE memories SET folder = ?, source = NULL WHERE folder = ?", (into, emptied))
    db.execute("UPDATE folders SET used = NULL, patterns = '[]' WHERE id = ?", (emptied,))
    AccountState(db).needs_training = True


def drop(db: Database, folder: int) -> None:
    """Forget a folder altogether: a proposal that is outdated, or one that use_folders no longer names."""
    db.execute("UPDATE messages SET label_source = NULL WHERE folder = ?", (folder,))
    for column in ("folder", "not_folder", "founder_of", "prediction", "nearest", "requested"):
        db.execute(f"UPDATE messages SET {column} = NULL WHERE {column} = ?", (folder,))
    db.execute("UPDATE archive SET founder_of = NULL WHERE founder_of = ?", (folder,))
    db.execute("UPDATE journal SET folder = NULL WHERE folder = ?", (folder,))
    db.execute("DELETE FROM memories WHERE folder = ?", (folder,))
    db.execute("DELETE FROM folders WHERE id = ?", (folder,))
    AccountState(db).needs_training = True


def forget_words_of_empty_folders(db: Database) -> None:
    """Patterns are words of mail, and so is the name of a folder that is not on the server."""
    query = """SELECT id, mailbox IS NULL AND keyword IS NULL AND state NOT IN (?, ?) AND NOT is_section
               FROM folders f
               WHERE (patterns != '[]' OR mailbox IS NULL) AND purpose IS NOT 'muted'
                 AND NOT EXISTS (SELECT 1 FROM messages WHERE folder = f.id)
                 AND id NOT IN (SELECT founder_of FROM messages WHERE founder_of NOT NULL)
                 AND id NOT IN (SELECT founder_of FROM archive WHERE founder_of NOT NULL)
                 AND id NOT IN (SELECT prediction FROM messages WHERE prediction NOT NULL)"""
    for folder, only_here in db.execute(query, (State.DELETED, State.DISSOLVED)).fetchall():
        db.execute("UPDATE folders SET patterns = '[]' WHERE id = ?", (folder,))
        if only_here:
            drop(db, folder)


def withdraw_proposals(db: Database) -> None:
    """Those that never reached the server. Their mail may give rise to a folder again."""
    query = "SELECT id FROM folders WHERE state = ? AND NOT was_created AND NOT is_section"
    for (folder,) in db.execute(query, (State.PROPOSED,)).fetchall():
        db.execute("UPDATE messages SET fresh = NOT backlog WHERE ? IN (founder_of, prediction)", (folder,))
        drop(db, folder)
