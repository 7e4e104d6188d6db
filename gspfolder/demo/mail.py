"""Half a year of made-up mail for the demo."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from email.mime.text import MIMEText
from email.utils import format_datetime
from html import escape
from importlib.resources import files
from random import Random
from typing import Any

DAYS = 180
OWNER = "Sam Rivera <sam@example.org>"

_CHOICE = re.compile(r"<([^<>]*\|[^<>]*)>")


@dataclass(frozen=True, slots=True)
class DemoMail:
    raw: bytes
    arrived: datetime
    seen: bool
    flagged: bool


@dataclass(frozen=True)
class _Series:
    count: int
    senders: list[str]
    subjects: list[str]
    body: str
    footer: str = ""
    to: str = OWNER
    html: bool = False
    bulk: bool = False
    automatic: bool = False
    discussion: bool = False
    replies: int = 0
    unread: bool = False


@dataclass
class _Writer:
    now: datetime
    random: Random
    choices: dict[str, list[str]]

    def series(self, series: _Series) -> Iterator[DemoMail]:
        for number in range(series.count):
            age = DAYS * (series.count - number - self.random.random()) / series.count
            sent = self.now - timedelta(days=age)
            values = self._values(sent, number)
            subject = self._fill(self.random.choice(series.subjects), values)
            thread: list[str] = []
            quote = ""
            for sender in self.random.sample(series.senders, 1 + self.random.randint(0, series.replies)):
                text = self._fill(series.body, values | {"sender": sender.split()[0]})
                body = "\n\n".join(filter(None, (text, quote, series.footer)))
                yield self._mail(series, sender, f"Re: {subject}" if thread else subject, body, sent, thread)
                quote = f"{sender} wrote:\n" + "\n".join(f"> {line}" for line in text.splitlines())
                sent = min(self.now, sent + timedelta(hours=self.random.uniform(1, 20)))

    def single(self, mail: list[list[str]], days: list[int], **headers: Any) -> Iterator[DemoMail]:
        """Each is a sender, a subject and a text, and comes once, at an age between these days."""
        for sender, subject, text in mail:
            sent = self.now - timedelta(days=self.random.uniform(*days))
            series, values = _Series(1, [], [], "", **headers), self._values(sent, 0)
            body = "\n".join((self._fill(text, values), series.footer))
            yield self._mail(series, sender, self._fill(subject, values), body, sent, [])

    def _values(self, sent: datetime, number: int) -> dict[str, str]:
        pick = self.random.randint
        soon = sent + timedelta(days=pick(2, 12))
        return {name: self.random.choice(options) for name, options in self.choices.items()} | {
            "person": " ".join(self.random.choice(self.choices[part]) for part in ("given", "family")),
            "today": f"{sent.day} {sent:%B %Y}",
            "date": self.random.choice([f"{soon.day} {soon:%B}", f"{soon:%b} {soon.day}"]),
            "german_date": f"{sent:%d.%m.%Y}",
            "weekday": f"{soon:%A}",
            "time": f"{pick(9, 17)}:{pick(0, 1) * 30:02}",
            "money": f"${pick(4, 180)}.{pick(0, 99):02}",
            "percent": f"{pick(2, 10) * 5}%",
            "id": str(pick(100_000, 999_999)),
            "serial": str(120 + number),
            "small": str(pick(10, 60)),
            "tracking": f"{self.random.choice(['SP', 'PX', 'BH'])}{pick(10**8, 10**9)}",
        }

    def _fill(self, template: str, values: dict[str, str]) -> str:
        return _CHOICE.sub(lambda choice: self.random.choice(choice[1].split("|")), template).format(**values)

    def _mail(
        self, series: _Series, sender: str, subject: str, body: str, sent: datetime, thread: list[str]
    ) -> DemoMail:
        """Adds the message's id to thread."""
        sent = sent.replace(microsecond=0)
        domain = sender.rstrip(">").partition("@")[2]
        if series.html:
            body = "<html><body>" + "".join(f"\n<p>{escape(line)}</p>" for line in body.splitlines())
        mail = MIMEText(body + "\n", "html" if series.html else "plain")
        mail["From"], mail["To"], mail["Date"] = sender, series.to, format_datetime(sent)
        mail["Subject"] = subject
        mail["Message-ID"] = f"<{self.random.getrandbits(64):016x}@{domain}>"
        if thread:
            mail["In-Reply-To"], mail["References"] = thread[-1], " ".join(thread)
        if series.discussion:
            mail["List-Id"], mail["List-Post"] = f"<{series.to.replace('@', '.')}>", f"<mailto:{series.to}>"
        if series.discussion or series.bulk:
            host = series.to.partition("@")[2] if series.discussion else domain
            mail["List-Unsubscribe"] = f"<https://{host}/leave>"
        if series.bulk:
            mail["Precedence"] = "bulk"
        elif series.automatic:
            mail["Auto-Submitted"] = "auto-generated"
        else:
            mail["User-Agent"] = "Mozilla Thunderbird"
        thread.append(mail["Message-ID"])
        seen = not series.unread and self.random.random() < (0.9 if (self.now - sent).days >= 3 else 0.3)
        flagged = not (series.bulk or series.unread) and self.random.random() < 0.015
        return DemoMail(mail.as_bytes(policy=mail.policy.clone(linesep="\r\n")), sent, seen, flagged)


def generate(now: datetime, seed: int = 0) -> list[DemoMail]:
    """An inbox in order of arrival, the last of it just before now."""
    script = tomllib.loads(files(__package__).joinpath("mail.toml").read_text(encoding="utf-8"))
    writer = _Writer(now, Random(seed), script["values"])
    inbox = [mail for series in script["series"] for mail in writer.series(_Series(**series))]
    inbox += (mail for group in script["single"] for mail in writer.single(**group))
    return sorted(inbox, key=lambda mail: mail.arrived)
