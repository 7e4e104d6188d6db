"""IMAP's framing, and a threaded listener, for the proxy and the simulated Gmail."""

import contextlib
import re
import socket
import threading
from dataclasses import dataclass

_LITERAL = re.compile(rb"\{(\d+)(\+?)}\r\n\Z")
WRITES = {"CREATE", "DELETE", "RENAME", "SUBSCRIBE", "UNSUBSCRIBE", "APPEND", "CLOSE"} | {
    prefix + verb for prefix in ("", "UID ") for verb in ("STORE", "COPY", "MOVE", "EXPUNGE")
}


class HangUp(Exception):
    """Ends the connection. Its arguments are the last bytes to send."""


@dataclass(frozen=True)
class Command:
    tag: bytes
    verb: str  # such as "SELECT" or "UID MOVE"
    arguments: bytes

    def __bytes__(self):
        return b" ".join(filter(None, (self.tag, self.verb.encode(), self.arguments))) + b"\r\n"

    def reply(self, text):
        return [b"%s %s\r\n" % (self.tag, text.encode())]


class Wire:
    def __init__(self, link):
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.link, self.file = link, link.makefile("rb")

    def send(self, *lines):
        self.link.sendall(b"".join(lines))

    def read(self, from_client=False):
        """One line with its literals. A client's become LITERAL+, so that they can be passed on at once."""
        whole = b""
        while True:
            line = self.file.readline()
            if not line.endswith(b"\n"):
                raise HangUp
            if not (literal := _LITERAL.search(line)):
                return whole + line
            if from_client and not literal[2]:
                self.send(b"+ go ahead\r\n")
                line = line[:-3] + b"+}\r\n"
            whole += line + self.file.read(int(literal[1]))

    def command(self):
        parts = re.fullmatch(rb"(\S+) ((?:UID )?\w+) ?(.*)\r\n", self.read(from_client=True), re.S | re.I)
        if not parts:
            raise HangUp
        return Command(parts[1], parts[2].decode().upper(), parts[3])

    def hang_up(self):
        with contextlib.suppress(OSError):
            self.link.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.hang_up()
        self.file.close()
        self.link.close()


class Listener:
    """Calls serve(wire) in a thread for each connection. An error in one fails the `with` block."""

    def __enter__(self):
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.port = self._socket.getsockname()[1]
        self.wires, self.connections, self._errors = set(), 0, []
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()
        self.hang_up()
        if self._errors:
            raise self._errors[0]

    def hang_up(self):
        for wire in list(self.wires):
            wire.hang_up()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                wire = Wire(self._socket.accept()[0])
                self.wires.add(wire)
                self.connections += 1
                threading.Thread(target=self._run, args=(wire,), daemon=True).start()

    def _run(self, wire):
        try:
            self.serve(wire)
        except HangUp as ending:
            with contextlib.suppress(OSError):
                wire.send(*ending.args)
        except OSError:
            pass
        except Exception as error:
            self._errors.append(error)
        finally:
            wire.close()
            self.wires.discard(wire)


def expand(numbers, highest=0):
    """The ranges in a set such as b"1,4:6,9:*"."""
    ends = [
        [highest if end == b"*" else int(end) for end in part.split(b":")] for part in numbers.split(b",")
    ]
    return [range(min(pair), max(pair) + 1) for pair in ends]


def holds(numbers, number, highest=0):
    return any(number in span for span in expand(numbers, highest))


def listed(numbers):
    return b",".join(b"%d" % number for number in numbers)
