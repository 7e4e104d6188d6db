"""How likely a message is to need the owner: one logistic regression over all the evidence.

tools/fit_verdict.py fits the weights and the threshold. To add evidence, add a feature here and refit.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from math import exp, log
from pathlib import Path

from gspfolder.learning.streams import Match
from gspfolder.learning.types import KEEP_IN_INBOX, Attention
from gspfolder.mail.headers import PERSONAL_REASONS, WATCHING_REASONS
from gspfolder.mail.message import Message, Sign
from gspfolder.sections import logits, wording
from gspfolder.sections.authors import Author
from gspfolder.text.tokens import words

_HANDLE = re.compile(r"(?<![\w.])@([\w.-]{3,40})")
_MONTH = 28  # days, so that a monthly bill is never frequent
_QUESTION = re.compile(r"[?\uff1f\u061f]")
_SOUND = (".mp3", ".wav", ".m4a", ".ogg", ".amr", ".gsm")
_TEAMS = {"support", "help", "info", "contact", "hello", "office", "order", "booking", "accounting"}
_REASONS = {  # with the features that give each; the first is the default
    Attention.ACTION: ("wording", "words alone", "news"),
    Attention.BOUNCE: ("bounce",),
    Attention.INVITATION: ("invitation",),
    Attention.MENTION: ("personal reason", "handle"),
    Attention.PERSON: ("recording", "question", "team's address", "posters answered"),
    Attention.UNUSUAL: ("new subject", "new lines", "other text", "trouble", "illegible and new"),
    Attention.TAKEN_BACK: ("taken back",),
}


def judge(found: Mapping[str, float]) -> tuple[float, Attention | None]:
    """The probability and, if it reaches the threshold, the reason that adds most to it."""
    fitted = logits.fitted()
    added = {name: fitted["need"][name] * value for name, value in found.items()}
    if found.get("dismissed"):  # the owner has overruled what such mail says, however strongly
        added["wording"] = added["words alone"] = 0
    need = 1 / (1 + exp(-fitted["bias"] - sum(added.values())))
    reason = max(_REASONS, key=lambda why: max(sum(added.get(name, 0) for name in _REASONS[why]), 0))
    return round(need, 3), reason if need >= fitted["threshold"] else None


def features(message: Message, match: Match | None, urgent: bool, model: Path | None) -> dict[str, float]:
    """A person's mail has no match, and its text is not read. Only urgent mail is searched for news."""
    found = defaultdict[str, float](float)
    found["bounce"], found["invitation"] = Sign.BOUNCE in message.signs, Sign.INVITATION in message.signs
    found["personal reason"] = bool(PERSONAL_REASONS.search(message.reason))
    found["recording"] = any(name.lower().endswith(_SOUND) for name in message.attachments)
    found["illegible"] = not match or not match.entry.legible
    if match is None:
        return found
    entry, alike, others = match.entry, match.earlier_alike(), match.source.entries
    score, text = entry.scores[wording.ACTION] * entry.legible, wording.opening(message).text
    found["wording" if entry.encoded else "words alone"], found["without the model"] = (
        score,
        not entry.encoded,
    )
    if entry.author == Author.LIST:
        found["post"], found["discussion"] = 1, entry.reply or sum(post.reply for post in others) > 1
        found["team's address"] = wording.speaks_of(message.list_address.partition("@")[0], _TEAMS)
        if not found["discussion"]:
            found["posters answered"] = sum(post.answered for post in others) / (len(others) + 1)
    elif entry.whole:
        found["project"], found["watching"] = 1, bool(WATCHING_REASONS.search(message.reason))
        if message.handle and any(one.reason == entry.reason and one.date < entry.date for one in others):
            found["personal reason"] = 0  # it is repeated for the rest of the thread; the handle tells more
    else:
        found["unsubscribe header"] = message.bulk
        found["broadcast"] = match.stream.probabilities[wording.BROADCASTS].sum()
        if not alike.entries:
            found["new subject"] = 1 - found["broadcast"]
        elif urgent and (news := alike.new_lines(message)):
            found["new lines"], text = alike.regularity, "\n".join(news)
            found["other text"] = alike.regularity * (len(news) == len(entry.lines))
            found["trouble"] = bool(wording.troubles(text) & ~alike.troubles)
            found["question"] = len(news) < len(entry.lines) and bool(_QUESTION.search(text))
            if len(news) < len(entry.lines) and entry.legible and (asks := logits.of_news(news, model)) > 0:
                found["news"] = max(asks - score, 0)
        if alike.entries and not any(found[name] for name in ("news", "question", "trouble", "other text")):
            days = sorted(one.day for one in alike.entries)[-8:]
            found["frequent"] = log(sum(days[-1] - day < _MONTH for day in days))
        found["illegible and new"] = found["illegible"] * (found["new subject"] + found["new lines"])
    found["handle"] = _names_the_owner(message, f"{message.subject} {text}")
    same = [other for other in alike.entries if other.wording == entry.wording]
    found["taken back"] = any(other.moved_to == KEEP_IN_INBOX for other in same)
    if any(other.dismissed for other in alike.entries):
        found["dismissed"] = not (found["new lines"] or found["trouble"])
    return found


def _names_the_owner(message: Message, text: str) -> bool:
    """By the handle that a forge gives, or by one such as @ann, @annlee or @alee for ann.lee@example.org."""
    own = {"".join(words(message.handle))}
    for address in (message.delivered_to, *message.recipients[:1]):
        if parts := words(address.partition("@")[0]):
            own |= {*parts, "".join(parts), parts[0][0] + parts[-1], parts[0] + parts[-1][0]}
    return not (own - {""}).isdisjoint("".join(words(handle)) for handle in _HANDLE.findall(text))
