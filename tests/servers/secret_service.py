"""A real Secret Service: GNOME Keyring on a D-Bus of its own, with no desktop to show a prompt on."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from jeepney import DBusAddress, new_method_call
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection

from tests.servers.packages import library_path, unpacked
from tests.servers.process import wait_for

BUS = """<busconfig>
  <type>session</type>
  <listen>unix:path={folder}/bus</listen>
  <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""
NAME = "org.freedesktop.secrets"


class SecretService:
    """Entering starts only the bus, as early in a desktop session. `address` is for the client."""

    def __init__(self):
        self.root = unpacked("gnome-keyring", "dbus-daemon")
        self.folder = Path(tempfile.mkdtemp(dir="/tmp"))
        self.address = f"unix:path={self.folder}/bus"
        self.environment = {
            "PATH": os.defpath,
            "HOME": str(self.folder),
            "XDG_RUNTIME_DIR": str(self.folder),
            "DBUS_SESSION_BUS_ADDRESS": self.address,
            "LD_LIBRARY_PATH": library_path(self.root),
        }
        self.keyring = None

    def __enter__(self):
        (self.folder / "bus.conf").write_text(BUS.format(folder=self.folder))
        self.bus = self._spawn("dbus-daemon", "--nofork", f"--config-file={self.folder}/bus.conf")
        wait_for((self.folder / "bus").exists)
        return self

    def __exit__(self, *_):
        self.stop()
        self.bus.kill()
        self.bus.wait()
        shutil.rmtree(self.folder)

    def _spawn(self, program, *arguments, text=b""):
        process = subprocess.Popen(
            [self.root / "usr/bin" / program, *arguments],
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        with process.stdin:
            process.stdin.write(text)
        return process

    def _call(self, message):
        with open_dbus_connection(self.address) as link:
            return link.send_and_get_reply(message, timeout=20).body[0]

    def unlock(self):
        """Start the keyring as a desktop login does, with what was stored before."""
        self.stop()
        self.keyring = self._spawn(
            "gnome-keyring-daemon", "--foreground", "--unlock", "-c", "secrets", text=b"login"
        )
        wait_for(lambda: self._call(message_bus.NameHasOwner(NAME)))

    def lock(self):
        service = DBusAddress("/org/freedesktop/secrets", NAME, "org.freedesktop.Secret.Service")
        assert self._call(
            new_method_call(service, "Lock", "ao", (["/org/freedesktop/secrets/collection/login"],))
        )

    def stop(self):
        if self.keyring and self.keyring.poll() is None:
            self.keyring.kill()
            self.keyring.wait()
            wait_for(lambda: not self._call(message_bus.NameHasOwner(NAME)))
