"""A simulation of Gmail's IMAP service, written from its documentation. It is not the real thing."""

import re
import select
import threading
from collections import Counter

from tests.servers import labelled
from tests.servers.gmail_session import Refused, Session, words
from tests.servers.owner import Owner
from tests.servers.process import PASSWORD, new_user
from tests.servers.wire import HangUp, Listener

BEFORE_LOGIN = b"IMAP4rev1 UNSELECT IDLE NAMESPACE ID CHILDREN X-GM-EXT-1 AUTH=XOAUTH2"
AFTER_LOGIN = b"IMAP4rev1 UNSELECT IDLE NAMESPACE ID CHILDREN X-GM-EXT-1 UIDPLUS MOVE SPECIAL-USE"
OVER_LIMIT = "[OVERQUOTA] Account exceeded command or bandwidth limits."
SPECIAL = {
    "Archive": labelled.ALL,
    "Trash": labelled.TRASH,
    "Junk": labelled.SPAM,
    "Sent": labelled.SENT,
    "Drafts": labelled.DRAFTS,
    "Starred": labelled.STARRED,
}


class GmailOwner(Owner):
    """The special folders go by their usual names, and "Archive" is All Mail."""

    def path(self, folder):
        return SPECIAL.get(folder, folder)

    def _typed(self, path):
        return next((name for name, special in SPECIAL.items() if special == path), path)

    def census(self):
        everything = [held for folder in ("Archive", "Trash", "Junk") for held in self.messages(folder)]
        return Counter((held.raw, held.flags, held.arrived) for held in everything)


class Gmail(Listener):
    prefix, delimiter = "", "/"

    def __init__(self):
        self.boxes, self._turn = {}, threading.Lock()

    def owner(self):
        owner = GmailOwner(self, new_user(), PASSWORD)
        owner.box = self.boxes[owner.user] = labelled.Labelled()
        return owner

    def serve(self, wire):
        wire.send(b"* OK Gimap ready for requests\r\n")
        session = None
        while True:
            command = wire.command()
            lines, outcome = [], "OK Success"
            try:
                if command.verb == "CAPABILITY":
                    lines = [b"CAPABILITY " + (AFTER_LOGIN if session else BEFORE_LOGIN)]
                elif command.verb == "LOGIN":
                    session, lines = self._login(*words(command.arguments)), [b"CAPABILITY " + AFTER_LOGIN]
                elif command.verb == "LOGOUT":
                    lines = [b"BYE LOGOUT Requested"]
                elif session is None:
                    raise Refused("BAD Unknown command")
                elif session.box.allowance < 0:
                    raise HangUp(b"* BYE %s\r\n" % OVER_LIMIT.encode())
                elif command.verb == "IDLE":
                    self._idle(wire, session.selected)
                else:
                    lines = self._carry_out(session, command)
            except Refused as refusal:
                outcome = str(refusal)
            wire.send(*(b"* %s\r\n" % line for line in lines), *command.reply(outcome))

    def _login(self, user, password):
        if user not in self.boxes or password != PASSWORD:
            raise Refused("NO [AUTHENTICATIONFAILED] Invalid credentials (Failure)")
        if self.boxes[user].allowance < 0:
            raise Refused(f"NO {OVER_LIMIT}")
        return Session(self.boxes[user])

    def _carry_out(self, session, command):
        head, *literal = re.split(rb" \{\d+\+}\r\n", command.arguments, maxsplit=1)
        with self._turn:
            return list(getattr(session, command.verb.lower().replace(" ", "_"))(*literal, *words(head)))

    def _idle(self, wire, label):
        known = label.next_uid
        wire.send(b"+ idling\r\n")
        while not select.select([wire.link], [], [], 0.05)[0]:
            if known != (known := label.next_uid):
                wire.send(b"* %d EXISTS\r\n" % len(label.uids))
        wire.read()
