"""Ways for the proxy to misbehave. Each function here makes a quirk: (command, forward) -> lines."""

import itertools
import re
import time
from dataclasses import replace

from tests.servers.wire import Command, HangUp, expand, holds, listed

_COPYUID = re.compile(rb"\[COPYUID (\d+) (\S+) (\S+)] ?")
_NEEDS = {"MOVE": ("MOVE", "UID MOVE"), "UIDPLUS": ("UID EXPUNGE",), "IDLE": ("IDLE",)}


def on(verbs, quirk, nth=None):
    """The quirk for these verbs (None for all) only, and with `nth` only for that one of them, from 0."""
    count = itertools.count()

    def limited(command, forward):
        if (verbs is None or command.verb in verbs) and nth in (None, next(count)):
            limited.struck = True
            return quirk(command, forward)
        return forward(command)

    limited.struck = False
    return limited


def starting_at(nth, quirk):
    """The quirk for the nth command, from 0, and for all that follow."""
    count = itertools.count()
    return lambda command, forward: quirk(command, forward) if next(count) >= nth else forward(command)


def cut_before(command, forward):
    raise HangUp


def cut_after(command, forward):
    forward(command)
    raise HangUp


def cut_within(command, forward):
    reply = b"".join(forward(command))
    raise HangUp(reply[: len(reply) // 2])


def before(action):
    def quirk(command, forward):
        action()
        return forward(command)

    return quirk


def after(action):
    def quirk(command, forward):
        lines = forward(command)
        action()
        return lines

    return quirk


def latency(seconds):
    """Holds a command back. It still reaches the server if the client gives up meanwhile."""
    return before(lambda: time.sleep(seconds))


def acts_late(verbs, commands=4):
    """Says OK at once, but acts only after this many further commands, or at LOGOUT. For one connection."""
    waiting, opened = [], None

    def quirk(command, forward):
        nonlocal opened
        if command.verb == "LOGIN":
            opened = None
        for write in waiting:
            write["left"] -= 1
        while waiting and (waiting[0]["left"] < 0 or command.verb == "LOGOUT"):
            write = waiting.pop(0)
            on_messages = write["command"].verb.startswith("UID")
            for step in (write["opened"], write["command"], opened) if on_messages else (write["command"],):
                forward(step)
        if command.verb in ("SELECT", "EXAMINE"):
            opened = command
        if command.verb not in verbs:
            return forward(command)
        waiting.append({"command": command, "opened": opened, "left": commands})
        return command.reply("OK Done")

    return quirk


def answer(text):
    """Answers in the server's stead, like answer("NO [OVERQUOTA] Full")."""
    return lambda command, forward: command.reply(text)


def bye(text):
    """Says goodbye and refuses the command, as Yahoo does at its limit."""

    def quirk(command, forward):
        raise HangUp(b"* BYE Logging out\r\n", *command.reply(f"NO {text}"))

    return quirk


def inject(line):
    """Adds an untagged line at the end of the response."""

    def quirk(command, forward):
        *lines, tagged = forward(command)
        return [*lines, line + b"\r\n", tagged]

    return quirk


def rewrite(pattern, replacement):
    """Edits the responses, except for fetched data."""

    def quirk(command, forward):
        lines = forward(command)
        return [
            line if re.match(rb"\* \d+ FETCH", line) else re.sub(pattern, replacement, line) for line in lines
        ]

    return quirk


def capabilities(hide=(), add=()):
    """Hides capabilities and refuses their commands, which a server would still carry out."""

    def edit(found):
        kept = [word for word in found[2].split() if word.decode() not in hide]
        return b" ".join([found[1], *kept, *(word.encode() for word in add)])

    advertise = rewrite(rb"(^\* CAPABILITY|\[CAPABILITY) ([^]\r]*)", edit)
    refused = [verb for name in hide for verb in _NEEDS.get(name, ())]
    quirks = [on(refused, answer("BAD Unknown command")), advertise]
    return combined(*quirks, *([strip_copyuid] if "UIDPLUS" in hide else []))


def combined(first, *others):
    rest = combined(*others) if others else lambda command, forward: forward(command)
    return lambda command, forward: first(command, lambda passed: rest(passed, forward))


def _reversed_pairs(found):
    new = [uid for span in expand(found[3]) for uid in span]
    return b"[COPYUID %s %s %s] " % (found[1], found[2], listed(reversed(new)))


strip_copyuid = rewrite(_COPYUID, b"")
shuffle_copyuid = rewrite(_COPYUID, _reversed_pairs)
garble_copyuid = rewrite(rb"^\* OK (?=\[COPYUID)", b"")  # as Exchange 2013 does; imaplib gives up on it


def unreadable(uid):
    """Fails every fetch of this UID's text, after the data of those before it."""

    def quirk(command, forward):
        if b"BODY" not in command.arguments or not holds(command.arguments.split()[0], uid, uid):
            return forward(command)
        earlier = itertools.takewhile(lambda line: fetched_uid(line) != uid, forward(command)[:-1])
        return [*earlier, *command.reply("NO [UNAVAILABLE] UID FETCH Server error - Please try again later")]

    return on(["UID FETCH"], quirk)


def fetched_uid(line):
    found = re.match(rb"\* \d+ FETCH \([^{]*?\bUID (\d+)", line)
    return int(found[1]) if found else None


def no_keywords(stored):
    """A STORE of a keyword is answered with `stored` and not carried out."""

    def quirk(command, forward):
        flags = command.arguments.partition(b"FLAGS")[2].partition(b" ")[2].strip(b"()").split()
        return forward(command) if all(flag.startswith(b"\\") for flag in flags) else command.reply(stored)

    return on(["STORE", "UID STORE"], quirk)


only_system_flags = combined(rewrite(rb" \\\*(?=\)])", b""), no_keywords("NO Keywords are not supported"))


def window(size):
    """Shows only the newest messages of a folder. Older ones come into view as others leave."""

    def capped(found):
        return b"%d" % min(size, int(found[0]))

    def quirk(command, forward):
        def search(keys):
            *lines, _ = forward(Command(b"window", "UID SEARCH", keys))
            return {int(uid) for line in lines if line.startswith(b"* SEARCH") for uid in line.split()[2:]}

        shown = sorted(search(b"ALL"))[-size:]
        numbers, _, rest = command.arguments.partition(b" ")
        if command.verb == "UID SEARCH":  # sequence numbers count only what is shown
            by_uid = numbers == b"UID"
            matching = search(command.arguments if by_uid else rest) if rest else set(shown)
            found = [
                b"%d" % u for n, u in enumerate(shown, 1) if u in matching and (by_uid or holds(numbers, n))
            ]
            return [b" ".join([b"* SEARCH", *found]) + b"\r\n", *command.reply("OK Done")]
        wanted = listed(uid for uid in shown if holds(numbers, uid, shown[-1]))
        return (
            forward(replace(command, arguments=wanted + b" " + rest)) if wanted else command.reply("OK Done")
        )

    counts = rewrite(rb"(?<=^\* )\d+(?= EXISTS)|(?<=MESSAGES )\d+", capped)
    return combined(counts, on(["UID SEARCH", "UID FETCH", "UID MOVE", "UID COPY", "UID STORE"], quirk))


def short_replies(keep, verbs=("UID SEARCH", "UID FETCH")):
    """Says OK to SEARCH, FETCH or LIST with part of the answer. keep(results) picks the part."""

    def quirk(command, forward):
        lines = forward(command)
        if command.verb != "UID SEARCH":
            return [*keep(lines[:-1]), lines[-1]]
        return [
            b" ".join([b"* SEARCH", *keep(line.split()[2:])]) + b"\r\n"
            if line.startswith(b"* SEARCH")
            else line
            for line in lines
        ]

    return on(verbs, quirk)


def message_limit(limit):
    """RFC 9738, unannounced: only the highest UIDs of a command are done, and too long a COPY is refused."""

    def quirk(command, forward):
        *lines, _ = forward(Command(b"limit", "UID SEARCH", b"ALL"))
        uids = sorted(int(uid) for line in lines if line.startswith(b"* SEARCH") for uid in line.split()[2:])
        by_number = command.verb == "UID SEARCH" and not command.arguments.startswith(b"UID ")
        numbers, _, rest = command.arguments.removeprefix(b"UID ").partition(b" ")
        named = [uid for n, uid in enumerate(uids, 1) if holds(numbers, n if by_number else uid, uids[-1])]
        if len(named) <= limit:
            return forward(command)
        code = f"[MESSAGELIMIT {limit} {named[-limit]}]"
        if command.verb == "UID COPY":
            return command.reply(f"NO {code} Too many")
        part = b"UID " * (command.verb == "UID SEARCH") + listed(named[-limit:]) + b" " + rest
        return [*forward(replace(command, arguments=part.strip()))[:-1], *command.reply(f"OK {code} In part")]

    return on([f"UID {verb}" for verb in ("SEARCH", "FETCH", "STORE", "COPY", "MOVE", "EXPUNGE")], quirk)
