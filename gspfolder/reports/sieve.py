"""An account's Sieve script, from its store alone."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from imapclient import imap_utf7

from gspfolder.account.job import Job
from gspfolder.account.plan import current_rules
from gspfolder.errors import GspfolderError
from gspfolder.filing.folders import Mode, closed_reason, stand_ins
from gspfolder.filing.rules import DELETED, Candidate, Rules, exclusion_reason, need
from gspfolder.filing.sieve import Paste, conditions
from gspfolder.filing.sieve.conditions import Condition
from gspfolder.filing.sieve.script import Writer
from gspfolder.filing.sieve.search import MIN_MATCHES, MIN_PRECISION, Sample, find_rules
from gspfolder.imap.quirks import GMAIL_MAILBOXES, PROTON_FOLDERS
from gspfolder.learning.predict import Predictor
from gspfolder.learning.types import CHUNK, NO_FOLDER, Prediction
from gspfolder.logs import printable
from gspfolder.mail.message import Message
from gspfolder.progress import Progress, no_progress
from gspfolder.sections import Section
from gspfolder.store import archive, folders, lessons, mailboxes, messages, sent
from gspfolder.store.database import Database, model
from gspfolder.store.state import AccountState


def sieve(
    db: Database, job: Job, progress: Progress = no_progress, paste: Paste | None = None
) -> tuple[str, str]:
    """The script, and a summary of it."""
    predictor = _predictor(db, job)
    rules = current_rules(db, job, AccountState(db).mode)
    mail = _StoredMail(db, job, rules, predictor)
    samples = list(mail.samples(progress))
    targets, aimed = _targets(db, rules, paste), mail.aimed_at_owner()
    writer = Writer(*targets, list(conditions.guards(rules)), [test.text for test in aimed], paste)
    found = find_rules(samples, {*targets[0], *targets[1]}, aimed)
    kept = writer.fitting(found)
    covered = len({sample for rule in kept for sample in rule.filed})
    summary = f"It covers {covered:,} of {mail.total:,} stored messages ({covered / (mail.total or 1):.0%})"
    if found:
        summary += f". Rules: {len(kept):,}. Folders: {len({rule.folder for rule in kept}):,}."
    else:
        summary += (
            f": no rule for a list, an offer or a newsletter is {MIN_PRECISION:.0%} right on {MIN_MATCHES} "
            "or more and hides nothing that needs you."
        )
    if len(kept) < len(found):
        summary += f" Left out, to stay under 32 KB: {len(found) - len(kept):,}."
    return f"# Written by `gspfolder sieve`. {summary}\n{writer.script(kept)}", summary


def _predictor(db: Database, job: Job) -> Predictor:
    """Refuses an account for which there can be no script."""
    known = mailboxes.by_name(db)
    if AccountState(db).mode is Mode.LABELS or any(name.startswith(GMAIL_MAILBOXES) for name in known):
        raise GspfolderError("Gmail does not run Sieve scripts; let `gspfolder run` file this account.")
    trained, streams = model(db, "model"), model(db, "streams")
    if not (trained and streams):
        raise GspfolderError("Nothing has been learned yet; run `gspfolder run --once` first.")
    if "INBOX" not in (written.upper() for written in job.account.watch):
        raise GspfolderError("A script takes mail on its way to the inbox, but `watch` leaves the inbox out.")
    return Predictor.from_bytes(trained, streams, job.engine, lessons.load(db))


def _targets(db: Database, rules: Rules, paste: Paste | None) -> tuple[dict[int, list[str]], dict[int, str]]:
    """The mailboxes and the keywords that take mail, but for those to which `waits` gives a wait."""
    every, spellings, keywords = folders.load(db).values(), {}, {}
    for folder in every:
        if closed_reason(folder, every, rules.mode) or rules.waits.get(folder.id):
            continue
        if folder.mode(rules.mode) is Mode.KEYWORDS:
            keywords[folder.id] = folder.keyword
        elif folder.mailbox and (mailbox := mailboxes.get(db, folder.mailbox)).listed:
            name = mailbox.name.removeprefix(f"{PROTON_FOLDERS}/" if paste is Paste.PROTON else "")
            if printable(name) == name and not (paste and "${" in name):  # fileinto cannot escape a variable
                # Sieve names a mailbox in UTF-8, but Cyrus by default expects IMAP's modified UTF-7.
                other = name if paste is Paste.PROTON else imap_utf7.encode(name).decode()
                spellings[folder.id] = list(dict.fromkeys((name, other)))
    return spellings, {folder: keyword for folder, keyword in keywords.items() if keyword}


class _StoredMail:
    """The stored mail, predicted anew.

    The store does not say which filed mail needed the owner, and the owner may have redirected it since.
    """

    def __init__(self, db: Database, job: Job, rules: Rules, predictor: Predictor) -> None:
        self.db, self.rules, self.predictor, self.username = db, rules, predictor, job.account.username
        self.own = sent.own_addresses(db, job.account.username)
        self.sent_ids = {hashed for (hashed,) in db.execute("SELECT hash FROM sent_ids")}
        self.stand_ins = stand_ins(folders.load(db).values(), rules.mode)
        self.total = 0
        self.delivered_to: set[str] = set()
        self.readers: Counter[str] = Counter()  # whom mailings name: the owner, under any alias
        self.id_hosts: set[str] = set()  # of the Message-IDs that the owner's mail clients make

    def samples(self, progress: Progress) -> Iterator[Sample]:
        keys = archive.keys(self.db)
        for start in range(0, len(keys), CHUNK):
            progress("Checking stored mail", start, len(keys))
            stored = list(archive.load(self.db, keys[start : start + CHUNK], self.username))
            self.total += len(stored)
            for one in stored:
                self._note_owner(one.example.message)
            tested = [one for one in stored if self._meets_rules(one.example.message)]
            mail = [one.example.message for one in tested]
            yield from map(self._sample, tested, self.predictor.predict(mail, urgent=[False] * len(mail)))

    def aimed_at_owner(self) -> list[Condition]:
        """A script cannot look into Sent, so it knows a reply by the host in its parent's Message-ID."""
        aliases = {address for address, times in self.readers.items() if times > 1}
        addresses = {address for address in self.own | self.delivered_to | aliases if "@" in address}
        hosts = self.id_hosts | {address.rpartition("@")[2] for address in addresses}
        if not addresses:
            return [Condition("true", lambda _: True)]
        hosts_unknown = self.sent_ids and not self.id_hosts
        replies = conditions.IS_REPLY if hosts_unknown else conditions.replies_to(hosts)
        return [conditions.addressed_to(addresses), replies]

    def _meets_rules(self, message: Message) -> bool:
        """Not if the guards exempt it. Nor if it was forwarded: the server saw other headers than these."""
        return not (message.forwarder or message.automatic or exclusion_reason(message, set(), self.rules))

    def _note_owner(self, message: Message) -> None:
        if message.delivered_to != message.list_address:
            self.delivered_to.add(message.delivered_to)
        if not message.list_id and len(message.recipients) == 1 and message.bulk:
            self.readers.update(message.recipients)
        for message_id in (message.message_id, *message.references):
            if sent.hashed(message_id) in self.sent_ids:
                self.id_hosts.add(message_id.rpartition("@")[2].lower())

    def _sample(self, stored: messages.Stored, prediction: Prediction) -> Sample:
        """It belongs where the owner put it, or else where it would be filed today."""
        example, message = stored.example, stored.example.message
        folder = example.label if example.is_correction else prediction.sure_folder or NO_FOLDER
        folder = (prediction.muted and self.rules.muted) or folder
        excluded = exclusion_reason(message, stored.flags - {DELETED}, self.rules)
        replies = any(sent.hashed(parent) in self.sent_ids for parent in message.references[-1:])
        mail = Candidate(message, attention=prediction.attention, machine=prediction.machine)
        needed = need(replace(mail, own_list=prediction.section is Section.LISTS, replies_to_owner=replies))
        place = None if excluded else self.stand_ins.get(folder, folder)
        return Sample(replace(message, text="", quoted=""), place, prediction.section, needed is not None)
