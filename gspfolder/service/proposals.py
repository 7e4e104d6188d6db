"""The owner's say on proposed sections and folders, before any of them is made."""

import re

from gspfolder.errors import UsageError
from gspfolder.filing.folders import GENERAL, SECTIONS_WITH_MAIL, Folder, State
from gspfolder.store import folders
from gspfolder.store.database import Database

LONGEST_NAME = 60


def rename(db: Database, folder: Folder, name: str) -> None:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable() or re.search(r'[/.\\"%*\[\]^~]', name):
        raise UsageError(f'A name has 1 to {LONGEST_NAME} characters, and none of / . \\ " % * [ ] ^ ~')
    if name.casefold() == GENERAL.casefold():
        raise UsageError(f'"{GENERAL}" is kept for the mail of a section itself; choose another name.')
    if name.casefold() in (one.name.casefold() for one in folders.load(db).values() if one.id != folder.id):
        raise UsageError(f'There is already a folder "{name}"; choose another name, or merge the two.')
    with db:
        folders.update(db, folder.id, name=name)


def merge(db: Database, folder: Folder, into: Folder) -> None:
    """The proposed folder is not made, and its mail goes into the other folder or section."""
    if folder.id == into.id:
        raise UsageError(f"{folder.name} cannot be merged into itself.")
    if folder.is_section:
        raise UsageError(f"{folder.name} is a section, which can be renamed or rejected but not merged.")
    if into.is_section and into.section not in SECTIONS_WITH_MAIL:
        raise UsageError(f"{into.name} holds only folders; merge into one of those.")
    with db:
        if into.is_section:
            folders.update(db, folder.id, section=into.section, state=State.DISSOLVED)
        else:
            folders.merge(db, folder.id, into.id)
            folders.drop(db, folder.id)


def reject(db: Database, folder: Folder) -> None:
    """Like deleting it later. The model is not trained again, so no other folder takes its place."""
    with db:
        folders.update(db, folder.id, state=State.DELETED)
