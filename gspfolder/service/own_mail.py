"""Reads the owner's own folders, to measure how well mail could be filed there. Nothing is stored."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from gspfolder.imap import wire
from gspfolder.imap.server import BODY_WINDOW
from gspfolder.mail.bulk import parse_all
from gspfolder.mail.message import Message
from gspfolder.progress import Progress
from gspfolder.service.download import spend
from gspfolder.service.job import Job
from gspfolder.service.work import Work, open_work

MOST = 6000  # from each folder its share, the newest first


@dataclass(frozen=True)
class OwnMail:
    messages: list[Message]
    paths: list[tuple[str, ...]]


def own_mail(job: Job, progress: Progress) -> OwnMail:
    """From the folders in use_folders, or from all the owner's folders if it is empty."""
    with open_work(job, progress, writable=False) as work:
        sizes = {}
        for name in work.layout.own(job.account.use_folders or ["*"]):
            with work.carrying_on():
                sizes[name] = work.server.status(name).messages
        share = min(MOST / max(sum(sizes.values()), 1), 1)
        wanted = [(name, max(round(size * share), 1)) for name, size in sizes.items() if size]
        paths: list[tuple[str, ...]] = []
        with closing(parse_all(_bodies(work, wanted, paths))) as parsed:
            return OwnMail(list(parsed), paths)


def _bodies(work: Work, wanted: Sequence[tuple[str, int]], paths: list[tuple[str, ...]]) -> Iterator[bytes]:
    for name, number in wanted:
        with work.carrying_on():
            work.server.select(name)
            for window in wire.windows(work.server.all_uids(last=number), BODY_WINDOW):
                work.progress("Reading your folders", len(paths), sum(size for _, size in wanted))
                bodies = list(work.server.bodies(window).values())
                spend(work, sum(map(len, bodies)))
                paths += [tuple(work.layout.path(name).split("/"))] * len(bodies)
                yield from bodies
