"""Whether the server and the owner's rights allow a write, checked before it is made.

A server moves mail into a folder where flags may not be set, and silently drops them. Where it has ACL
(RFC 4314) the rights tell; elsewhere the folder's PERMANENTFLAGS do. These checks may open a mailbox.
"""

from gspfolder.errors import GspfolderError
from gspfolder.imap import quirks
from gspfolder.imap.server import Refused, Server

# What is needed: the rights, the flags that show them, and what it means to lack them.
_ADD = ("i", (), "takes no mail")
_KEEP_FLAGS = ("sw", ("\\seen", "\\flagged"), "would drop the flags of mail put into it")
_REMOVE = ("rte", ("\\deleted",), "lets no mail be taken out")


def require_moving(server: Server) -> None:
    if "MOVE" not in server.capabilities and not quirks.can_expunge(server.capabilities):
        raise GspfolderError('The server has neither MOVE nor UIDPLUS to move mail; set mode = "keywords".')


def require_round_trip(server: Server, name: str) -> None:
    """For both ends of a move that files mail, since undo takes the same way back."""
    _require(server, name, _REMOVE, _ADD, _KEEP_FLAGS)


def require_one_way(server: Server, source: str, target: str) -> None:
    _require(server, source, _REMOVE)
    _require(server, target, _ADD, _KEEP_FLAGS)


def _require(server: Server, name: str, *needs: tuple[str, tuple[str, ...], str]) -> None:
    if server.gmail:  # flags belong to the message there, and labels have no rights
        return
    rights = server.rights(name)
    permanent = server.permanent_flags(name) if rights is None else None
    for letters, flags, meaning in needs:
        if rights is not None and not rights.issuperset(letters):
            missing = "".join(letter for need in needs for letter in need[0] if letter not in rights)
            fix = f"give yourself the access rights `{missing}` on it"
        elif permanent is not None and not permanent.issuperset(flags):
            fix = "check its access rights"
        else:
            continue
        raise Refused(f"{name} {meaning}, so a move would do harm or could not be undone; {fix}.")


def dropped_keywords(server: Server, source: str, target: str, flags: frozenset[str]) -> set[str]:
    """Those of a message's flags that its mailbox stores and the target would not."""
    if server.gmail or server.rights(target) is not None:
        return set()
    there, here = server.permanent_flags(target), server.permanent_flags(source)
    if there is None or "\\*" in there or (here is not None and "\\*" not in here):
        return set()
    return {flag for flag in flags - there if not flag.startswith("\\")}


def require_keywords(server: Server, name: str, keyword: str) -> None:
    permanent = server.permanent_flags(name)
    if permanent is not None and not permanent & {"\\*", keyword}:
        raise Refused(f'The server keeps no new keywords in {name}; set mode = "folders".')


def require_creating(server: Server, above: str) -> None:
    rights = server.rights(above)
    if rights is not None and "k" not in rights:
        raise Refused(
            f"No folder may be made in {above or 'this account'}; give yourself the access right `k` on it, "
            "or choose another parent."
        )
