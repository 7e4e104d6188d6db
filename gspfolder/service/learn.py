"""Train when it is due, and predict a folder for each unfiled message.

The engine is imported only when there is work for it, since that takes seconds and 200 MB.
"""

import time
from collections.abc import Collection
from dataclasses import replace
from importlib.metadata import version

from gspfolder import parameters
from gspfolder.account.context import CycleContext
from gspfolder.filing.folders import Folder, Origin, State, room
from gspfolder.filing.rules import Rules, exclusion_reason
from gspfolder.learning.types import CHUNK, Example, KnownFolder, Role
from gspfolder.mail.message import DAY
from gspfolder.store import archive, folders, lessons, messages
from gspfolder.store.database import model, set_model
from gspfolder.store.state import Growth


def learn(context: CycleContext, defer_training: bool = False) -> bool:
    """With defer_training, a training that only growth calls for is put off until the new mail is filed.

    Returns whether one was put off.
    """
    db = context.db
    _follow_setup(context)
    flood = len(archive.keys(db, only_new=True)) > CHUNK
    if (flood or context.state.needs_training or not context.state.growth) and archive.keys(db):
        _train_and_predict(context)
    else:
        _predict(context)
    growth = context.state.growth
    due = growth is not None and is_training_due(growth, _room(context), time.time())
    if due and not defer_training:
        _train_and_predict(context)
    return due and defer_training


def is_training_due(growth: Growth, room: int, now: float) -> bool:
    """A small account is cheap to train and changes with every message; a large one needs more news."""
    few = min(parameters.MIN_MESSAGES, growth.trained_on // parameters.RETRAIN_SMALL + 1)
    enough = max(few, growth.trained_on // parameters.RETRAIN_LARGE)
    overdue = growth.arrived > 0 and now - growth.trained_at >= DAY
    return (growth.ripe and room > 0) or growth.unfiled >= enough or overdue


def _follow_setup(context: CycleContext) -> None:
    """Other settings, or another release, call for a new model and new proposals."""
    db = context.db
    setup = (context.job.learning_setup, version("gspfolder"))
    if context.state.learning_setup == setup:
        return
    with db:
        if not context.state.first_sort_done:
            folders.withdraw_proposals(db)
        messages.reopen_verdicts(db)
        context.state.learning_setup = setup
        context.state.needs_training = True


def _room(context: CycleContext) -> int:
    every = folders.load(context.db).values()
    return room(every, context.job.account.max_folders, context.layout.mode, time.time())


def _trusted(stored: messages.Stored, rules: Rules) -> bool:
    return exclusion_reason(stored.example.message, stored.flags, rules) is None


def _without(example: Example, unlike: Collection[int]) -> Example:
    """A move into or out of a folder that has a purpose says nothing of what belongs together."""
    if example.folder in unlike:
        return replace(example, folder=None, label_source=None, not_folder=None, fresh=False)
    return replace(example, not_folder=None) if example.not_folder in unlike else example


def _existing(folder: Folder, memories: list[bytes]) -> KnownFolder:
    role = Role.OWN if folder.origin is Origin.OWN else Role.SORTED
    role = Role.CLOSED if folder.state is State.DELETED or folder.purpose else role
    return KnownFolder(folder.id, folder.name, role, tuple(memories), folder.section, folder.is_section)


def _train_and_predict(context: CycleContext) -> None:
    from gspfolder.learning.train import train

    db, rules, now = context.db, context.rules, time.time()
    memories, keys = folders.memories(db), archive.keys(db)
    stored = archive.load(db, keys, context.job.account.username)
    unlike = {folder.id for folder in folders.load(db).values() if folder.purpose}
    examples = (_without(one.example, unlike) for one in stored if _trusted(one, rules))
    existing = [_existing(folder, memories[folder.id]) for folder in folders.load(db).values()]
    before = model(db, "streams"), lessons.load(db)
    trained = train(examples, existing, _room(context), context.job.engine, context.progress, *before)
    with db:
        folders.describe(db, trained.folders, now)
        messages.note_trained(db, trained.founders, with_backlog=not context.state.first_sort_done)
        archive.note_learned(db, trained.founders)
        decided = [key for key in messages.at_stage(db, "undecided") if key in trained.predictions]
        messages.save_predictions(db, decided, {key: trained.predictions[key] for key in decided})
        set_model(db, "model", trained.model)
        set_model(db, "streams", trained.streams)
        context.state.growth = Growth(now, len(keys))
        context.state.needs_training = False
    context.stats.trained = True
    _predict(context)


def _predict(context: CycleContext) -> None:
    """New mail joins the streams, which can change what is predicted for its senders' waiting mail."""
    db, rules = context.db, context.rules
    new = archive.keys(db, only_new=True)
    keys = new + messages.at_stage(db, "undecided")
    if not keys:
        return
    from gspfolder.learning.predict import Predictor

    trained, streams, growth = model(db, "model"), model(db, "streams"), context.state.growth
    if not (trained and streams and growth):  # the stored model is damaged
        _train_and_predict(context)
        return
    predictor = Predictor.from_bytes(trained, streams, context.job.engine, lessons.load(db))
    arrivals = set(new)
    for start in range(0, len(keys), CHUNK):
        context.progress("Choosing folders", start, len(keys))
        chunk = list(archive.load(db, keys[start : start + CHUNK], context.job.account.username))
        observed = {one.example.key for one in chunk if _trusted(one, rules)}
        joining = arrivals & observed
        senders = {one.example.message.sender for one in chunk if one.example.key in joining}
        chunk += messages.load(db, messages.waiting_machine_mail(db, senders))
        examples = [one.example for one in chunk]
        observe, urgent = [e.key in observed for e in examples], [e.urgent for e in examples]
        found = predictor.predict([e.message for e in examples], observe, urgent)
        predictions = {one.example.key: p for one, p in zip(chunk, found, strict=True)}
        news = [predictions[key] for key in joining]
        growth = replace(
            growth,
            arrived=growth.arrived + len(news),
            unfiled=growth.unfiled + sum(p.folder is None and not p.machine for p in news),
            ripe=growth.ripe or (bool(news) and predictor.needs_a_folder),
        )
        with db:
            messages.save_predictions(db, keys[start : start + CHUNK], predictions)
            if observed:
                set_model(db, "streams", predictor.streams.to_bytes())
            context.state.growth = growth
    with db:
        archive.note_learned(db, {})
