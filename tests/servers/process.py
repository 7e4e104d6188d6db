"""What the real servers share: a scratch folder, certificates, ports and an unprivileged process."""

import ctypes
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import trustme

from tests.servers.packages import Unavailable

_SET_PARENT_DEATH_SIGNAL = 1  # so that a test run that is killed leaves no server behind
PASSWORD = "s3cret-Pa55phrase"
# Dovecot and Cyrus refuse to handle mail as root.
USER = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
AS_USER = {"user": USER.pw_uid, "group": USER.pw_gid, "extra_groups": []} if os.geteuid() == 0 else {}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=20):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return value


def new_user():
    return f"u{secrets.token_hex(6)}"


def scratch_folder():
    """In memory if possible, for what waits for the disk at every write."""
    place = "/dev/shm" if os.access("/dev/shm", os.W_OK) else "/tmp"
    return tempfile.TemporaryDirectory(dir=place, ignore_cleanup_errors=True)


def hand_over(folder):
    for path in (folder, *folder.rglob("*")) if AS_USER else ():
        os.lchown(path, USER.pw_uid, USER.pw_gid)


class Process:
    """A server on loopback. Subclasses write their config in __init__ and set `command`."""

    prefix, delimiter = "", "/"

    def __init__(self):
        self.folder = _short_folder()
        self.port, self.tls_port = free_port(), free_port()
        self.environment = {"PATH": os.defpath}
        self.process, self.resources = None, ExitStack()
        authority = trustme.CA()
        self.ca_file = self.folder / "ca.pem"
        authority.cert_pem.write_to_path(self.ca_file)
        authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(
            self.folder / "tls.pem"
        )

    def __enter__(self):
        try:
            hand_over(self.folder)
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)  # its own group; a polite stop takes seconds
            self.process.wait()
        self.resources.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        with (self.folder / "output").open("ab") as output:
            self.process = subprocess.Popen(
                self.command,
                env=self.environment,
                cwd=self.folder,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Cyrus signals its whole process group when it stops
                preexec_fn=partial(ctypes.CDLL(None).prctl, _SET_PARENT_DEATH_SIGNAL, signal.SIGTERM),
                **AS_USER,
            )
        wait_for(lambda: self.process.poll() is not None or greets(self.port))
        if self.process.poll() is not None:
            raise Unavailable(f"{self.command[0]} did not start: {(self.folder / 'output').read_text()}")

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def run(self, *command, text=None):
        subprocess.run(
            command, input=text, text=True, env=self.environment, cwd=self.folder, check=True, **AS_USER
        )


def greets(port):
    try:
        with socket.create_connection(("127.0.0.1", port), timeout=5) as link:
            return link.recv(4) == b"* OK"
    except OSError:
        return False


def _short_folder():
    """Exactly as long as "/usr/lib", which Dovecot's relocation needs, and short enough for Unix sockets."""
    while True:
        folder = Path("/tmp", secrets.token_hex(2)[:3])
        try:
            folder.mkdir(mode=0o700)
        except FileExistsError:
            continue
        return folder
