"""Every method scored against a mailbox's existing folders."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from gspfolder.evaluation.fixed_k import FixedK
from gspfolder.evaluation.scores import Agreement, Purity, agreement, purity
from gspfolder.learning.local import sort
from gspfolder.learning.types import KnownFolder
from gspfolder.mail.message import Message
from gspfolder.progress import Progress, no_progress
from gspfolder.settings import MAX_FOLDERS, Method, Settings

RANDOM_STARTS = 10
BY_SENDER = "sender"


@dataclass(frozen=True)
class Comparison:
    with_k: dict[str, Agreement]
    as_shipped: dict[str, Purity]


def compare(
    messages: Sequence[Message], truth: Sequence[str], settings: Settings, progress: Progress = no_progress
) -> Comparison:
    """k is the number of folders. The paper's methods start at random, so each gets a mean of runs."""
    k = len(set(truth))
    fixed_k = FixedK(messages, k, settings, progress)
    with_k = {}
    for method, runs in ((Method.KMEANS, RANDOM_STARTS), (Method.GSP_MEANS, 3), (Method.GSP_PCL, 3)):
        found = (fixed_k.labels(method, settings.seed + run).tolist() for run in range(runs))
        scores = [agreement(truth, labels) for labels in found]
        with_k[method.value] = Agreement(*np.mean(list(map(astuple, scores)), axis=0).tolist())
    with_k[BY_SENDER] = agreement(truth, list(map(str, by_sender(messages, k - 1))))
    with_k[Method.DEFAULT.value] = agreement(truth, fixed_k.labels(Method.DEFAULT, settings.seed).tolist())
    as_shipped = {
        BY_SENDER: purity(truth, by_sender(messages, MAX_FOLDERS)),
        Method.DEFAULT.value: purity(truth, discovered(sort(messages, settings, progress))),
    }
    return Comparison(with_k, as_shipped)


def discovered(folders: Sequence[KnownFolder | None]) -> list[int | None]:
    """Mail that is only in a section counts as unfiled."""
    return [folder.id if folder and not folder.is_section else None for folder in folders]


def by_sender(messages: Sequence[Message], folders: int) -> list[str | None]:
    """What rules would do: a folder for each of the busiest lists and senders."""
    sources = [message.source for message in messages]
    busiest = {source for source, _ in Counter(sorted(sources)).most_common(folders)}
    return [source if source in busiest else None for source in sources]
