"""The account's mailboxes: their paths, and which are special, watched, ours or the owner's own."""

import difflib
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from gspfolder.config import Account
from gspfolder.errors import GspfolderError, UsageError
from gspfolder.filing.folders import Mode
from gspfolder.imap import quirks
from gspfolder.imap.server import Server
from gspfolder.imap.wire import Listed

DATED_ARCHIVES = 3
_INHERITED = ("\\trash", "\\junk", "\\archive")


class Layout:
    def __init__(self, server: Server, account: Account) -> None:
        self._account = account
        self.prefix, delimiter = (server.namespaces[0] or [("", None)])[0]
        self.listed = {mailbox.name: mailbox for mailbox in server.mailboxes()}
        self.delimiter = delimiter or next((m.delimiter for m in self.listed.values() if m.delimiter), "/")
        self.selectable = {name for name, mailbox in self.listed.items() if mailbox.selectable}
        if account.mode == "labels" and not server.gmail:
            raise GspfolderError('Only Gmail has labels; set mode = "folders" or "keywords".')
        usual = Mode.LABELS if server.gmail else Mode.FOLDERS
        self.mode = usual if account.mode == "auto" else Mode(account.mode)
        self._archive = "\\all" if server.gmail else "\\archive"
        self._shared = tuple(prefix for group in server.namespaces[1:] for prefix, _ in group or () if prefix)
        self._proton = {quirks.PROTON_FOLDERS, quirks.PROTON_LABELS} <= self.listed.keys() - self.selectable
        parent = account.parent
        if self._proton and parent.partition("/")[0] not in (quirks.PROTON_FOLDERS, quirks.PROTON_LABELS):
            parent = f"{quirks.PROTON_FOLDERS}/{parent}"
        self.configured_parent = self.resolve(parent)
        self.parent = self.configured_parent  # its present name, if the owner has renamed it

    def resolve(self, written: str) -> str:
        """The server's name for a mailbox as the config has it, with or without the prefix, in any case."""
        name = written.replace("/", self.delimiter)
        if name.upper() == "INBOX":
            return "INBOX"
        if written in self.listed:
            return written
        if not name.casefold().startswith(self.prefix.casefold()):
            name = self.prefix + name
        if name in self.listed:
            return name
        return next((other for other in self.listed if other.casefold() == name.casefold()), name)

    def note_unlisted(self, name: str) -> None:
        """Add a mailbox that exists although LIST left it out, and take it to be like the others."""
        attributes = ["\\noinferiors"] * (self.holds_mail_and_folders is False)
        self.listed[name] = Listed(name, self.delimiter, frozenset(attributes))
        self.selectable.add(name)

    def path(self, name: str) -> str:
        return name.removeprefix(self.prefix).replace(self.delimiter, "/")

    def leaf(self, name: str) -> str:
        return name.rpartition(self.delimiter)[2]

    def child(self, *path: str) -> str:
        """The server's name for a folder at any depth under the parent."""
        return self.delimiter.join([self.parent, *(part.replace(self.delimiter, " ") for part in path)])

    def ancestors(self, name: str) -> list[str]:
        """The levels above a mailbox, from the top down, without those of the namespace's prefix."""
        parts = name.split(self.delimiter)
        levels = (self.delimiter.join(parts[:depth]) for depth in range(1, len(parts)))
        return [level for level in levels if not self.prefix.startswith(level + self.delimiter)]

    def can_have_children(self, name: str) -> bool:
        """False for a mailbox that exists and is for mail only."""
        return name not in self.listed or self.listed[name].can_have_children

    @property
    def holds_mail_and_folders(self) -> bool | None:
        """Whether a new folder could hold both, which mbox storage cannot. None until a folder shows it."""
        # Servers that can nest may still forbid it in the inbox and their special mailboxes.
        ordinary = [name for name in self.selectable - {"INBOX"} if not self.special(name)]
        ours = [name for name in ordinary if name == self.parent or self.under_parent(name)]
        examples = ours or [name for name in ordinary if self.takes_mail(name) and not self.shared(name)]
        return any(map(self.can_have_children, examples)) if examples else None

    def under_parent(self, name: str) -> bool:
        return name.startswith(self.parent + self.delimiter)

    def inside(self) -> list[str]:
        """The mailboxes under the parent that can be folders."""
        return sorted(one for one in self.selectable if self.under_parent(one) and not self.off_limits(one))

    def exists(self, level: str) -> bool:
        return level in self.listed or self.has_children(level)

    def has_children(self, name: str) -> bool:
        return any(other.startswith(name + self.delimiter) for other in self.listed)

    def special(self, name: str) -> str | None:
        """The attribute, such as \\trash, of a special mailbox or of one that lies in the Trash."""
        attributes = self.listed.get(name, Listed(name, None, frozenset())).attributes
        path = self.path(name).casefold().removeprefix("inbox/")
        for attribute, usual in quirks.SPECIAL_NAMES.items():
            if attribute in attributes or re.fullmatch(usual, path):
                return attribute
        above = name.rpartition(self.delimiter)[0]
        inherited = self.special(above) if above else None
        return inherited if inherited in _INHERITED else None

    def off_limits(self, name: str) -> bool:
        """Mail is neither taken from it nor put into it."""
        label = self._proton and name.partition(self.delimiter)[0] == quirks.PROTON_LABELS
        return label or self.special(name) not in (None, "\\archive")

    def takes_mail(self, name: str) -> bool:
        """False for a mailbox that mail must never be filed into, even if the config names it."""
        top = self.path(name).casefold().removeprefix("inbox/").partition("/")[0]
        marked = name in self.listed and self.listed[name].attributes & quirks.NOT_FOR_MAIL_ATTRIBUTES
        return not (self.off_limits(name) or marked or quirks.NOT_FOR_MAIL.fullmatch(top))

    def shared(self, name: str) -> bool:
        """Whether it is another user's or public."""
        return name.startswith(self._shared)

    def sent(self) -> list[str]:
        return sorted(name for name in self.selectable if self.special(name) == "\\sent")

    def archives(self) -> list[str]:
        """The Archive with its latest subfolders by year or month, or Gmail's All Mail. Left out are those
        that are mirrored: watched ones, the owner's own folders, and ours."""
        mirrored = {self.parent, *self.watched(), *self.own()}
        whole, dated = [], []
        for name in sorted(self.selectable - mirrored):
            if self.special(name) == self._archive and not (self.shared(name) or self.under_parent(name)):
                if not any(self.special(above) == self._archive for above in self.ancestors(name)):
                    whole.append(name)
                elif re.fullmatch(r"[\d-]+", self.leaf(name)):
                    dated.append(name)
        return whole + dated[-DATED_ARCHIVES:]

    def archive_target(self) -> str:
        """Where archive_after puts mail. On Gmail that is a label, since no move leads out of All Mail."""
        if self._archive == "\\all":
            return self.resolve(quirks.GMAIL_ARCHIVED)
        found = (name for name in self.selectable if self.special(name) == self._archive)
        own = [name for name in found if not (self.shared(name) or self.under_parent(name))]
        marked = [name for name in own if self._archive in self.listed[name].attributes]
        return min(marked or own, key=len, default=self.resolve("Archive"))

    def watched(self) -> list[str]:
        """Those that exist. One that is missing must not stop the others."""
        names = list(dict.fromkeys(self.resolve(written) for written in self._account.watch))
        above = self.parent.rpartition(self.delimiter)[0]
        if not self.takes_mail(self.parent) or (self.special(self.parent) and not self.special(above)):
            raise UsageError(f"parent: {self.parent} is a special folder; choose another name.")
        for name in names:
            if self.off_limits(name) or self.under_parent(name):
                raise UsageError(f"watch: mail is never taken from {self.path(name)}; remove it.")
        if not (found := [name for name in names if name in self.selectable | {"INBOX"}]):
            raise UsageError(self.missing_watched()[0])
        return found

    def missing_watched(self) -> list[str]:
        """A line for each watched folder that the server does not have."""
        lines, paths = [], [self.path(name) for name in self.selectable]
        for name in map(self.resolve, self._account.watch):
            if name != "INBOX" and name not in self.selectable:
                close = difflib.get_close_matches(self.path(name), paths)
                fix = f"did you mean {close[0]}?" if close else "give its present name, or remove it."
                lines.append(f"watch: the server has no folder {self.path(name)}; {fix}")
        return lines

    def own(self, globs: Sequence[str] | None = None) -> list[str]:
        """The owner's folders that match the globs, or use_folders, in our spelling or the server's."""

        def matches(name: str, glob: str) -> bool:
            # A wildcard does not reach the Archive, where all sorts of mail end up, or shared folders.
            reaches = glob[:1] not in "*?" or not (self.special(name) or self.shared(name))
            spellings = (name.casefold(), self.path(name).casefold())
            return reaches and any(one == glob or fnmatchcase(one, glob) for one in spellings)

        patterns = [glob.casefold() for glob in globs or self._account.use_folders]
        free = self.selectable - {"INBOX", self.parent, *self.watched()}
        found = (name for name in free if any(matches(name, glob) for glob in patterns))
        return sorted(name for name in found if self.takes_mail(name) and not self.under_parent(name))
