"""What a mailbox's words look like: the result of `gspfolder words`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from gspfolder.arrays import Ints
from gspfolder.mail.message import Message
from gspfolder.text.banners import Banners
from gspfolder.text.collocations import Collocations, similarity
from gspfolder.text.stoplist import stop_words
from gspfolder.text.tokens import words

RANKS = (1, 10, 100, 1000, 10_000)
CANDIDATES = 2000
SHOWN = 15


def describe(messages: Sequence[Message], word: str | None) -> dict[str, Any]:
    banners = Banners.learn(messages)
    cleaned = banners.cut(messages)
    table = Collocations(words(text) for mail in cleaned for text in (mail.text, mail.quoted))
    cuts = Counter(filter(None, banners.found(messages)))
    return {
        "sampled": len(messages),
        "profile": zipf_profile(table.frequency),
        "stop_list": stop_words(cleaned),
        "banners": [{"text": text, "messages": times} for text, times in cuts.most_common() if times > 1],
        "word": _neighbours(table, word) if word else None,
    }


def zipf_profile(frequency: Ints) -> dict[str, Any]:
    """Too few words seen just once point to duplicates and banners."""
    ranked = np.sort(frequency)[::-1]
    tokens, types = int(ranked.sum()), len(ranked)
    return {
        "tokens": tokens,
        "types": types,
        "top_100_share": float(ranked[:100].sum() / max(tokens, 1)),  # everyday text has 0.4 to 0.5
        # How far frequency times rank is from a tenth of the tokens.
        "rank_errors": {r: float(ranked[r - 1] * r / (tokens / 10) - 1) for r in RANKS if r <= types},
        # The share of types seen f times. Zipf's law expects 1 / (f (f + 1)).
        "rare_shares": {times: float((ranked == times).sum() / max(types, 1)) for times in range(1, 11)},
    }


def most_similar(table: Collocations, word: str) -> list[tuple[str, float]]:
    """The mailbox's frequent words, by falling S."""
    frequent = np.argsort(-table.frequency, kind="stable")[:CANDIDATES].tolist()
    company = table.q_w(minimum=1)
    scores = similarity(company[frequent], company[[table.index[word]]].toarray()[0]).tolist()
    found = ((table.words[other], score) for other, score in zip(frequent, scores, strict=True) if score)
    others = (pair for pair in found if pair[0] != word and pair[0].isalpha())
    return sorted(others, key=lambda pair: -pair[1])


def _neighbours(table: Collocations, word: str) -> dict[str, Any]:
    if word not in table.index:
        return {"word": word, "frequency": 0, "collocates": [], "similar": []}
    if len(collocates := table.collocates(word)) < SHOWN:  # a rare word, or a small mailbox
        collocates = table.collocates(word, minimum=3)
    return {
        "word": word,
        "frequency": int(table.frequency[table.index[word]]),
        "collocates": [asdict(collocate) for collocate in collocates[:SHOWN]],
        "similar": [{"word": other, "similarity": s} for other, s in most_similar(table, word)[:SHOWN]],
    }
