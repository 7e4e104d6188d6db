"""Cyrus with its own Sieve interpreter: scripts go in by ManageSieve, and mail by LMTP."""

import base64
import shutil
import smtplib
import socket

from tests.servers.cyrus import Cyrus
from tests.servers.packages import unpacked
from tests.servers.process import free_port


class CyrusSieve(Cyrus):
    def __init__(self, utf8=False):
        """With `utf8`, fileinto takes names in UTF-8 and not in modified UTF-7."""
        super().__init__()
        folder, self._sieve_port, self._lmtp_port = self.folder, free_port(), free_port()
        services = ""
        for name, program, port in (
            ("sieve", "timsieved", self._sieve_port),
            ("lmtp", "lmtpd -a", self._lmtp_port),
        ):
            shutil.copy(unpacked("cyrus-imapd") / "usr/lib/cyrus/bin" / program.split()[0], folder)
            command = f"{folder}/{program} -C {folder}/imapd.conf"
            services += f'  {name} cmd="{command}" listen="127.0.0.1:{port}" proto="tcp4"\n'
        master = folder / "master.conf"
        master.write_text(master.read_text().replace("SERVICES {\n", "SERVICES {\n" + services))
        with (folder / "imapd.conf").open("a") as config:
            config.write(f"sieve_utf8fileinto: {utf8:d}\nduplicatesuppression: no\n")

    def install(self, owner, script):
        """Fails if the server refuses the script."""
        login = base64.b64encode(f"\0{owner.user}\0{owner.password}".encode())
        text = script.replace("\n", "\r\n").encode()
        with socket.create_connection(("127.0.0.1", self._sieve_port), timeout=30) as link:
            replies = link.makefile("rb")
            _expect_ok(replies)
            for command in (
                b'AUTHENTICATE "PLAIN" "%s"' % login,
                b'PUTSCRIPT "gspfolder" {%d+}\r\n%s' % (len(text), text),
                b'SETACTIVE "gspfolder"',
            ):
                link.sendall(command + b"\r\n")
                _expect_ok(replies)

    def deliver(self, owner, raw):
        with smtplib.LMTP("127.0.0.1", self._lmtp_port, "localhost", timeout=30) as lmtp:
            lmtp.sendmail("sender@example.org", [owner.user], raw)


def _expect_ok(replies):
    line = next(line for line in replies if line.startswith((b"OK", b"NO", b"BYE")))
    assert line.startswith(b"OK"), line + replies.read1()
