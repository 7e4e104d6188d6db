"""Whether a message needs the owner, going by the message and by its sender's other mail."""

import re

from gspfolder import parameters
from gspfolder.features.documents import Document
from gspfolder.learning.streams import Match
from gspfolder.learning.types import PERSONAL_REASONS, Attention
from gspfolder.mail.message import Message, Sign
from gspfolder.sections import wording
from gspfolder.sections.authors import Author
from gspfolder.text.tokens import words

_HANDLE = re.compile(r"(?<![\w.])@([\w.-]{3,40})")


def attention(document: Document, match: Match | None) -> Attention | None:
    message = document.message
    if Sign.BOUNCE in message.signs:
        return Attention.BOUNCE
    if Sign.INVITATION in message.signs:
        return Attention.INVITATION
    notice = match if match and document.author is not Author.LIST and not _is_broadcast(match) else None
    if _is_aimed_at_the_owner(message, is_notice=notice is not None):
        return Attention.MENTION
    if match and document.author is Author.LIST and not _is_discussion(match):
        # The list is an alias, through which bills may come.
        return (
            Attention.ACTION if match.entry.scores[wording.ACTION] >= parameters.ALIAS_ACTION_SCORE else None
        )
    # Advertising may sound as urgent as it likes, and a tracker's header has said why it wrote.
    if not notice or message.reason:
        return None
    usual = notice.template or notice.entry
    if max(notice.entry.scores[wording.ACTION], usual.scores[wording.ACTION]) >= parameters.ACTION_SCORE:
        return Attention.ACTION
    return None if notice.is_routine else Attention.UNUSUAL


def _is_aimed_at_the_owner(message: Message, is_notice: bool) -> bool:
    """By a tracker's reason header. In a notice, also by a handle, such as @alee for ann.lee@example.org,
    and by the wording if there is no such header."""
    if any(reason in message.reason for reason in PERSONAL_REASONS):
        return True
    if not is_notice:
        return False
    text = wording.opening(message).text
    handles = " ".join(_HANDLE.findall(f"{message.subject} {text}")).casefold()
    addresses = (message.delivered_to, *message.recipients[:1])
    if any(len(word) > 2 and word in handles for a in addresses for word in words(a.partition("@")[0])):
        return True
    start = " ".join((message.subject, text.partition("\n")[0]))
    return not message.reason and wording.speaks_of(start, {"mention", "assigned", "reviewer"})


def _is_broadcast(match: Match) -> bool:
    """Not if it lacks the unsubscribe header that its sender's advertising has."""
    entry = match.entry
    lead = entry.scores[wording.NOTICES].max() - entry.scores[wording.BROADCASTS].max()
    return bool(
        match.stream.probabilities[wording.NOTICES].sum() < parameters.NOTICE_PROBABILITY
        and lead < parameters.LONE_NOTICE_LEAD
        and (entry.bulk or 2 * sum(other.bulk for other in match.stream.entries) <= len(match.stream.entries))
    )


def _is_discussion(match: Match) -> bool:
    entries = match.source.entries
    replies = sum(entry.reply for entry in entries)
    return match.entry.reply or replies >= max(parameters.DISCUSSION_REPLIES * len(entries), 1)
