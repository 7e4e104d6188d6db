"""The plan: what a cycle will write to the server, as a value that can be printed."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from gspfolder.filing.folders import Folder, Mode, closed_reason, stand_ins
from gspfolder.filing.rules import Candidate, Hold, Rules, comes_back, hold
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

    @property
    def next_due(self) -> float:
        return min((reason.until for _, reason in self.held), default=math.inf)


def make_plan(
    candidates: Iterable[Candidate], folders: Mapping[int, Folder], rules: Rules, now: float
) -> Plan:
    by_folder, instead = defaultdict(list), stand_ins(folders.values(), rules.mode)
    coming_back = []
    for one in candidates:
        if one.sieved:
            coming_back += [one] * comes_back(one, rules, now)
        elif one.folder in instead:
            by_folder[instead[one.folder]].append(replace(one, folder=instead[one.folder], own_list=False))
        else:
            by_folder[one.folder].append(one)
    homeless = ((one, hold(one, rules.mode, rules, now)) for one in by_folder.pop(NO_FOLDER, ()))
    filings, held = [], [(one, replace(why, until=math.inf)) for one, why in homeless if why and why.need]
    for folder_id, mail in by_folder.items():
        folder = folders[folder_id]
        mode = folder.mode(rules.mode)
        why = closed_reason(folder, folders.values(), rules.mode)
        holds = [(one, Hold(why) if why else hold(one, mode, rules, now)) for one in mail]
        held += [(one, reason) for one, reason in holds if reason]
        if due := tuple(one for one, reason in holds if reason is None):
            filings.append(Filing(folder, mode, due))
    filings.sort(key=lambda filing: (-len(filing.mail), filing.folder.id))
    return Plan(tuple(filings), tuple(held), tuple(coming_back))
