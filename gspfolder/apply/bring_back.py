"""Moves mail back to the inbox that the Sieve script has filed and that needs the owner."""

import time
from dataclasses import replace

from gspfolder.account.context import CycleContext
from gspfolder.apply.execute import Refusals, write_batch
from gspfolder.filing.plan import Plan
from gspfolder.filing.rules import comes_back
from gspfolder.store import mailboxes, messages
from gspfolder.store.journal import Action, Entry, Item


def bring_back(context: CycleContext, plan: Plan) -> None:
    mail, refusals = {one.copy_id: one for one in plan.coming_back}, Refusals()
    with context.db as db:
        messages.accept_sieved(db, {one.message for one in mail.values()})
    inbox = mailboxes.by_name(context.db).get("INBOX")
    if not inbox or context.state.paused:
        return

    def still_wanted(item: Item, flags: frozenset[str]) -> bool:
        return comes_back(replace(mail[item.copy_id], flags=flags), context.rules, time.time())

    for one in mail.values():
        entry = Entry(0, context.began, 0, Action.MOVE, True, one.folder, one.mailbox, inbox.id, inbox.name)
        with context.continue_on_refusal():
            items = [Item(one.copy_id, one.message)]
            context.stats.brought_back += write_batch(context, entry, items, still_wanted, refusals)
