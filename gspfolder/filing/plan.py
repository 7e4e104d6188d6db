"""The plan: what a cycle will write to the server, as a value that can be printed."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from gspfolder.filing.folders import Folder, Mode, closed_reason, stand_ins
from gspfolder.filing.rules import DIGEST_SENDER, Candidate, Hold, Rules, comes_back, hold, hold_from_archive
from gspfolder.learning.types import NO_FOLDER


@dataclass(frozen=True, slots=True)
class Filing:
    """Messages to put into one folder. Each carries the confidence it was chosen with."""

    folder: Folder
    mode: Mode
    mail: tuple[Candidate, ...]


@dataclass(frozen=True, slots=True)
class Plan:
    filings: tuple[Filing, ...] = ()
    held: tuple[tuple[Candidate, Hold], ...] = ()
    coming_back: tuple[Candidate, ...] = ()  # to the inbox, from where the Sieve script filed them
    archiving: tuple[Candidate, ...] = ()

    @property
    def next_due(self) -> float:
        return min((reason.until for _, reason in self.held), default=math.inf)


def make_plan(
    candidates: Iterable[Candidate], folders: Mapping[int, Folder], rules: Rules, now: float
) -> Plan:
    groups, instead = defaultdict(list), stand_ins(folders.values(), rules.mode)
    filings, held, coming_back = [], [], []
    for one in candidates:
        if one.sieved:
            coming_back += [one] * comes_back(one, rules, now)
        elif one.folder == NO_FOLDER:
            if (needed := hold(one, rules.mode, rules, now)) and needed.needs_owner:
                held.append((one, replace(needed, until=math.inf)))
        else:
            section = instead.get(one.folder)
            routed = one if section is None else replace(one, folder=section, own_list=False)
            mode = folders[routed.folder].mode(rules.mode)
            # A label alone would leave it in the inbox.
            leaves = mode is Mode.LABELS and (one.folder == rules.muted or one.mail.sender == DIGEST_SENDER)
            groups[routed.folder, Mode.FOLDERS if leaves else mode].append(routed)
    for (folder, mode), mail in groups.items():
        why = closed_reason(folders[folder], folders.values(), rules.mode)
        holds = [(one, Hold(why) if why else hold(one, mode, rules, now)) for one in mail]
        held += [(one, reason) for one, reason in holds if reason]
        if due := tuple(one for one, reason in holds if reason is None):
            filings.append(Filing(folders[folder], mode, due))
    filings.sort(key=lambda filing: (-len(filing.mail), filing.folder.id))
    return Plan(tuple(filings), tuple(held), tuple(coming_back))


def with_archiving(plan: Plan, read: Iterable[Candidate], rules: Rules, now: float) -> Plan:
    """`read` is the inbox's read mail that has no folder."""
    holds = {one: hold_from_archive(one, rules, now) for one in read}
    copies = {one.copy_id for one in holds}
    held = [pair for pair in plan.held if pair[0].copy_id not in copies]
    held += [(one, why) for one, why in holds.items() if why]
    return replace(plan, held=tuple(held), archiving=tuple(one for one in holds if not holds[one]))
