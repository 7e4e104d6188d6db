"""Sorts a list of messages as the daemon's first cycle would, without a store or a server."""

from collections.abc import Sequence

from gspfolder.learning.predict import Predictor
from gspfolder.learning.train import train
from gspfolder.learning.types import CHUNK, Example, KnownFolder
from gspfolder.mail.message import Message
from gspfolder.progress import Progress, no_progress
from gspfolder.settings import MAX_FOLDERS, Settings


def sort(
    messages: Sequence[Message], settings: Settings, progress: Progress = no_progress
) -> list[KnownFolder | None]:
    """Each message's folder or section, or None if it stays in the inbox."""
    trusted = (Example(key, message) for key, message in enumerate(messages) if not message.dmarc_failed)
    trained = train(trusted, (), MAX_FOLDERS, settings, progress)
    predictor = Predictor.from_bytes(trained.model, trained.streams, settings)
    predictions = dict(trained.predictions)
    rest = [key for key in range(len(messages)) if key not in predictions]
    for start in range(0, len(rest), CHUNK):
        progress("Choosing folders", start, len(rest))
        keys = rest[start : start + CHUNK]
        chunk = [messages[key] for key in keys]
        found = predictor.predict(chunk, [not one.dmarc_failed for one in chunk], [False] * len(chunk))
        predictions.update(zip(keys, found, strict=True))
    folders: dict[int | None, KnownFolder] = {folder.id: folder for folder in trained.folders}
    forged = {key for key, one in predictions.items() if messages[key].dmarc_failed and not one.own_list}
    chosen = {key: one.sure_folder for key, one in predictions.items() if key not in forged}
    return [folders.get(chosen.get(key)) for key in range(len(messages))]
