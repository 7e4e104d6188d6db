"""What patterns do and sender rules cannot: part one sender's kinds of mail, and join many senders' one."""

from collections.abc import Iterator, Sequence

import numpy as np

from gspfolder.learning.arrays import Ints, Rows, by_label, joined, means, unit
from gspfolder.learning.corpus import Corpus, proved
from gspfolder.learning.features import Block
from gspfolder.learning.lessons import MIN_MESSAGES
from gspfolder.learning.linkage import average_link
from gspfolder.learning.origins import from_one_sender
from gspfolder.patterns.groups import Index, positions
from gspfolder.patterns.mining import mine

MAX_REPLIES = 0.1  # the share of replies in mail that a machine sends
APART = 0.15  # the cosine of two parts' subjects, below which they are two kinds
TOGETHER = 0.5  # and above which they are one, if their texts have something in common too
MIN_TEXT_SIMILARITY = 0.1
MAX_PARTS = 5


def regroup(kinds: Sequence[Ints], corpus: Corpus) -> list[Ints]:
    """Machines repeat their templates and addresses so exactly that those outweigh what the mail is about."""
    subjects = unit(corpus.space.only(corpus.vectors, Block.SUBJECT))
    others: list[Ints] = []
    notices: list[Ints] = []
    for rows in kinds:
        readings = [corpus.readings[row] for row in rows.tolist()]
        talk = sum(reading.subject.reply or reading.message.discussion for reading in readings)
        if talk > MAX_REPLIES * len(rows) or len(rows) < 2:
            others.append(rows)
        elif from_one_sender(corpus.messages(rows)):
            notices += _parts(rows, corpus, subjects)
        else:
            notices.append(rows)
    topics = unit(means(subjects, notices))
    texts = unit(means(corpus.space.only(corpus.vectors, Block.WORD), notices))
    similarity = (topics @ topics.T).toarray() * ((texts @ texts.T).toarray() >= MIN_TEXT_SIMILARITY)
    merges = average_link(similarity, np.ones(len(notices)))
    same = by_label(joined(len(notices), [merge[1:] for merge in merges if merge[0] >= TOGETHER]))
    return others + [np.sort(np.concatenate([notices[at] for at in some])) for some in same.values()]


def _parts(rows: Ints, corpus: Corpus, subjects: Rows) -> Iterator[Ints]:
    """Takes out the mail of each pattern whose subjects have nothing to do with the rest."""
    for _ in range(MAX_PARTS):
        sentences = [corpus.readings[row].sentence for row in rows.tolist()]
        index, least = Index(sentences), max(MIN_MESSAGES, len(rows) // 8)
        supports = mine(sentences, least, min_length=1) if len(rows) > least else {}
        for pattern in sorted(supports, key=lambda p: (-supports[p], sorted(p)))[:10]:
            part = rows[list(positions(index.containing(pattern)))]
            rest = np.setdiff1d(rows, part)
            centres = means(subjects, [part, rest])
            worded = centres[0].multiply(centres[0]).sum() >= 0.25  # not just a date in common
            if len(rest) >= 3 and worded and proved(corpus.days[part]) and _cosine(centres) < APART:
                yield part
                rows = rest
                break
        else:
            break
    yield rows


def _cosine(two: Rows) -> float:
    directions = unit(two)
    return float(directions[0].multiply(directions[1]).sum())
