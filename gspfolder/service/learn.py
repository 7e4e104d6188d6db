"""Train when it is due, and predict a folder for each unfiled message.

The engine is imported only when there is work for it, since that takes seconds and 200 MB.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import TYPE_CHECKING

from gspfolder.account.context import CycleContext
from gspfolder.filing.folders import Folder, Origin, State, room
from gspfolder.filing.retraining import Growth, is_training_due
from gspfolder.filing.rules import Rules, exclusion_reason
from gspfolder.learning.types import CHUNK, ExistingFolder, Role
from gspfolder.store import archive, folders, messages, sent
from gspfolder.store.database import Database, model, set_model

if TYPE_CHECKING:
    from gspfolder.learning.predict import Predictor


def learn(context: CycleContext, defer_training: bool = False) -> bool:
    """With defer_training, a training that only growth calls for is put off until the new mail is filed.

    Returns whether one was put off.
    """
    db = context.db
    _follow_setup(context)
    flood = len(_new(db)) > CHUNK
    if (flood or context.state.needs_training or not context.state.growth) and _with_text(db):
        _train_and_predict(context)
    else:
        _predict(context)
    growth = context.state.growth
    due = growth is not None and is_training_due(growth, _room(context), time.time())
    if due and not defer_training:
        _train_and_predict(context)
    return due and defer_training


def _follow_setup(context: CycleContext) -> None:
    """Other settings, or another release, call for a new model and new proposals."""
    db = context.db
    setup = (context.job.learning_setup, version("gspfolder"))
    if context.state.learning_setup == setup:
        return
    with db:
        if not context.state.first_sort_done:
            folders.withdraw_proposals(db)
        context.state.learning_setup = setup
        context.state.needs_training = True


def _room(context: CycleContext) -> int:
    return room(
        folders.load(context.db).values(), context.job.account.max_folders, context.layout.mode, time.time()
    )


def _trusted(stored: messages.Stored, rules: Rules) -> bool:
    return exclusion_reason(stored.example.message, stored.flags, rules) is None


def _existing(folder: Folder, memories: list[bytes]) -> ExistingFolder:
    role = (
        Role.CLOSED
        if folder.state is State.DELETED
        else Role.OWN
        if folder.origin is Origin.OWN
        else Role.SORTED
    )
    return ExistingFolder(folder.id, folder.name, role, tuple(memories), folder.section, folder.is_section)


def _train_and_predict(context: CycleContext) -> None:
    from gspfolder.learning.train import train

    db, rules, now = context.db, context.rules, time.time()
    memories, keys = folders.memories(db), _with_text(db)
    examples = (one.example for one in _load(context, keys) if _trusted(one, rules))
    existing = [_existing(folder, memories[folder.id]) for folder in folders.load(db).values()]
    streams = model(db, "streams")
    trained = train(examples, existing, _room(context), context.job.engine, context.progress, streams)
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
    new = _new(db)
    keys = new + messages.at_stage(db, "undecided")
    if not keys:
        return
    predictor, growth = _predictor(context), context.state.growth
    if predictor is None or growth is None:  # the stored model is damaged
        _train_and_predict(context)
        return
    arrivals = set(new)
    for start in range(0, len(keys), CHUNK):
        context.progress("Choosing folders", start, len(keys))
        chunk = list(_load(context, keys[start : start + CHUNK]))
        observed = {one.example.key for one in chunk if _trusted(one, rules)}
        joining = arrivals & observed
        senders = {one.example.message.sender for one in chunk if one.example.key in joining}
        chunk += messages.load(db, messages.waiting_machine_mail(db, senders))
        found = predictor.predict(
            [one.example.message for one in chunk], [one.example.key in observed for one in chunk]
        )
        predictions = {one.example.key: p for one, p in zip(chunk, found, strict=True)}
        news = [predictions[key] for key in joining]
        growth = replace(
            growth,
            arrived=growth.arrived + len(news),
            unfiled=growth.unfiled + sum(p.folder is None and not p.machine for p in news),
            ripe=growth.ripe or (bool(news) and predictor.needs_a_folder),
        )
        with db:
            movable = {one.example.key: predictions[one.example.key] for one in chunk if one.movable}
            messages.save_predictions(db, keys[start : start + CHUNK], movable)
            if observed:
                set_model(db, "streams", predictor.streams.to_bytes())
            context.state.growth = growth
    with db:
        archive.note_learned(db, {})


def _predictor(context: CycleContext) -> "Predictor | None":
    from gspfolder.learning.predict import Predictor

    trained, streams = model(context.db, "model"), model(context.db, "streams")
    return Predictor.from_bytes(trained, streams, context.job.engine) if trained and streams else None


def _new(db: Database) -> list[int]:
    """The Archive comes first, so that new mail is compared with it."""
    return archive.keys(db, "new") + messages.at_stage(db, "new")


def _with_text(db: Database) -> list[int]:
    return archive.keys(db, "new", "learned") + messages.with_text(db)


def _load(context: CycleContext, keys: Sequence[int]) -> Iterator[messages.Stored]:
    own = sent.own_addresses(context.db, context.job.account.username)
    yield from archive.load(context.db, (key for key in keys if key < 0), own)
    yield from messages.load(context.db, (key for key in keys if key > 0))
