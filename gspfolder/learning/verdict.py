"""How likely a message is to need the owner: one logistic regression over all the evidence.

tools/fit_verdict.py fits the weights and the threshold. To add evidence, add a feature here and refit.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from math import exp, log
from pathlib import Path

from gspfolder import parameters
from gspfolder.learning.streams import Match, Stream, Template
from gspfolder.learning.types import Attention, Gesture
from gspfolder.mail.headers import PERSONAL_REASONS, WATCHING_REASONS
from gspfolder.mail.message import Message, Sign
from gspfolder.sections import logits, wording
from gspfolder.sections.authors import Author
from gspfolder.text.tokens import words

_HANDLE = re.compile(r"(?<![\w.])@([\w.-]{3,40})")
_SEEN_OFTEN = 3
_QUESTION = re.compile(r"[?\uff1f\u061f]")
_SOUND = (".mp3", ".wav", ".m4a", ".ogg", ".amr", ".gsm")
_TEAMS = {"support", "help", "info", "contact", "hello", "office", "order", "booking", "accounting"}
_REASONS = {  # with the features that give each; the first is the default
    Attention.ACTION: ("wording", "words alone", "news", "stray notice"),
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
    found["wording" if entry.encoded else "words alone"] = score
    if entry.author == Author.LIST:
        found["post"], found["discussion"] = 1, entry.reply or sum(post.reply for post in others) > 1
        found["team's address"] = wording.speaks_of(message.list_address.partition("@")[0], _TEAMS)
        if not found["discussion"]:
            found["posters answered"] = sum(post.answered for post in others) / (len(others) + 1)
    elif entry.whole:
        found["project"], found["watching"] = 1, bool(WATCHING_REASONS.search(message.reason))
        found["comment"] = float(entry.legible and entry.scores[wording.PERSON] > 0)
        repeated = any(one.reason == entry.reason and one.date < entry.date for one in others)
        if found["personal reason"] and message.handle and repeated:  # on a thread's every comment
            found["personal reason"], found["comment"] = 0, 1
    else:
        found["unsubscribe header"] = message.bulk
        found["broadcast"] = match.stream.probabilities[wording.BROADCASTS].sum()
        notice = 1 - found["broadcast"]  # a broadcast has new words each time
        by_itself = Stream([], entry.scores[wording.SECTIONS]).probabilities
        found["stray notice"] = found["broadcast"] * by_itself[wording.NOTICES].sum()
        if not alike.entries:
            found["new subject"] = notice
        elif urgent and (news := alike.new_lines(message)):
            text = "\n".join(news.values())
            found |= {name: notice * value for name, value in _of_news(message, match, alike, model).items()}
        if alike.entries and not _departs(found):
            found["usual"] = log(min(len(alike.entries), parameters.WORDING_ENTRIES))
        found["illegible and new"] = found["illegible"] * (found["new subject"] + found["new lines"])
    found["handle"] = _names_the_owner(message, f"{message.subject} {text}")
    if lesson := _lesson(match, alike, found):  # the owner has overruled the rest, however strong it is
        return {lesson: 1} | {name: found[name] for name in _REASONS[Attention.MENTION]}
    return found


def _of_news(message: Message, match: Match, alike: Template, model: Path | None) -> dict[str, float]:
    """The evidence in the lines that such mail does not always have."""
    news, entry = alike.new_lines(message), match.entry
    trouble = wording.troubles("\n".join(news.values())) & ~alike.troubles
    found = {"new lines": alike.regularity, "trouble": float(bool(trouble))}
    if len(news) == len(entry.lines):
        return found | {"other text": alike.regularity}
    # Where texts vary anyway, a line that has come a few times is a footer that rotates.
    counts = match.source.line_counts
    fresh = [news[key] for key in news if alike.regularity > 0.5 or counts[key] < _SEEN_OFTEN]
    found["question"] = any(_QUESTION.search(line) and line not in message.subject for line in fresh)
    if fresh and entry.legible and (asks := logits.of_news(fresh, model)) > 0:
        found["news"] = max(asks - entry.scores[wording.ACTION], 0)
    return found


def _departs(found: Mapping[str, float]) -> bool:
    return any(found[name] > 0.25 for name in ("news", "question", "trouble", "other text"))


def _lesson(match: Match, alike: Template, found: Mapping[str, float]) -> str | None:
    """The feature for what the owner has last taught about such mail, unless this message departs from it."""
    peers = match.stream.entries if match.stream.section.is_broadcast else alike.entries
    if not (taught := match.source.gestures(peers, *Gesture)) or taught[-1][0] is Gesture.UNMUTE:
        return None
    if taught[-1][0] is Gesture.HOLD:
        return "taken back"
    released = match.source.gestures(alike.entries, Gesture.RELEASE, Gesture.MUTE)
    discarded = match.source.gestures(alike.entries, Gesture.DISCARD)
    released += discarded * (len(discarded) >= parameters.ALIKE)
    asks = [one.scores[wording.ACTION] for _, one in released]
    louder = not asks or match.entry.scores[wording.ACTION] > max(*asks, 0) + parameters.LOUDER
    unread = found["illegible"] and found["new lines"] > 0.25  # nothing can tell whether they are harmless
    return None if louder or unread or _departs(found) else "released"


def _names_the_owner(message: Message, text: str) -> bool:
    """By the handle that a forge gives, or by one such as @ann, @annlee or @alee for ann.lee@example.org."""
    own = {"".join(words(message.handle))}
    for address in (message.delivered_to, *message.recipients[:1]):
        if parts := words(address.partition("@")[0]):
            own |= {*parts, "".join(parts), parts[0][0] + parts[-1], parts[0] + parts[-1][0]}
    return not (own - {""}).isdisjoint("".join(words(handle)) for handle in _HANDLE.findall(text))
