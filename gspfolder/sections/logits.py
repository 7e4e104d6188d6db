"""Scores one machine's message by its words, the language model and its headers, with fitted weights."""

import json
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from gspfolder.mail.message import Message, Sign
from gspfolder.sections import meaning, wording
from gspfolder.sections.wording import Scores

FITTED_FILE = "verdict.json"
_WORDS_SHARE = 0.4  # in a score, beside the language model's
_LONG_TEXT, _FOOTER = 1000, 300  # characters
_TRACKING_NUMBER = re.compile(r"\b(?=(?:[A-Z-]{0,4}\d){10})[\dA-Z-]{11,34}\b")


@cache
def fitted() -> dict[str, Any]:
    return dict(json.loads(files(__package__).joinpath(FITTED_FILE).read_bytes()))


def scores(message: Message, model: Path | None = None) -> Scores:
    """The wording's scores, with the evidence of the headers added to the sections' logits."""
    total = of_wording(message, model).copy()
    total[wording.SECTIONS] += sum(np.array(fitted()["sections"][name]) for name in header_features(message))
    return total.astype(np.float16).astype(float)  # as the streams store them


def header_features(message: Message) -> list[str]:
    text = wording.URL.sub("", f"{message.text} {message.ending}")
    found = {
        "long text": len(text) > _LONG_TEXT,
        "unsubscribe line": wording.speaks_of(text[-_FOOTER:], {"unsubscribe"}),
        "unsubscribe header" if message.bulk else "no unsubscribe header": True,
        "list header": bool(message.list_id),
        "generated": Sign.GENERATED in message.signs,
        "attachment": any(name.lower().endswith((".pdf", ".pkpass")) for name in message.attachments),
        "tracking number": has_a_tracking_number(message),
        "tracker": is_from_a_project(message) or bool(message.reason) or Sign.INVITATION in message.signs,
    }
    return [name for name in found if found[name]]


def of_wording(message: Message, model: Path | None) -> Scores:
    own = wording.score(message)
    return _WORDS_SHARE * own + (1 - _WORDS_SHARE) * meaning.score(message, model) if model else own


def of_news(lines: Sequence[str], model: Path | None) -> float:
    """How much these lines ask for action. Only so much can be read: the likeliest, or else the last."""
    ranked = sorted(lines, key=lambda line: wording.score(Message(text=line))[wording.ACTION])
    text = " ".join(sorted(ranked[-3:], key=lines.index))
    return float(of_wording(Message(text=text), model)[wording.ACTION])


def has_a_tracking_number(message: Message) -> bool:
    return bool(_TRACKING_NUMBER.search(f"{message.subject} {message.text[:1500]}"))


def is_from_a_project(message: Message) -> bool:
    """A forge gives each project a list id, and sends its mail in threads or with a reason."""
    return bool(message.list_id) and bool(message.reason or message.references or "/" in message.list_name)
