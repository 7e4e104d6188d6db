"""Proposes rules for lists, offers and newsletters, and keeps those that the stored mail bears out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass

from gspfolder import parameters
from gspfolder.filing.sieve import conditions
from gspfolder.filing.sieve.conditions import HAS_LIST_ID, HAS_UNSUBSCRIBE, IS_GENERATED, IS_REPLY, Condition
from gspfolder.mail.message import DAY, Message
from gspfolder.sections import Section

MIN_PRECISION = 0.99
MIN_MATCHES = 10


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    """A stored message that passes the guards, and what should become of mail like it."""

    message: Message
    folder: int | None  # None: it belongs in the inbox
    section: Section | None
    needs_owner: bool


@dataclass(frozen=True)
class Rule:
    folder: int
    conditions: tuple[Condition, ...]
    filed: frozenset[Sample]
    for_list: bool


def find_rules(samples: Sequence[Sample], folders: Set[int], aimed: Sequence[Condition]) -> list[Rule]:
    """Rules for these folders. A list post that meets one of `aimed` is meant for the owner.

    Each rule is checked on all the mail that it matches, so the order of the rules does not matter.
    """
    rules: list[Rule] = []
    covered: set[Sample] = set()

    def consider(tests: tuple[Condition, ...], mail: Sequence[Sample], for_list: bool) -> None:
        matched = frozenset(one for one in mail if all(test.holds(one.message) for test in tests))
        folder = _folder_of(matched)
        if folder is not None and folder in folders and not matched <= covered:
            rules.append(Rule(folder, tests, matched, for_list))
            covered.update(matched)

    for list_id, mail in _large_groups(samples, lambda sample: sample.message.list_id):
        if tests := _for_list(list_id, mail):
            for_everyone = [one for one in mail if not any(test.holds(one.message) for test in aimed)]
            consider(tests, for_everyone, for_list=True)
    for sender, mail in _large_groups(samples, lambda sample: sample.message.sender):
        for tests in _for_broadcasts(sender, mail):
            consider(tests, mail, for_list=False)
    return rules


def _folder_of(matched: Set[Sample]) -> int | None:
    """Where a rule that matches these should file, or None if they do not bear out a rule."""
    days = {(one.message.date or 0) // DAY for one in matched}
    if len(matched) < MIN_MATCHES or len(days) < parameters.MIN_DAYS:
        return None
    if any(one.needs_owner for one in matched):
        return None
    [(folder, right)] = Counter(one.folder for one in matched).most_common(1)
    return folder if right >= MIN_PRECISION * len(matched) else None


def _for_list(list_id: str, mail: Sequence[Sample]) -> tuple[Condition, ...]:
    """Empty unless this is a discussion list with a List-Id header."""
    [(address, _)] = Counter(one.message.list_address for one in mail).most_common(1)
    # The store makes up an id for a list that sends no List-Id.
    made_up = list_id == address.replace("@", ".") and not any(one.message.discussion for one in mail)
    if made_up or 2 * sum(one.section is Section.LISTS for one in mail) <= len(mail):
        return ()
    to_list = [conditions.addressed_to([address])] if "@" in address else []
    return conditions.list_is(list_id), *to_list


def _for_broadcasts(sender: str, mail: Sequence[Sample]) -> Iterator[tuple[Condition, ...]]:
    """Any subject will do, so the headers must be those of the sender's mailings."""
    mailings = [one for one in mail if one.section and one.section.is_broadcast and one.message.bulk]
    usual: tuple[Condition, ...] = (conditions.sender_is(sender), HAS_UNSUBSCRIBE, ~IS_REPLY)
    if not any(IS_GENERATED.holds(one.message) for one in mailings):
        usual += (~IS_GENERATED,)
    for list_id, _ in _large_groups(mailings, lambda sample: sample.message.list_id):
        yield *usual, conditions.list_is(list_id)
    if any(not one.message.list_id for one in mailings):
        yield *usual, ~HAS_LIST_ID
    if len({one.message.list_id for one in mailings}) >= MIN_MATCHES:  # each campaign has its own id
        yield usual


def _large_groups(samples: Iterable[Sample], key: Callable[[Sample], str]) -> list[tuple[str, list[Sample]]]:
    """Those with enough mail for a rule, the largest first."""
    groups = defaultdict(list)
    for sample in samples:
        groups[key(sample)].append(sample)
    large = ((name, some) for name, some in groups.items() if name and len(some) >= MIN_MATCHES)
    return sorted(large, key=lambda group: (-len(group[1]), group[0]))
