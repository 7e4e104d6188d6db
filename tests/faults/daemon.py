"""The command line in a process of its own."""

import contextlib
import subprocess
import sys

GSPFOLDER = [sys.executable, "-m", "gspfolder", "--debug", "--config"]


def command(config, *words, typed=""):
    """Its exit code, and all that it printed."""
    done = subprocess.run(
        [*GSPFOLDER, config, *words], input=typed, capture_output=True, text=True, timeout=120
    )
    return done.returncode, done.stdout + done.stderr


@contextlib.contextmanager
def running(config):
    """The daemon. Yields the path of its log."""
    log = config.with_name("daemon.log")
    with log.open("w") as output, subprocess.Popen([*GSPFOLDER, config, "run"], stderr=output) as daemon:
        try:
            yield log
        finally:
            daemon.terminate()
    assert daemon.returncode == 0
