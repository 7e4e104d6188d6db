"""The second step of a cycle: train when it is due, and give each unfiled message a verdict.

The engine is imported only when there is work for it, since that takes seconds and 200 MB.
"""

import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from importlib.metadata import version

from gspfolder.filing.folders import Folder, Origin, State, room
from gspfolder.filing.retraining import Growth, outgrown
from gspfolder.filing.rules import distrust
from gspfolder.learning.lessons import CHUNK, Example, Known, Role
from gspfolder.service.work import Work
from gspfolder.store import folders, messages
from gspfolder.store.database import Fact, fact, model, set_fact, set_model


def learn(work: Work, hurry: bool = False) -> bool:
    """In a hurry, a training that only growth calls for is put off until the new mail is filed.

    Returns whether one was put off.
    """
    db = work.db
    _follow_setup(work)
    flood = len(messages.at_stage(db, "new")) > CHUNK
    if (flood or fact(db, Fact.STALE) or not fact(db, Fact.GROWTH)) and messages.with_text(db):
        _train(work)
    _decide(work)
    due = bool(fact(db, Fact.GROWTH)) and outgrown(Growth(**fact(db, Fact.GROWTH)), _room(work), time.time())
    if due and not hurry:
        _train(work)
        _decide(work)
    return due and hurry


def _follow_setup(work: Work) -> None:
    """Other settings, or another release, call for a new model and new proposals."""
    db = work.db
    setup = [work.job.learning_setup, version("gspfolder")]
    if fact(db, Fact.LEARNING_SETUP) == setup:
        return
    with db:
        if not fact(db, Fact.BACKLOG_SORTED):
            folders.withdraw_proposals(db)
        set_fact(db, Fact.LEARNING_SETUP, setup)
        set_fact(db, Fact.STALE, True)


def _room(work: Work) -> int:
    return room(folders.load(work.db).values(), work.job.account.max_folders, work.layout.mode, time.time())


def _trusted(work: Work, stored: messages.Stored) -> bool:
    return distrust(stored.example.message, stored.flags, work.job.account.keep) is None


def _known(folder: Folder, profiles: list[bytes]) -> Known:
    if folder.origin is Origin.OWN and folder.state is not State.DELETED:
        return Known(folder.id, tuple((folder.path or folder.name).split("/")), Role.OWN, tuple(profiles))
    role = Role.CLOSED if folder.state is State.DELETED else Role.SORTED
    return Known(folder.id, (folder.name,), role, tuple(profiles))


def _train(work: Work) -> None:
    from gspfolder.learning import engine

    db, now = work.db, time.time()
    current, profiles, keys = folders.load(db), folders.profiles(db), messages.with_text(db)
    examples: Iterator[Example] = (one.example for one in messages.load(db, keys) if _trusted(work, one))
    known = [_known(folder, profiles[folder.id]) for folder in current.values()]
    learned = engine.learn(examples, known, _room(work), work.job.engine, work.progress)
    with db:
        folders.describe(db, learned.folders, now)
        messages.note_trained(db, learned.seeds)
        decided = [key for key in messages.at_stage(db, "undecided") if key in learned.verdicts]
        messages.save_verdicts(db, decided, {key: learned.verdicts[key] for key in decided})
        set_model(db, "model", learned.model)
        set_model(db, "groups", learned.groups)
        set_fact(db, Fact.GROWTH, asdict(Growth(now, len(keys))))
        set_fact(db, Fact.STALE, False)
    work.tally.trained = True


def _decide(work: Work) -> None:
    db = work.db
    new = messages.at_stage(db, "new")
    keys = new + messages.at_stage(db, "undecided")
    if not keys:
        return
    from gspfolder.learning.engine import Sorter

    sorter = Sorter(model(db, "model") or b"", work.job.engine)
    growth, groups, arrivals = Growth(**fact(db, Fact.GROWTH)), model(db, "groups") or b"", set(new)
    for start in range(0, len(keys), CHUNK):
        work.progress("Choosing folders", start, len(keys))
        chunk = list(messages.load(db, keys[start : start + CHUNK]))
        unfiled = {one.example.key: one.example.message for one in chunk if one.movable}
        verdicts = dict(zip(unfiled, sorter.decide(list(unfiled.values())), strict=True))
        news = [one.example for one in chunk if one.example.key in arrivals and _trusted(work, one)]
        with db:
            messages.save_verdicts(db, keys[start : start + CHUNK], verdicts)
            if news:
                groups, ripe = sorter.observe(groups, [example.message for example in news])
                left = sum(e.key not in verdicts or verdicts[e.key].folder is None for e in news)
                growth = replace(
                    growth,
                    arrived=growth.arrived + len(news),
                    unfiled=growth.unfiled + left,
                    ripe=growth.ripe or ripe,
                )
                set_model(db, "groups", groups)
                set_fact(db, Fact.GROWTH, asdict(growth))
