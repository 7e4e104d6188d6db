"""Looks for whatever would make an account's first cycle fail. It writes nothing."""

import os
from typing import Any

from gspfolder.account.job import Job
from gspfolder.account.plan import unknown_waits
from gspfolder.apply.folders import may_replace, no_children
from gspfolder.errors import GspfolderError, UsageError
from gspfolder.filing.folders import Mode, keyword_prefix
from gspfolder.imap import access, providers
from gspfolder.imap.layout import Layout
from gspfolder.imap.server import Refused, Server, open_server
from gspfolder.store.database import read_store


def check(job: Job) -> dict[str, Any]:
    """The fields of `check --json`."""
    _check_state_folder(job)
    # Writable only for SELECT: under EXAMINE a server does not say which flags it keeps.
    with open_server(job.name, job.account, writable=True) as server:
        layout = Layout(server, job.account)
        prefix = keyword_prefix(job.account.parent)
        if layout.mode is Mode.FOLDERS:
            access.require_moving(server)
        if missing := layout.missing_watched():
            raise UsageError(missing[0])
        watched = {}
        for name in layout.watched():
            server.status(name)
            watched[layout.path(name)] = server.select(name, write=True).exists
            server.bodies(list(server.all_uids(last=1)))
            if layout.mode is Mode.KEYWORDS:
                access.require_keywords(server, name, prefix)
            elif layout.mode is Mode.FOLDERS:
                access.require_round_trip(server, name)
        for name in layout.sent():
            server.select(name)
        _check_targets(job, server, layout)
        unmatched = (glob for glob in job.account.use_folders if not layout.own([glob]))
        warnings = [f'use_folders: "{glob}" matches no folder that can take mail.' for glob in unmatched]
        with read_store(job.database) as db:
            warnings += unknown_waits(db, job, map(layout.path, layout.selectable))
        if not layout.sent():
            warnings.append("There is no Sent folder, so unread mail from your correspondents is not held.")
        moving = "folders, by " + ("MOVE" if "MOVE" in server.capabilities else "a verified copy (no MOVE)")
        return {
            "name": job.name,
            "mode": layout.mode,
            "filing": moving if layout.mode is Mode.FOLDERS else f"{layout.mode}; mail stays where it is",
            "parent": f"{prefix}…" if layout.mode is Mode.KEYWORDS else layout.path(layout.parent),
            "watched": watched,
            "sent": list(map(layout.path, layout.sent())),
            "own": list(map(layout.path, layout.own())),
            "push": "IDLE" in server.capabilities,
            "warnings": warnings,
        }


def _check_state_folder(job: Job) -> None:
    nearest = next(folder for folder in (job.state_dir, *job.state_dir.parents) if os.access(folder, os.F_OK))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise GspfolderError(f"Cannot keep the store in {nearest}; check state_dir and its permissions.")


def _check_targets(job: Job, server: Server, layout: Layout) -> None:
    targets = layout.own()
    if layout.mode is Mode.KEYWORDS:
        provider = providers.for_host(job.account.host)
        if provider and not provider.keeps_keywords:
            raise GspfolderError(f'{provider.name} does not keep keywords; set mode = "folders".')
    else:
        targets += sorted(name for name in layout.selectable if layout.under_parent(name))
        levels = [name for name in (*layout.ancestors(layout.parent), layout.parent) if name in layout.listed]
        for name in (level for level in levels if not layout.can_have_children(level)):
            if not may_replace(layout, name) or server.status(name).messages:
                raise no_children(layout, name)
        access.require_creating(server, levels[-1] if levels else layout.prefix[:-1])
        if layout.parent in layout.selectable and server.rights(layout.parent) is not None:
            targets.append(layout.parent)  # new folders inherit its rights
    for name in targets:
        try:
            access.require_round_trip(server, name)
        except Refused as refusal:
            if not (layout.has_children(name) and refusal.mailbox_is_missing):
                raise
