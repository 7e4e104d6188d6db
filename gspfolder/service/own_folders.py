"""Reads the owner's own folders, to measure how well mail could be filed there. Nothing is stored."""

from collections.abc import Iterator

from gspfolder.account.context import open_context
from gspfolder.account.job import Job
from gspfolder.mail.message import Message
from gspfolder.mail.parallel import parse_all
from gspfolder.progress import Progress
from gspfolder.sync.download import fetch

MAX_MESSAGES = 6000  # from each folder its share, the newest first


def own_mail(job: Job, progress: Progress) -> tuple[list[Message], list[tuple[str, ...]]]:
    """The mail and its paths, from the folders in use_folders, or from all the owner's if that is empty."""

    def bodies() -> Iterator[tuple[str, bytes]]:
        share = min(MAX_MESSAGES / max(sum(sizes.values()), 1), 1)
        for done, (name, size) in enumerate(sizes.items()):
            with context.continue_on_refusal():
                context.server.select(name)
                uids = context.server.all_uids(last=max(round(size * share), 1))
                for _, raw in fetch(context, dict.fromkeys(sorted(uids), 0)):
                    progress("Reading your folders", done, len(sizes))
                    yield context.layout.path(name), raw

    with open_context(job, progress, writable=False) as context:
        sizes = {}
        for name in context.layout.own(job.account.use_folders or ["*"]):
            with context.continue_on_refusal():
                sizes[name] = context.server.status(name).messages
        mail = list(parse_all(bodies()))
    return [message for _, message in mail], [tuple(path.split("/")) for path, _ in mail]
