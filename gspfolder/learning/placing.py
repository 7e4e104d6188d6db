"""Where the mail of a training goes once each thread has had its say."""

from collections.abc import Collection, Sequence

import numpy as np

from gspfolder.learning.arrays import Ints, by_label, means
from gspfolder.learning.corpus import Corpus
from gspfolder.learning.judge import Judge
from gspfolder.learning.lessons import Example
from gspfolder.learning.own_judge import OwnJudge
from gspfolder.learning.sorter import better
from gspfolder.learning.teaching import REST, UNKNOWN, Teaching
from gspfolder.learning.threads import ThreadTable, threads


def place(
    corpus: Corpus, sample: Sequence[Example], teaching: Teaching, judge: Judge, own: OwnJudge
) -> tuple[Ints, Ints]:
    """Each message's label and its thread. A thread follows the owner, else its latest filed message,
    else the mean of its scores."""
    thread = threads(corpus.readings)
    members = list(by_label(thread).values())
    ruled = judge.rule(means(judge.scores(corpus.vectors), members)[thread])
    labels, margins = better(ruled, own.rule(corpus.space, corpus.vectors))
    placed = np.where(margins >= 0, labels, REST)
    lies = np.array([UNKNOWN if example.folder is None else example.folder for example in sample], int)
    told = (teaching.corrected | teaching.redirected)[: len(sample)]
    lies[told] = teaching.labels[: len(sample)][told]
    days = np.nan_to_num(corpus.days)
    for rows in members:
        if settled := rows[lies[rows] != UNKNOWN].tolist():
            placed[rows] = lies[max(settled, key=lambda row: (told[row], days[row]))]
        else:
            placed[rows] = placed[rows[margins[rows].argmax()]]
    placed[told] = lies[told]
    return placed, thread


def thread_table(corpus: Corpus, placed: Ints, thread: Ints, own: Collection[int]) -> ThreadTable:
    """Own folders are left out: a thread is not sure enough a sign for them."""
    binding = ((np.bincount(thread)[thread] > 1) | (placed != REST)) & ~np.isin(placed, list(own))
    return ThreadTable.learn(
        [corpus.readings[row] for row in np.flatnonzero(binding).tolist()], placed[binding]
    )
