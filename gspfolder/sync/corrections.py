"""Draws the conclusions from the mirror: what the owner moved, what that teaches, and which mail is gone."""

import random
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from sqlite3 import Row

from gspfolder.account.context import CycleContext
from gspfolder.filing.feedback import FilingState, Observation, after_restore, interpret, merged_into
from gspfolder.filing.folders import MUTED, Mode, Origin, Purpose, State, keyword_for, keyword_prefix
from gspfolder.filing.rules import DELETED, SEEN
from gspfolder.filing.sieve import SIEVE_KEYWORD
from gspfolder.learning.types import Gesture, LabelSource
from gspfolder.mail.message import DAY, Message
from gspfolder.store import backlog, filing_states, folders, journal, lessons, mailboxes, messages, mirror
from gspfolder.store.database import scrub
from gspfolder.store.journal import Phase
from gspfolder.store.mirror import Copy
from gspfolder.store.state import Tidied
from gspfolder.sync.discards import discarded_unread

LATE_DELIVERY = DAY  # the longest that a fetcher is taken to lag behind
MANY = 8  # messages at once, from which a move may be tidying, and old mail that turns up is an import
MANY_FOLDERS = 3  # from which so much mail, moved back to the inbox, is tidying
TIDYING_LASTS = 600.0  # seconds; a mail client moves in batches, so a cycle may see only a part
HELD_SHARE = 0.75  # from which the moved mail has in common that it was held needlessly
SAMPLE = 300  # messages that are read to tell tidying


@dataclass(frozen=True, slots=True)
class _Move:
    """A change of folder that is the owner's doing."""

    key: int
    was: FilingState
    state: FilingState
    seen_before: bool
    gesture: Gesture | None


def conclusions_must_wait(context: CycleContext) -> bool:
    """A mailbox was reset, and the whole mirror has not been checked for a restore since."""
    return not context.restored and bool(mailboxes.strongest_reset(context.db))


def review(context: CycleContext) -> None:
    """Compare each changed message with where it was left, and record what that teaches."""
    db = context.db
    if conclusions_must_wait(context):
        return
    # A write of unknown outcome may be what moved a message, so the owner cannot be credited yet.
    doubts = [Phase.OPEN, Phase.DELETING] + ([] if context.server.writable else [Phase.UNCONFIRMED])
    in_doubt = journal.messages_in_doubt(db, *doubts)
    with db:
        reviewer = _Reviewer(context)
        for key in messages.dirty(db):
            if key not in in_doubt:
                reviewer.review(key)
        reviewer.finish()
    if reviewer.gone:
        scrub(db)


