"""The plan, and what the folders are called, as they follow from the store."""

import time
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from gspfolder.account.job import Job
from gspfolder.errors import NoSuchFolder
from gspfolder.filing import waits
from gspfolder.filing.folders import GENERAL, Folder, Mode, keyword_for
from gspfolder.filing.plan import Plan, make_plan, with_archiving
from gspfolder.filing.rules import FROM_A_PERSON, NOTICE_HOLD, SEEN, Candidate, Hold, Rules, attention
from gspfolder.learning.types import Attention
from gspfolder.store import candidates, folders, journal, mailboxes
from gspfolder.store.database import Database
from gspfolder.store.journal import Phase
from gspfolder.store.state import AccountState


def current_rules(db: Database, job: Job, mode: Mode) -> Rules:
    account = job.account
    by_folder = waits.by_folder(account.waits, folders.load(db).values(), parent_path(db, job))
    muted, kept = folders.muted(db), (account.keep, account.keep_subjects)
    return Rules(mode, account.wait, *kept, by_folder, muted.id if muted else None, account.archive_after)


def unknown_waits(db: Database, job: Job, paths: Iterable[str] = ()) -> list[str]:
    return waits.unknown_keys(job.account.waits, folders.load(db).values(), parent_path(db, job), paths)


def current_plan(db: Database, job: Job, mode: Mode) -> Plan:
    def mail(chosen: str) -> Iterator[Candidate]:
        found = candidates.load(db, job.account.username, chosen)
        return (one for one in found if one.message not in in_doubt)

    in_doubt = journal.messages_in_doubt(db, Phase.OPEN, Phase.DELETING)
    rules, now = current_rules(db, job, mode), time.time()
    plan = make_plan(mail(candidates.TO_FILE), folders.load(db), rules, now)
    if rules.archive_after is None or not (inbox := mailboxes.by_name(db).get("INBOX")):
        return plan
    read = (one for one in mail(candidates.TO_ARCHIVE) if one.mailbox == inbox.id and SEEN in one.flags)
    return with_archiving(plan, read, rules, now)


def needing_the_owner(db: Database, job: Job) -> list[tuple[Candidate, Hold]]:
    """The most pressing first: people, then by likelihood. Mail that has lain for a month comes last."""
    rules, now, found = current_rules(db, job, AccountState(db).mode), time.time(), {}
    for one in candidates.load(db, job.account.username, candidates.UNREAD):
        if why := attention(one, rules, now):
            by_person = not one.machine or one.attention is Attention.PERSON or one.replies_to_owner
            urgency = 2 + (why.need != FROM_A_PERSON) if by_person else one.likelihood or 0
            urgency *= one.attention is not Attention.TAKEN_BACK
            rank = now < one.arrived + NOTICE_HOLD, urgency, one.arrived, one.message
            found[one.message] = rank, one, why
    return [(one, why) for _, one, why in sorted(found.values(), reverse=True)]


def parent_path(db: Database, job: Job) -> str:
    renamed = folders.renamed_parent(db, job.account.parent)
    return renamed[1] if renamed else job.account.parent


def titles(db: Database, job: Job) -> dict[int | None, str]:
    """What each folder is called in a mail client, or will be."""
    parent, path, mode = job.account.parent, parent_path(db, job), AccountState(db).mode
    return {
        folder.id: (folder.keyword or keyword_for(folder, parent, ()))
        if folder.mode(mode) is Mode.KEYWORDS
        else folder.title(path)
        for folder in folders.load(db).values()
    }


def folders_named(db: Database, job: Job, written: str) -> dict[Folder, list[Folder]]:
    """The folders with this path, or else with this name or end of a path, those that exist first.

    Each comes with the folders that it stands for: a section's path includes the folders in it.
    """
    current = sorted(folders.load(db).values(), key=lambda f: (f.state.is_gone, not f.was_created))
    shown, parent, wanted = titles(db, job), parent_path(db, job), written.strip("/ ").casefold()
    whole: dict[Folder, list[Folder]] = {}
    endings: dict[Folder, list[Folder]] = {}
    for folder in current:
        own = [shown[folder.id], *([mailboxes.get(db, folder.mailbox).name] if folder.mailbox else [])]
        members = [f for f in current if f.section is folder.section] if folder.is_section else [folder]
        paths = dict.fromkeys([*own, "/".join((parent, *folder.levels))], members)
        if folder.is_section and shown[folder.id].endswith(f"/{GENERAL}"):
            paths |= {path[: -len(GENERAL) - 1]: members for path in own} | {path: [folder] for path in own}
        for path, meant in paths.items():
            if path.casefold() == wanted:
                whole[folder] = meant
            elif path.casefold().endswith(f"/{wanted}") or folder.name.casefold() == wanted:
                endings[folder] = members if folder.name.casefold() == wanted else meant
    if whole or endings:
        return whole or endings
    spellings = {name.casefold(): name for f in current for name in (shown[f.id], f.name)}
    close = get_close_matches(wanted, spellings, n=1) or [name for name in spellings if wanted in name]
    fix = f'did you mean "{spellings[close[0]]}"?' if close else "`gspfolder status` lists them."
    raise NoSuchFolder(f'There is no folder "{written}"; {fix}')
