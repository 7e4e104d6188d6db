"""Memory and fairness of one daemon with many accounts, against Dovecot. Linux only.

    python -m benchmarks.accounts ENRON [--beside CHECKOUT] [--accounts 20] [--each 300] [--long 19088]

The accounts are first sorted all at once, rest, and then get a new message each. They get another while
one more account has its long first sort and the servers of five more never answer.
Memory is the peak of the resident sizes of the daemon and all its child processes, added up.
"""

import argparse
import contextlib
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import tomlkit

from benchmarks.mailboxes import corpus, varied
from benchmarks.speed import HERE, family, start, usage
from tests.servers.dovecot import Dovecot
from tests.servers.owner import Letter, Owner

HUNG = 5
PATIENCE = 1800.0
LONG_SORTED = re.compile(r"long: .*filed \d")


def is_worker(pid: int) -> bool:
    with contextlib.suppress(OSError):
        return b"resource_tracker" not in Path(f"/proc/{pid}/cmdline").read_bytes()
    return False


class Daemon:
    def __init__(self, process: subprocess.Popen, log: Path) -> None:
        self.process, self.log, self.peak = process, log, 0.0

    def watch(self, done: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not done():
            assert self.process.poll() is None and time.monotonic() < deadline, self.log.read_text()
            self.peak = max(self.peak, usage(self.process.pid)[0])
            time.sleep(0.05)

    def cycles(self, names: set[str], cause: Callable[[], None] = lambda: None) -> str:
        """How long after `cause` each of these accounts logged the result of a cycle."""
        offset, began, seconds = self.log.stat().st_size, time.monotonic(), {}
        cause()

        def all_done() -> bool:
            for name in re.findall(
                r"(?m)^(\w+): .*\b(?:read \d|trained|filed \d)", self.log.read_bytes()[offset:].decode()
            ):
                seconds.setdefault(name, time.monotonic() - began)
            return names <= seconds.keys()

        self.watch(all_done)
        times = sorted(seconds[name] for name in names)
        return f"first after {times[0]:.0f} s, last after {times[-1]:.0f} s"

    def peak_until_rest(self) -> str:
        worked = time.monotonic()

        def resting() -> bool:
            nonlocal worked
            if any(map(is_worker, family(self.process.pid)[1:])):
                worked = time.monotonic()
            return time.monotonic() - worked > 3

        self.watch(resting)
        peak, self.peak = self.peak, 0.0
        return f"{peak:.0f} MB"


@contextlib.contextmanager
def running(checkout: Path, folder: Path, accounts: dict[str, dict]) -> Iterator[Daemon]:
    config, log = folder / "config.toml", folder / "log"
    config.write_text(tomlkit.dumps({"state_dir": str(folder / "state"), "accounts": accounts}))
    with log.open("w") as stream, start(checkout, config, "run", stderr=stream) as process:
        try:
            yield Daemon(process, log)
        finally:
            process.terminate()


def seeded(server: Dovecot, mail: list[Letter]) -> Owner:
    with contextlib.closing(server.owner()) as owner:
        owner.seed(mail)
    return owner


def measure(checkout: Path, server: Dovecot, mail: list[Letter], options: argparse.Namespace) -> None:
    shares = {f"a{n}": mail[n * options.each :][: options.each] for n in range(options.accounts)}
    owners = {name: seeded(server, share) for name, share in shares.items()}
    accounts, names = {name: owner.settings() for name, owner in owners.items()}, set(owners)

    def deliver(copy: int) -> None:
        for name, owner in owners.items():
            with contextlib.closing(owner):
                owner.seed(varied(shares[name][-1:], copy))

    print(f"{checkout}: {len(owners)} accounts of {options.each:,} messages")
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as silent:
        with running(checkout, Path(folder), accounts) as daemon:
            print(f"  first sorts at once: {daemon.cycles(names)}, {daemon.peak_until_rest()}")
            print(f"  at rest: {daemon.peak_until_rest()}")
            print(
                f"  new mail at once: {daemon.cycles(names, lambda: deliver(1))}, {daemon.peak_until_rest()}"
            )
        long = seeded(server, mail[: options.long])
        hung = {
            f"hung{n}": long.settings(username=f"h{n}", port=silent.getsockname()[1]) for n in range(HUNG)
        }
        with running(checkout, Path(folder), hung | {"long": long.settings()} | accounts) as daemon:
            print(
                f"  new mail beside a long sort and hung servers: {daemon.cycles(names, lambda: deliver(2))}"
            )
            if LONG_SORTED.search(daemon.log.read_text()):
                print("    (the long sort ended first)")
            daemon.watch(lambda: LONG_SORTED.search(daemon.log.read_text()))
            print(f"    until all {min(options.long, len(mail)):,} were sorted: {daemon.peak:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("enron", type=Path)
    parser.add_argument("--beside", type=Path, help="another checkout to measure after this one")
    parser.add_argument("--accounts", type=int, default=20)
    parser.add_argument("--each", type=int, default=300, help="messages in each account")
    parser.add_argument("--long", type=int, default=19088, help="messages in the long first sort")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    mail = [letter for letter, _ in corpus(options.enron)]
    with Dovecot() as server:
        for checkout in filter(None, (HERE, options.beside)):
            measure(checkout.resolve(), server, mail, options)


if __name__ == "__main__":
    main()
