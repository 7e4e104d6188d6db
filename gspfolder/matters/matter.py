"""Grows a matter case by case. A logistic regression weighs what ties a case to its name and to its mail.

tools/fit_matters.py fits the weights. To add evidence, add a feature here and refit.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from importlib.resources import files
from math import exp, log, log1p

from gspfolder.matters.cases import FEW, Case, Letter, Mail
from gspfolder.matters.names import Name
from gspfolder.matters.spellings import Word, spellings

WEIGHTS: dict[str, float] = json.loads(files(__package__).joinpath("weights.json").read_bytes())
MOST_NAMING, MOST_SHARE = 40, 0.015  # a word is rare in up to so many cases, or this share of the mail
SURE, LIKELY = 0.8, 0.7  # the probabilities from which a case draws others in, and is taken
ENOUGH = 0.7  # the support that a name alone must find
MOST_CASES, TRIES = 40, 4  # that draw others in; that are tried as the first
SEASON, SLACK = 75, 40  # days that count as near; days around a trip, in which its word is enough
REGULAR = 5  # messages, from which a sender has a stream

Evidence = defaultdict[Case, defaultdict[str, float]]


class Matter:
    def __init__(self, name: Name, mail: Mail, refused: Iterable[Letter] = ()) -> None:
        """The owner has taken the `refused` letters out of the folder."""
        self.name, self.mail, self._refused = name, mail, mail.cases_of(refused)
        self.most = max(MOST_NAMING, MOST_SHARE * len(mail.letters))
        self.words: list[Word] = []  # the rare ones
        self._named: Evidence = defaultdict(lambda: defaultdict(float))
        self._headed: list[Case] = []  # a name of one word is their subject's, or their destination
        self._signed: set[Letter] = set()  # broadcasts of a sender who has that name
        for alternatives in (parts := spellings(name.words)):
            for case in set().union(*(self._look_for(word, alone=len(parts) == 1) for word in alternatives)):
                self._named[case]["share of the name"] += 1 / len(parts)
        self.naming = {one for case in self._named for one in case.letters} | self._signed

    def _look_for(self, word: Word, alone: bool) -> list[Case]:
        cases = [case for case in self.mail.cases if word.pattern.search(case.text)]
        signed = {one for one in self.mail.broadcasts if word.pattern.fullmatch(one.mail.sender_name)}
        if len(cases) + len(signed) > self.most:
            return []
        self.words.append(word)
        cases = list(filter(self._is_of_its_time, cases))
        self._signed |= signed if alone else set()
        alone &= word.sort not in ("town", "part")
        rare, is_place = word.weight / (1 + (len(cases) / 25) ** 2), word.sort in ("place", "town")
        for case in cases:
            near = sum(abs(other.first - case.first) < SEASON for other in cases)
            headed, its = bool(word.pattern.search(case.subjects)), self._named[case]
            found = {word.sort: 1, "word of the season": near / (len(cases) + 1)}
            found["destination"], found["named person"] = is_place and case.is_travel, case.is_personal
            found["named order"], found["few named"] = case.is_order and word.sort == "thing", 1 / len(cases)
            found["opens"] = log1p(sum(any(map(word.pattern.search, one.lines[:4])) for one in case.letters))
            its |= {name: max(its[name], rare * value) for name, value in found.items()}
            meant = case.is_personal if word.sort == "thing" else not case.is_mailing
            if alone and (headed or found["destination"]) and meant and case not in self._refused:
                self._headed.append(case)
        return cases

    def names_its_stream(self, one: Letter) -> bool:
        """Whether the word is in most of what a machine sends, as its own name is."""
        mail = {other for other in self.mail.letters if other.mail.sender == one.mail.sender}
        return bool(one.section) and len(mail) >= REGULAR and 3 * len(self.naming & mail) > 2 * len(mail)

    def may_begin_with(self, one: Letter) -> bool:
        """Whether it is a person's or a booking, or has a reference that other mail or the name bears out."""
        if not (case := self.mail.case_of.get(one)):
            return False
        ordered = case.has_code and any(word.sort == "thing" for word in self.words)
        return case.is_personal or case.is_travel or len(case.letters) > 1 or ordered

    def letters(self, placed: Iterable[Letter] = (), gathered: Iterable[Letter] = ()) -> set[Letter]:
        """From what the owner has placed or, if that leads nowhere, from the name. What was gathered before
        says which of the name's cases is meant, and is no evidence for more."""
        start, before = self.mail.cases_of(placed), self.mail.cases_of(gathered)
        core = self._grown(start) if start else []
        if sum(len(case.letters) for case in core) < FEW and (named := self._by_name_alone(start, before)):
            core = self._grown(list(dict.fromkeys(core + named)))
        likely = [case for case, p in self._probabilities(core).items() if p >= LIKELY] if core else []
        trip = [one.toordinal() for case in core if case.is_travel for one in case.dates]
        headed = (c for c in self._headed if not trip or min(trip) - SLACK < c.first < max(trip) + SLACK)
        return {one for case in (*core, *likely, *headed, *before) for one in case.letters} | self._signed

    def _by_name_alone(self, start: list[Case], before: list[Case]) -> list[Case]:
        """Grows each of the likeliest cases, and takes what has the most support."""
        alone = self._probabilities([])
        timely = [case for case in alone if all(abs(case.first - one.first) < SEASON for one in start)]
        tries = sorted([case for case in before if case in alone] or timely, key=alone.__getitem__)
        grown = (self._grown([case]) for case in tries[-TRIES:])
        best = max(grown, key=lambda cases: sum(alone.get(case, 0) for case in cases), default=[])
        if best[1:] and self._probabilities(best[1:]).get(best[0], 0) < LIKELY / 2:
            best = best[1:]  # a passing remark has led to them
        return best if sum(alone.get(case, 0) for case in best) >= ENOUGH else []

    def _grown(self, cases: list[Case]) -> list[Case]:
        while len(cases) < MOST_CASES and (found := self._probabilities(cases)):
            if found[best := max(found, key=found.__getitem__)] < SURE:
                break
            cases = [*cases, best]
        return cases

    def _probabilities(self, cases: Sequence[Case]) -> dict[Case, float]:
        evidence = self.evidence(cases)
        logits = (sum(WEIGHTS[name] * value for name, value in its.items()) for its in evidence.values())
        return {case: 1 / (1 + exp(min(-logit, 50))) for case, logit in zip(evidence, logits, strict=True)}

    def evidence(self, cases: Sequence[Case]) -> dict[Case, defaultdict[str, float]]:
        """The features of each other case that anything ties to the name or to these cases."""
        found: Evidence = defaultdict(lambda: defaultdict(float))
        found |= {case: named.copy() for case, named in self._named.items()}
        self._by_marks(cases, found)
        away = self._by_days(cases, found)
        span = away.union(*((case.first, case.last) for case in cases))
        first, last = min(span, default=0), max(span, default=0)
        has_an_order = any(case.is_order for case in cases)
        for case, its in found.items():
            if cases:
                its["gap"] = log1p(max(first - case.last, case.first - last, 0) / 15)
                its["trip"], its["gap to the trip"] = bool(away), bool(away) * its["gap"]
                its["another order"] = case.is_order and has_an_order
                its["order in a trip"], its["size"] = case.is_order and bool(away), log1p(len(cases))
                its["journey without a trip"] = case.is_travel and not away
            its |= {sort: log1p(2 * its[sort]) for sort in ("names", "words", "numbers", "firms")}
            its |= {"bias": 1, "first": not cases, "person": case.is_personal, "journey": case.is_travel}
            its["letters"] = log(len(case.letters))
            its["busy sender"] = log(self.mail.cases_from[case.sender])
        others = (case for case in found.keys() - {*cases, *self._refused} if len(case.letters) <= self.most)
        return {case: found[case] for case in sorted(others, key=lambda case: case.letters[0].key)}

    def _by_marks(self, cases: Collection[Case], found: Evidence) -> None:
        """What is rare and shared, such as a product's name or an amount, other than the folder's word."""
        for (sort, mark), size in Counter(mark for case in cases for mark in case.marks).items():
            having = self.mail.by_mark[sort, mark]
            if size < len(having) <= 4 * size + 8 and not any(w.pattern.match(mark) for w in self.words):
                senders = {case.sender for case in having if case in cases and sort != "firms"}
                rarity = (size / len(having)) ** 2 * (1 - len(having) / len(self.mail.cases))
                for case in (case for case in having if case.is_personal or senders != {case.sender}):
                    found[case][sort] += rarity
                    found[case]["names"] += rarity * (mark in self.mail.names)

    def _by_days(self, cases: Collection[Case], found: Evidence) -> set[int]:
        """Returns the days of their journeys, with one before and after."""
        stays = [case.stay for case in cases if case.stay and not case.is_order]
        journeys = [case.stay for case in cases if case.stay and case.is_travel]
        away = {day for stay in journeys for day in range(stay.start - 1, stay.stop + 1)}
        ends = {day + slack for stay in stays for day in (stay[0], stay[-1]) for slack in (-1, 0, 1)}
        for case, its in found.items():
            its["another journey"] = bool(away and case.is_travel and case.stay)
        for case in {case for day in away | ends for case in self.mail.by_day.get(day, ())}:
            stay, days = case.stay, case.days & away
            same_ends = len(stay) > 1 and ends.issuperset((stay[0], stay[-1]))
            if case.is_travel and (days or any(other[0] in stay for other in stays)):
                found[case] |= {"another journey": 0, "same ends": same_ends}
                found[case]["same journey" if away.issuperset(stay) else "near journey"] = 1
            elif days:
                found[case] |= {"same ends": same_ends, "person's day": case.is_personal}
                found[case]["planned"] = min(max(min(days) - case.first, 0) / 30, 1)
        return away

    def _is_of_its_time(self, case: Case) -> bool:
        """Whether it is of the year in the name and, if it is a booking, of the month."""
        year, month = self.name.year, self.name.month
        in_year = year in (None, *(one.year for one in case.dates)) or str(year) in case.text
        return in_year and (not case.is_travel or month in (None, *(one.month for one in case.dates)))
