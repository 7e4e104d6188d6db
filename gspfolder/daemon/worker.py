"""The worker: a process that runs one cycle, so that the engine's memory is given back when it ends.

At each report of progress it sends the daemon the stage and whether stopping there loses no work. Then it
waits for a reply, and stops if the daemon closes the pipe instead. The last message is a Failure or None.
"""

import logging
import signal
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection

from gspfolder.account.errors import as_error
from gspfolder.account.job import Job
from gspfolder.errors import GspfolderError, SignInRefused, Throttled
from gspfolder.logs import LoggedProgress, guard_standard_streams, start_logging
from gspfolder.processes import collect_less_often
from gspfolder.progress import RESUMABLE, Progress, Stopped, stoppable

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Failure:
    text: str
    refused: bool = False  # the password or token
    wait: float = 0.0  # seconds that the server asked for
    partial: bool = False  # the cycle ran to its end, and has logged and stored its problems itself

    @classmethod
    def of(cls, problem: GspfolderError) -> "Failure":
        wait = problem.seconds if isinstance(problem, Throttled) else 0.0
        return cls(str(problem), isinstance(problem, SignInRefused), wait)


def work(pipe: Connection) -> None:
    """The process's entry point."""
    guard_standard_streams()
    collect_less_often()
    job, debug = pipe.recv()
    start_logging(debug)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # for the processes that this one starts
    log_progress = LoggedProgress(lambda line: log.info("%s: %s", job.name, line))

    def report(stage: str, done: int, total: int) -> None:
        log_progress(stage, done, total)
        try:
            pipe.send((stage, done > 0 and stage.startswith(RESUMABLE)))
            pipe.recv()
        except (EOFError, OSError):
            raise Stopped from None

    try:
        with stoppable(report) as progress:
            outcome = _run_cycles(job, progress)
    except Exception as error:
        outcome = Failure.of(as_error(error))
    except Stopped:
        outcome = None
    with suppress(OSError):
        pipe.send(outcome)


def _run_cycles(job: Job, progress: Progress) -> Failure | None:
    """New mail is filed with the stored model first. If a training is due, a second cycle does it."""
    from gspfolder.service.cycle import cycle, summary

    for defer_training in (True, False):
        result = cycle(job, progress, defer_training=defer_training)
        if line := summary(result):
            log.info("%s: %s", job.name, line)
        for problem in result.stats.problems:
            log.warning("%s: %s", job.name, problem)
        if not result.training_due:
            break
    return Failure(result.stats.problems[0], partial=True) if result.stats.problems else None
