"""Providers' documented behaviour, as quirks for the proxy in front of Dovecot. Gmail has gmail.py."""

import re
from dataclasses import replace

from tests.servers import quirks
from tests.servers.quirks import capabilities, combined, on
from tests.servers.wire import expand

_EXTRAS = ("CONDSTORE", "QRESYNC", "ESEARCH", "LIST-STATUS", "NOTIFY", "ACL")
THROTTLED = "BAD Request is throttled. Suggested Backoff Time: 299961 milliseconds"


def microsoft():
    """No keywords, commands of 10 KB at most, and sizes that are estimates. Add THROTTLED to taste."""

    def quirk(command, forward):
        if len(bytes(command)) > 10240:
            return command.reply("BAD Command Error. 10")
        estimate = b"RFC822.SIZE %d" % (9000 + len(command.arguments))
        return [re.sub(rb"RFC822.SIZE \d+", estimate, line, count=1) for line in forward(command)]

    return combined(quirk, capabilities(hide=(*_EXTRAS, "SPECIAL-USE")), quirks.only_system_flags)


def icloud():
    """No MOVE, no search by header, and keywords that are accepted and dropped."""

    def search(command, forward):
        by_header = b"HEADER" in command.arguments.upper()
        return [b"* SEARCH\r\n", *command.reply("OK Done")] if by_header else forward(command)

    return combined(capabilities(hide=["MOVE"]), on(["UID SEARCH"], search), quirks.no_keywords("OK Done"))


def yahoo(window=10_000):
    """A moving window, wrong COPYUID pairs, 1,000 UIDs a command, no keywords, no List-Unsubscribe."""

    def fetch(command, forward):
        if sum(map(len, expand(command.arguments.split()[0]))) > 1000:
            return command.reply("NO [MESSAGELIMIT 1000] Too many messages")
        hidden = re.sub(rb"(?i)List-Unsubscribe", b"X-NOT-SERVED", command.arguments)
        lines = forward(replace(command, arguments=hidden))
        return [line.replace(b"X-NOT-SERVED", b"LIST-UNSUBSCRIBE", 1) for line in lines]

    return combined(
        capabilities(hide=_EXTRAS, add=["MESSAGELIMIT=1000"]),
        on(["UID FETCH", "UID MOVE", "UID STORE"], fetch),
        quirks.shuffle_copyuid,
        quirks.only_system_flags,
        quirks.window(window),
    )


def proton_bridge():
    """Folders only under Folders/ or Labels/, and no keywords. A move to a label leaves the original."""

    def move(command, forward):
        to_label = re.match(rb'\S+ "?Labels/', command.arguments)
        return forward(replace(command, verb="UID COPY") if to_label else command)

    def create(command, forward):
        allowed = re.match(rb'"?(Folders/.|Labels/[^/]+$)', command.arguments)
        return forward(command) if allowed else command.reply("NO invalid mailbox name")

    def roots(command, forward):
        *lines, tagged = forward(command)
        if not command.arguments.rstrip(b'"').endswith((b"*", b"%")):
            return [*lines, tagged]
        others = [line for line in lines if not re.search(rb' "?(Folders|Labels)"?\r\n', line)]
        return [*others, *(b'* LIST (\\Noselect) "/" "%s"\r\n' % n for n in (b"Folders", b"Labels")), tagged]

    return combined(
        capabilities(hide=(*_EXTRAS, "NAMESPACE")),
        on(["CREATE"], create),
        on(["LIST"], roots),
        on(["UID MOVE"], move),
        quirks.only_system_flags,
    )


def wildduck():
    """Answers CREATE before the mailbox exists."""
    return quirks.acts_late(["CREATE"])


def netease():
    """163.com opens no mailbox until the client has sent ID."""
    identified = False

    def quirk(command, forward):
        nonlocal identified
        identified = command.verb == "ID" or (identified and command.verb != "LOGIN")
        if command.verb in ("SELECT", "EXAMINE") and not identified:
            return command.reply(f"NO {command.verb} Unsafe Login")
        return forward(command)

    return quirk
