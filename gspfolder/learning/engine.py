"""The engine's front door: learn from examples, decide by the model, or both at once."""

from collections.abc import Sequence

from gspfolder.learning.lessons import CHUNK, Example
from gspfolder.learning.settings import MAX_FOLDERS, Settings
from gspfolder.learning.sorter import Sorter
from gspfolder.learning.training import learn
from gspfolder.mail.message import Message
from gspfolder.progress import Progress, unwatched

__all__ = ["Sorter", "learn", "sort"]


def sort(messages: Sequence[Message], settings: Settings, progress: Progress = unwatched) -> list[str | None]:
    """The name of each message's folder, or None, as the daemon's first run would have it."""
    trusted = [key for key, message in enumerate(messages) if not message.dmarc_failed]
    learned = learn((Example(key, messages[key]) for key in trusted), (), MAX_FOLDERS, settings, progress)
    names = {folder.id: folder.name for folder in learned.folders}
    sorter = Sorter(learned.model, settings)
    verdicts = dict(learned.verdicts)
    rest = [key for key in trusted if key not in verdicts]
    for start in range(0, len(rest), CHUNK):
        progress("Deciding", start, len(rest))
        keys = rest[start : start + CHUNK]
        verdicts.update(zip(keys, sorter.decide([messages[key] for key in keys]), strict=True))
    filed = {key: names[verdict.folder] for key, verdict in verdicts.items() if verdict.folder is not None}
    return list(map(filed.get, range(len(messages))))