class _Reviewer:
    def __init__(self, context: CycleContext) -> None:
        self.context, self.db, self.now = context, context.db, time.time()
        self.folders = folders.load(self.db)
        self.in_mailbox = {folder.mailbox: folder.id for folder in self.folders.values() if folder.mailbox}
        self.with_keyword = {folder.keyword: folder.id for folder in self.folders.values() if folder.keyword}
        self.watched = {m.id: m for m in mailboxes.by_name(self.db).values() if m.watched}
        self.inboxes = {key for key, m in self.watched.items() if not context.layout.special(m.name)}
        tagged = context.layout.mode is Mode.KEYWORDS
        self.prefix = keyword_prefix(context.job.account.parent) if tagged else None
        self.old_before = (context.state.last_look or 0) - LATE_DELIVERY
        self.rolled_back = mirror.back_under_old_uids(self.db) if context.restored else set()
        self.muted = muted.id if (muted := folders.muted(self.db)) else None
        self.gone: list[int] = []
        self.discarded: dict[int, bool] = {}  # what has left the inbox for no folder, and whether it was held
        self.moves: defaultdict[int | None, list[_Move]] = defaultdict(list)  # by folder; None is the inbox
        self.turned_up: list[int] = []
        self.left: Counter[int] = Counter()  # by folder: messages that left it and teach nothing

    def review(self, key: int) -> None:
        copies = mirror.of_message(self.db, key)
        live = [copy for copy in copies if copy.present and DELETED not in copy.flags]
        if not live and not self.context.mirror_is_whole:
            return  # it may be in a mailbox that could not be listed
        was, row = filing_states.load(self.db, key)
        found_in = frozenset(folder for copy in live for folder in self._folders_of(copy))
        found_in = self._asked_for(was, found_in) or found_in
        now = Observation(
            folders=found_in,
            watched=any(copy.mailbox in self.inboxes for copy in live),
            seen_before=any(copy.was_present for copy in copies),
            moved_by_owner=self._moved_by_owner(copies, live),
            prediction=row["prediction"],
            restored_to=journal.still_filed_in(self.db, key) if found_in and was.folder is None else None,
            tagged=self.prefix is not None,
            folder_is_gone=was.folder in self.folders and self.folders[was.folder].state.is_gone,
            sieved=self._sieved(live, found_in),
        )
        is_new = was.folder is None and all(copy.was_present is None for copy in copies)
        if self.context.restored and not is_new:
            state = self._follow_restore(key, was, now)
        elif (state := interpret(was, now)) != was:
            unread = bool(live) and all(SEEN not in copy.flags for copy in live)
            gesture = self._gesture(was, state, row, unread)
            self._note(_Move(key, was, state, now.seen_before, gesture), now.sieved)
        elif is_new and any(map(self._was_put_there, live)):
            self.turned_up.append(key)
        doubled = self._doubled(state, live)
        self.context.stats.doubled += doubled and now.moved_by_owner
        filing_states.note_reviewed(self.db, key, doubled)
        in_inbox = [copy for copy in copies if copy.was_present and copy.mailbox in self.inboxes]
        if in_inbox and not now.watched and found_in <= {was.folder} and not self.context.restored:
            self.discarded[key] = bool(row["attention"]) and all(SEEN not in copy.flags for copy in in_inbox)
        if not any(copy.present for copy in copies):
            self.gone.append(key)

    def _gesture(self, was: FilingState, now: FilingState, row: Row, unread: bool) -> Gesture | None:
        if self.muted and self.muted in (was.folder, now.folder):
            return Gesture.MUTE if now.folder == self.muted else Gesture.UNMUTE
        if now.folder is None:
            return Gesture.HOLD if unread and (row["machine"] or row["own_list"]) else None
        # In a folder such as "To pay", held mail still needs the owner.
        target = self.folders.get(now.folder)
        made = target and (target.is_section or target.origin is Origin.MADE)
        ours = made or now.folder == row["prediction"]
        return Gesture.RELEASE if unread and ours and was.folder is None and row["attention"] else None

    def _asked_for(self, was: FilingState, found_in: frozenset[int]) -> frozenset[int]:
        """The owner adds the label or keyword of a folder that has a purpose beside the one that mail has."""
        purposeful = frozenset(key for key in found_in if key in self.folders and self.folders[key].purpose)
        return found_in & {self.muted} or (frozenset() if was.folder in purposeful else purposeful)

    def _was_put_there(self, copy: Copy) -> bool:
        """Whether it came into an inbox since the last review, with too old a date for a delivery.

        Under a lower UID it was there before, and the server has only now shown it.
        """
        if copy.mailbox not in self.inboxes or copy.arrived >= self.old_before:
            return False
        return 0 < self.watched[copy.mailbox].reviewed_below <= (copy.uid or 0)

    def _follow_restore(self, key: int, was: FilingState, now: Observation) -> FilingState:
        """Mail that is back in the inbox is filed again only if the owner cannot have moved it there."""
        if (state := after_restore(was, now)) != was:
            filing_states.save_restored(self.db, key, state)
        is_back = state.folder is None and (was.folder is not None or now.moved_by_owner)
        if is_back and now.watched and key not in self.rolled_back:
            backlog.mark(self.db, [key])
        return state

    def _note(self, move: _Move, sieved: bool) -> None:
        was, state = move.was, move.state
        if state.folder != was.folder and (state.label_source or state.not_folder is not None):
            self.moves[state.folder].append(move)
            return
        self._save_without_lesson(move.key, was, state)
        if sieved and state.folder is not None and was.folder is None:
            messages.update(self.db, move.key, sieved=True)
            folders.note_used(self.db, state.folder, self.now)

    def _save_without_lesson(self, key: int, was: FilingState, state: FilingState) -> None:
        filing_states.save(self.db, key, state, None)
        if was.folder is not None and state.folder != was.folder:
            self.left[was.folder] += 1

    def _sieved(self, live: list[Copy], found_in: frozenset[int]) -> bool:
        """False in a folder that was only just found, as after a lost store, whose mail must teach."""
        known = all(key in self.folders and self.folders[key].used is not None for key in found_in)
        return known and any(copy.was_present is None and SIEVE_KEYWORD in copy.flags for copy in live)

    def _moved_by_owner(self, copies: list[Copy], live: list[Copy]) -> bool:
        """Whether a new copy is the owner's doing, and not a second delivery of the same message."""
        if not (earlier := [copy for copy in copies if copy.was_present is not None]):
            return False
        staying = [copy for copy in live if copy.was_present]
        none_left = 0 < len(staying) == sum(bool(copy.was_present) for copy in earlier)
        staying_in, arrivals = {copy.mailbox for copy in staying}, {copy.arrived for copy in earlier}

        def delivered(new: Copy) -> bool:
            takes_deliveries = new.mailbox in self.watched or SIEVE_KEYWORD in new.flags
            arrived_anew = takes_deliveries and new.arrived not in arrivals  # a copy keeps its date
            return new.mailbox in staying_in or (none_left and arrived_anew)

        return any(copy.was_present is None and not delivered(copy) for copy in live)

    def _folders_of(self, copy: Copy) -> set[int]:
        if copy.mailbox in self.in_mailbox:
            return {self.in_mailbox[copy.mailbox]}
        for flag in sorted(copy.flags - self.with_keyword.keys()) if self.prefix else ():
            name = flag.removeprefix(self.prefix or "")
            if name != flag and name.replace("-", "").replace("_", "").isalnum() and name.isascii():
                self.with_keyword[flag] = self._adopt(name, flag)
        return {self.with_keyword[flag] for flag in copy.flags & self.with_keyword.keys()}

    def _adopt(self, name: str, keyword: str) -> int:
        """The section or rejected folder that would have had this keyword, or else a new folder."""
        for folder in sorted(folders.load(self.db).values(), key=lambda f: not f.is_section):
            waiting = folder.is_section or (folder.state is State.DELETED and not folder.mailbox)
            wanted = keyword_for(folder, self.context.job.account.parent, ())
            if waiting and not folder.keyword and wanted == keyword:
                folders.bind(self.db, folder.id, keyword=keyword)
                if folder.is_section and not folder.mailbox:
                    folders.update(self.db, folder.id, origin=Origin.ADOPTED)
                self.context.state.needs_training = True
                return folder.id
        new = folders.adopt(self.db, name, Origin.ADOPTED, is_request=True)
        folders.bind(self.db, new, keyword=keyword)
        self.folders = folders.load(self.db)
        self.muted = new if name == MUTED.lower() else self.muted
        return new

    def _doubled(self, state: FilingState, live: list[Copy]) -> bool:
        """Mail we moved that is in a second mailbox too: by the owner, another client or a restore."""
        copied = state.pinned or self.context.restored
        ours = state.folder is not None and state.label_source is None and copied
        return ours and not self.context.server.gmail and len({copy.mailbox for copy in live}) > 1

    def finish(self) -> None:
        db, self.folders = self.db, folders.load(self.db)
        if len(self.turned_up) >= MANY or self.context.restored:
            backlog.mark(db, self.turned_up)
        else:
            filing_states.note_turned_up(db, self.turned_up)
        drained: set[int | None] = set(self.left)
        for folder, moves in self.moves.items():
            tidying = self._is_tidying(folder, moves)
            self._note_gestures(moves, tidying)
            if not tidying:
                self._learn(folder, moves)
                drained |= {move.was.folder for move in moves}
                continue
            self.context.state.tidied = Tidied(folder, self.now)
            for move in moves:
                unlabelled = replace(move.state, label_source=None, not_folder=None)
                self._save_without_lesson(move.key, move.was, unlabelled)
        for folder in sorted(filter(None, drained)):
            self._follow_merge(folder)
        self._note_discards()
        for key in self.gone:
            messages.purge(db, key)
        if self.gone:
            folders.forget_words_of_empty_folders(db)
        if self.context.mirror_is_whole:
            mailboxes.note_reviewed(db)
            self.context.state.last_look = self.context.began

    def _is_tidying(self, folder: int | None, moves: Sequence[_Move]) -> bool:
        state = self.context.state
        only_found = not any(move.seen_before for move in moves)
        if folder is not None and only_found:
            target = self.folders[folder]
            if target.origin is Origin.OWN or (target.section and not state.first_sort_done):
                return False  # it was sorted there bit by bit, and has only now been found
        goes_on = state.tidied.folder == folder and abs(self.now - state.tidied.time) < TIDYING_LASTS
        if goes_on or (self.context.restored and state.first_sort_done):
            return True
        released = sum(move.gesture is Gesture.RELEASE for move in moves)
        if len(moves) < MANY or released > HELD_SHARE * len(moves):
            return False
        if not self.context.mirror_is_whole and (state.first_sort_done or not only_found):
            return True  # the rest of the move may be out of sight
        origins = {self.folders.get(move.was.folder or 0) for move in moves}
        if len(origins) == 1 and (origin := origins.pop()) and not origin.is_section:
            return False  # they have their folder in common
        from gspfolder.filing import tidying  # slow to import

        moved = self._sample([move.key for move in moves])
        if folder is None:  # a whole list counts as one sender, so the folders tell too
            return len(origins) >= MANY_FOLDERS or tidying.has_many_senders(moved)
        every = self._sample(messages.with_text(self.db))
        return tidying.has_many_senders(moved) and not tidying.has_a_word_in_common(moved, every)

    def _sample(self, keys: Sequence[int]) -> list[Message]:
        some = random.Random(0).sample(keys, min(len(keys), SAMPLE))
        return [mail for key in some if (mail := messages.text(self.db, key))]

    def _learn(self, folder: int | None, moves: Sequence[_Move]) -> None:
        for move in moves:
            corrected = move.state.label_source is LabelSource.CORRECTED or move.state.not_folder is not None
            filing_states.save(self.db, move.key, move.state, self.now if corrected or move.gesture else None)
            self.context.stats.corrections += corrected
            if corrected:
                self.context.state.needs_training = True
        if folder is not None:
            if self.folders[folder].used is None:
                self.context.state.needs_training = True  # its first mail
            folders.note_used(self.db, folder, self.now)
            if self.folders[folder].purpose in (Purpose.NOTHING, Purpose.MATTER, Purpose.KIND):
                folders.update(self.db, folder, asks=True)

    def _note_gestures(self, moves: Sequence[_Move], tidying: bool) -> None:
        """Many senders' mailings can be muted at once, but "select all" must mute no bank or friend."""
        for move in moves if not self.context.restored else ():
            mailing = move.gesture is Gesture.MUTE and (messages.text(self.db, move.key) or Message()).bulk
            if move.gesture and (not tidying or mailing or move.gesture is Gesture.UNMUTE):
                lessons.add(self.db, move.key, move.gesture, self.now)
                self.context.state.needs_training |= move.gesture in (Gesture.MUTE, Gesture.UNMUTE)

    def _note_discards(self) -> None:
        held = [key for key, was_held in self.discarded.items() if was_held]
        if held and len(self.discarded) >= MANY and len(held) <= HELD_SHARE * len(self.discarded):
            from gspfolder.filing import tidying  # slow to import

            held *= not tidying.has_many_senders(self._sample(list(self.discarded)))
        for key in discarded_unread(self.context, held):
            lessons.add(self.db, key, Gesture.DISCARD, self.now)

    def _follow_merge(self, folder: int) -> None:
        """A section holds mail of many sorts, so moves into or out of one remain single corrections."""
        ordinary = {key for key, one in self.folders.items() if not (one.is_section or one.purpose)}
        if folder not in ordinary or folders.sizes(self.db)[folder]:
            return
        went = filing_states.taken_out_of(self.db, folder, self.now - DAY) + [None] * self.left[folder]
        if (into := merged_into(went)) is not None and into in ordinary:
            folders.merge(self.db, folder, into)
            self.context.stats.folder_changes += 1
