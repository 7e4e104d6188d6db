"""The digest cut to the length of a short mail, as plain text and as HTML."""

import re
import time
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate

from gspfolder.filing.folders import MUTED
from gspfolder.filing.rules import DIGEST_SENDER
from gspfolder.learning.types import Gesture
from gspfolder.logs import printable
from gspfolder.mail.message import Message
from gspfolder.reports.digest import Digest, Lesson, UnreadFolder
from gspfolder.reports.html import render

MAX_HELD = 50
MAX_FOLDERS = 12
MAX_UNREAD = 30
MAX_NOTES = 6  # of problems, of new folders and of lessons

_GESTURES = {
    Gesture.MUTE: "is muted",
    Gesture.UNMUTE: "is no longer muted",
    Gesture.RELEASE: "is no longer held for you",
    Gesture.HOLD: "now stays in the inbox until you have read it",
}
_HOW = (
    "Held for nothing? Move it, unread, into its folder or section. Mail like it is then filed.",
    "Filed, but you need it? Move it back to the inbox, unread. Mail like it then stays.",
    "Not done with it? Flag it, and it stays.",
    "Tired of it? Move it to {}. Mail like it then goes there on arrival.",
    "No use for a folder? Delete it. Its mail then goes into the section.",
)
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w.-]{1,80}")
_JOINERS = "\u200c\u200d"  # invisible, but Persian and emoji need them
# The dot of a host name or of an IP address, and the colon of a URL.
_LINK_MARK = re.compile(
    rf"(?<=\S)[.。．｡](?=[{_JOINERS}]*[^\W\d_]{{2}})|(?<=\d)\.(?=\d+\.\d+\.\d)|:(?=//)"
    r"|(?:(?<=tel)|(?<=sms)|(?<=mailto)):(?=\S)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Row:
    text: str
    sender: str = ""
    note: str = ""


@dataclass(frozen=True)
class Group:
    rows: Sequence[Row]
    title: str = ""
    more: str = ""


@dataclass(frozen=True)
class Part:
    heading: str
    groups: Sequence[Group]
    urgent: bool = False


def inert(text: str, most: int = 110) -> str:
    """A stranger's text on one short line, with nothing that a mail client would turn into a link."""
    visible = "".join(c for c in printable(text[:1000]) if c in _JOINERS or unicodedata.category(c) != "Cf")
    line = " ".join(visible.split())
    return _LINK_MARK.sub(r"[\g<0>]", line if len(line) <= most else line[: most - 1] + "…")


def _row(mail: Message, note: str = "") -> Row:
    return Row(inert(mail.subject) or "(no subject)", inert(mail.shown_sender, 50) or "(no sender)", note)


def _more(number: int) -> str:
    return f"and {number:,} more" if number > 0 else ""


def _notes(heading: str, lines: Sequence[str], urgent: bool = False) -> Part:
    rows = [Row(line) for line in lines[:MAX_NOTES]]
    return Part(heading, [Group(rows, more=_more(len(lines) - MAX_NOTES))], urgent)


def _held(digest: Digest) -> Group:
    rows = []
    for one, hold in digest.held[:MAX_HELD]:
        new = "new · " if digest.held_before and one.message not in digest.held_before else ""
        rows.append(_row(one.mail, f"{new}{_day(one.arrived)} · {hold.need}"))
    rest = Counter(hold.need for _, hold in digest.held[MAX_HELD:])
    reasons = ", ".join(f"{reason} ({size:,})" for reason, size in rest.most_common())
    return Group(rows, more=f"{_more(rest.total())} in the inbox: {reasons}" if rest else "")


def _unread(folders: Sequence[UnreadFolder]) -> Iterator[Group]:
    """The folders share MAX_UNREAD rows evenly. If not all mail fits, each sender's newest comes first."""
    listed, rest = folders[:MAX_FOLDERS], folders[MAX_FOLDERS:]
    rows = max(n for n in range(MAX_UNREAD + 1) if sum(min(len(f.mail), n) for f in listed) <= MAX_UNREAD)
    for folder in listed:
        newest = {mail.sender: mail for mail in reversed(folder.mail)}
        shown = sorted(folder.mail, key=lambda mail: newest[mail.sender] is not mail)[:rows]
        title = f"{inert(folder.title)} ({len(folder.mail):,})"
        yield Group([_row(mail) for mail in shown], title, _more(len(folder.mail) - len(shown)))
    if rest:
        yield Group([], more=f"{_more(sum(len(folder.mail) for folder in rest))} in other folders")


def _lesson(lesson: Lesson) -> str:
    sender, target = inert(lesson.sender, 50), inert(lesson.target)
    if lesson.subject is None:
        mail = f"from the list {sender}"
    elif lesson.gesture in (Gesture.MUTE, Gesture.UNMUTE) and not lesson.redirects:
        mail = f"from {sender}"
    else:
        mail = f"from {sender} like “{inert(lesson.subject, 60)}”"
    if lesson.gesture in _GESTURES:
        return f"Mail {mail} {_GESTURES[lesson.gesture]}."
    if lesson.redirects:
        return f"Mail {mail} now goes to {target}."
    return f"You moved mail {mail} to {target}. Once you have moved three such, new ones follow."


def _parts(digest: Digest) -> Iterator[Part]:
    if digest.held:
        yield Part(f"Needs you ({len(digest.held):,})", [_held(digest)], urgent=True)
    if digest.problems:
        yield _notes("What went wrong", [inert(line, 300) for line in digest.problems], urgent=True)
    if digest.gestures_for:
        yield _notes("Steer it from any mail app", [line.format(inert(digest.gestures_for)) for line in _HOW])
    if digest.choices:
        yield Part("As you chose", [Group([Row(inert(line, 300)) for line in digest.choices])])
    if digest.opened:
        rows = [_row(mail, f"now in {inert(folder)}") for mail, folder in digest.opened[:MAX_UNREAD]]
        yield Part("Opened, and now filed", [Group(rows, more="Flag such mail to keep it in the inbox.")])
    if digest.unopened > 1:
        yield _notes("While you were away", [f"{digest.unopened} unopened digests are under Notifications."])
    if digest.unread:
        yield Part(f"Filed and unread ({digest.unread_count:,})", list(_unread(digest.unread)))
    if digest.new_folders:
        yield _notes("New folders", [inert(title) for title in digest.new_folders])
    if digest.lessons:
        yield _notes("Learned from your moves", [_lesson(lesson) for lesson in digest.lessons])
    if digest.never_read:
        top = ", ".join(f"{inert(one.name or one.sender, 50)} ({one.unread:,})" for one in digest.never_read)
        yield _notes("Never opened", [f"{top}. Move one of their messages to {MUTED} to be rid of them."])


def _day(seconds: float) -> str:
    return time.strftime("%d %b", time.localtime(seconds)).lstrip("0")


def headline(digest: Digest) -> str:
    """Only counts, so no stranger's words get into a header."""
    new = len(digest.held) - len(digest.held_before)
    held = f" you ({new:,} new)" if digest.held_before else " you"
    counts = (
        (len(digest.held), f"needs{held}", f"need{held}"),
        (len(digest.problems), "problem", "problems"),
        (digest.unread_count, "filed unread", "filed unread"),
        (len(digest.new_folders), "new folder", "new folders"),
        (len(digest.lessons), "move noted", "moves noted"),
        (len(digest.opened), "opened and filed", "opened and filed"),
        (len(digest.choices), "change", "changes"),
    )
    told = [f"{size:,} {one if size == 1 else many}" for size, one, many in counts if size]
    return ", ".join(told[:3]) or "nothing to tell"


def _footer(digest: Digest) -> str:
    since = f"{_day(digest.since)}, {time.strftime('%H:%M', time.localtime(digest.since))}"
    filed = f"filed in {inert(digest.account)} since {since}."
    return f"{digest.filed:,} {filed} `gspfolder log` lists them." if digest.filed else f"Nothing was {filed}"


def text_lines(digest: Digest) -> Iterator[str]:
    for part in _parts(digest):
        yield part.heading.upper()
        for group in part.groups:
            yield from ("", group.title) if group.title else ()
            for row in group.rows:
                yield f"- {row.sender}: {row.text}" if row.sender else f"- {row.text}"
                yield from [f"  {row.note}"] if row.note else ()
            yield from [f"  {group.more}"] if group.more else ()
        yield ""
    yield _footer(digest)


def compose(digest: Digest, username: str, message_id: str, now: float) -> bytes:
    mail = EmailMessage(policy=SMTP)
    mail["From"] = f"gspfolder <{DIGEST_SENDER}>"
    mail["To"] = username if username.isascii() and _ADDRESS.fullmatch(username) else "you:;"
    mail["Subject"] = f"Mail digest, {_day(now)}: {headline(digest)}"
    mail["Date"] = formatdate(now, localtime=True)
    mail["Message-ID"] = f"<{message_id}>"
    mail["Auto-Submitted"] = "auto-generated"
    mail.set_content("\n".join(text_lines(digest)), cte="quoted-printable")
    html = render("digest.html", parts=list(_parts(digest)), footer=_footer(digest).replace("`", '"'))
    mail.add_alternative(html, subtype="html", cte="quoted-printable")
    return mail.as_bytes()
