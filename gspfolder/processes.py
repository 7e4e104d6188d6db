"""Child processes, and the settings that every process of gspfolder starts with.

The standard library's pools will not do: their workers outlive a parent that is killed, the death of one
ends the whole run, and their resource tracker stays behind and costs 12 MB.
"""

import atexit
import gc
import signal
import subprocess
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe


def collect_less_often() -> None:
    """Call before the large imports, whose objects the collector would walk again and again, and at exit.

    That saves a fifth of the CPU time of a cycle that files one message.
    """
    gc.set_threshold(1_000_000)  # more objects than such a cycle makes
    atexit.register(gc.freeze)


def start(serve: Callable[[Connection], None], *blocked: int) -> tuple[subprocess.Popen[bytes], Connection]:
    """Run `serve` on the other end of a pipe, which closes however this process ends.

    The child never gets the blocked signals. When they are sent to the group, the parent decides.
    """
    ours, theirs = Pipe()
    code = f"""import os, sys; sys.path = {sys.path}
from multiprocessing.connection import Connection
from {serve.__module__} import {serve.__name__} as serve
os.set_inheritable({theirs.fileno()}, False)
serve(Connection({theirs.fileno()}))"""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, blocked)
    try:
        with theirs:
            command = [sys.executable, "-c", code]
            return subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()]), ours
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
