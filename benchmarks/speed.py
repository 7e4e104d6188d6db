"""Time, memory and traffic of the whole product against Dovecot. Linux only.

    python -m benchmarks.speed CORPORA [PART ...] [--beside CHECKOUT] [--storage mdbox]

The floor is fetching the same messages with imapclient and parsing them with mail-parser, in one process.
Memory is the peak of the resident sizes of gspfolder and all its child processes, added up.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from statistics import median

import mailparser
import time_machine

from benchmarks import shapes
from benchmarks.mailboxes import corpus, heavy, real_pages, varied
from gspfolder.daemon.poll import nothing_to_do
from gspfolder.mail.message import FETCH_CAP
from tests.household import Household
from tests.servers import quirks
from tests.servers.dovecot import Dovecot
from tests.servers.owner import Letter, Owner
from tests.servers.proxy import Proxy

HERE = Path(__file__).parents[1]
DAY = 86_400


@dataclass
class Run:
    seconds: float
    cpu: float  # gspfolder's own, without the server's
    megabytes: float
    output: str

    @property
    def stats(self) -> dict:
        return json.loads(self.output)["accounts"][0]


def family(pid: int) -> list[int]:
    with contextlib.suppress(OSError):
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
        return [pid, *(member for child in " ".join(lists).split() for member in family(int(child)))]
    return []


def usage(pid: int) -> tuple[float, float]:
    """Resident megabytes and CPU seconds of a process with its descendants, finished ones included."""
    pages = ticks = 0
    for member in family(pid):
        with contextlib.suppress(OSError):
            fields = Path(f"/proc/{member}/stat").read_text().rpartition(")")[2].split()
            pages, ticks = pages + int(fields[21]), ticks + sum(map(int, fields[11:15]))
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6, ticks / os.sysconf("SC_CLK_TCK")


def start(checkout: Path, config: Path, *arguments: str, **streams: object) -> subprocess.Popen:
    """Start that checkout's gspfolder. Python keeps its bytecode, as it does for an installed program."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, (str(checkout), os.getenv("PYTHONPATH"))))
    environment.setdefault("PYTHONPYCACHEPREFIX", str(HERE / ".cache" / "bytecode"))
    command = [sys.executable, "-m", "gspfolder", "--config", config, *arguments]
    return subprocess.Popen(command, cwd=checkout, env=environment, **streams)


def run(checkout: Path, house: Household, *arguments: str) -> Run:
    with tempfile.TemporaryFile("w+") as output:
        began, peak, spent = time.monotonic(), 0.0, sum(os.times()[2:4])
        process = start(checkout, house.config, *arguments, stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, usage(process.pid)[0])
            time.sleep(0.01 if time.monotonic() - began < 3 else 0.1)
        seconds = time.monotonic() - began
        output.seek(0)
        assert process.returncode == 0, output.read()
        return Run(seconds, sum(os.times()[2:4]) - spent, peak, output.read())


def once(checkout: Path, house: Household) -> Run:
    return run(checkout, house, "run", "--once", "--json")


def timed(context: Callable[[], object]) -> float:
    began = time.monotonic()
    context()
    return time.monotonic() - began


def floor(owner: Owner) -> None:
    owner.client.select_folder("INBOX", readonly=True)
    uids = owner.client.search("ALL")
    for start in range(0, len(uids), 200):
        for data in owner.client.fetch(uids[start : start + 200], [f"BODY.PEEK[]<0.{FETCH_CAP}>"]).values():
            with contextlib.suppress(Exception):  # mail-parser gives up on a few
                mailparser.parse_from_bytes(data[b"BODY[]<0>"])


@dataclass
class Bench:
    server: Dovecot
    corpora: Path
    checkouts: list[Path]  # this one first

    @cached_property
    def enron(self) -> list[Letter]:
        return [letter for letter, _ in corpus(self.corpora / "enron")]

    @cached_property
    def modern(self) -> list[Letter]:
        return [letter for letter, _ in corpus(self.corpora / "modern" / "inbox")]

    @contextlib.contextmanager
    def household(self, mail: Iterable[Letter], *more: Iterable[Letter]) -> Iterator[Household]:
        with tempfile.TemporaryDirectory() as folder, contextlib.closing(self.server.owner()) as owner:
            for some in (mail, *more):
                owner.seed(some)
            owner.client.select_folder("INBOX")  # the server's own first look at new mail is not measured
            owner.close()
            yield Household(owner, Path(folder))

    def warm_up(self) -> None:
        """Have Python compile what a sort imports."""
        for checkout in self.checkouts:
            with self.household(self.modern[:100]) as house:
                once(checkout, house)


def first_sort(checkout: Path, house: Household, label: str) -> Run:
    house.owner.close()  # its counts of an open folder would lag
    done = once(checkout, house)
    size = sum(house.owner.client.folder_status(name)[b"MESSAGES"] for name in house.owner.folders())
    print(
        f"{label}, {checkout}: {size:,} messages, {done.seconds:.1f} s, {done.cpu:.1f} s of CPU, "
        f"{done.megabytes:.0f} MB, {done.stats['filed'] / size:.0%} filed, load {os.getloadavg()[0]:.1f}"
    )
    return done


def one_message(houses: dict[Path, Household], mail: list[Letter], times: int = 5) -> None:
    """Deliver one message at a time, to each checkout in turn, until each has had cycles that file one."""
    filing: dict[Path, list[Run]] = {checkout: [] for checkout in houses}
    for checkout, house in houses.items():
        house.configure(wait="0s")
        once(checkout, house)  # reads the flags in the new folders
    for letter in mail:
        for checkout, house in houses.items():
            house.owner.seed([letter])
            if (done := once(checkout, house)).stats["filed"] == 1 and not done.stats["trained"]:
                filing[checkout].append(done)
        if min(map(len, filing.values())) == times:
            break
    for checkout, runs in filing.items():
        print(
            f"  filing one new message, {checkout}, median of {len(runs)}: "
            f"{median(done.cpu for done in runs):.2f} s of CPU, "
            f"{median(done.seconds for done in runs):.2f} s, "
            f"at most {max(done.megabytes for done in runs):.0f} MB"
        )


def like_filed_mail(house: Household) -> list[Letter]:
    """New mail that resembles what lies in the largest folder."""
    sizes = {name: house.owner.client.folder_status(name)[b"MESSAGES"] for name in house.folders()}
    filed = house.owner.messages(max(sizes, key=sizes.__getitem__))[-40:]
    house.owner.close()
    renamed = (held.raw.replace(b"Message-ID: <", b"Message-ID: <again.", 1) for held in filed)
    return [Letter(raw + b"Again\r\n", (r"\Seen",)) for raw in renamed]


def nothing_new(house: Household, size: int) -> None:
    stored = sum(path.stat().st_size for path in house.job.state_dir.iterdir())
    print(f"  store and model: {stored / size:.0f} bytes a message")
    with Proxy(house.owner) as proxy:
        house.configure()
        once(HERE, house)
        proxy.log.clear()
        seconds = timed(lambda: nothing_to_do(house.job))
        fetches = len(proxy.sent("UID FETCH"))
        print(f"  nothing new: {seconds:.2f} s, {len(proxy.log)} commands, {fetches} fetches")
    house.configure()
    print(f"  status: median {median(run(HERE, house, 'status').seconds for _ in range(5)):.2f} s")


def first(bench: Bench) -> None:
    for checkout in bench.checkouts:
        with bench.household(bench.enron) as house:
            least = timed(lambda house=house: floor(house.owner))
            done = first_sort(checkout, house, "First sort")
            print(f"  the floor: {least:.1f} s, so {done.seconds / least:.2f} times the floor")


def one(bench: Bench) -> None:
    for label, mail in (("Modern", bench.modern), ("Enron", bench.enron)):
        with contextlib.ExitStack() as stack:
            houses = {checkout: stack.enter_context(bench.household(mail)) for checkout in bench.checkouts}
            for checkout, house in houses.items():
                first_sort(checkout, house, label)
            one_message(houses, like_filed_mail(houses[HERE]))
            nothing_new(houses[HERE], len(mail))


def everyday(bench: Bench, count: int = 150) -> None:
    """The last of the modern mail arrives one by one, with the clock at an hour after its date."""
    earlier, later = bench.modern[:-count], bench.modern[-count:]
    with bench.household(earlier) as house, time_machine.travel(earlier[-1].arrived) as clock:
        house.cycle()
        trainings = []
        for letter in later:
            clock.move_to(letter.arrived.timestamp() + 3600)
            began = time.process_time()
            house.owner.seed([letter])
            if house.cycle().trained:
                trainings.append(time.process_time() - began)
    days = (later[-1].arrived - later[0].arrived).total_seconds() / DAY
    print(f"Every day: {count} messages in {days:.1f} days led to {len(trainings)} trainings")
    print(f"  a training, with the libraries loaded: median {median(trainings):.1f} s of CPU")


def _tenfold(bench: Bench, label: str, copy: Callable[[int], Iterable[Letter]]) -> None:
    seconds = []
    for copies in (1, 10):
        with bench.household(*map(copy, range(copies))) as house:
            seconds.append(first_sort(HERE, house, label).seconds)
            if copies > 1:
                print(f"  {seconds[1] / seconds[0]:.1f} times as long")
                one_message({HERE: house}, like_filed_mail(house), times=3)


def tenfold(bench: Bench) -> None:
    _tenfold(bench, "Enron", lambda copy: varied(bench.enron, copy) if copy else bench.enron)


def html(bench: Bench) -> None:
    pages = real_pages(bench.corpora / "shipping", bench.corpora / "campaigns")
    mail = list(heavy(bench.modern, pages))
    label = f"Heavy HTML, {sum(len(letter.raw) for letter in mail) / len(mail) / 1000:.0f} KB a message"
    _tenfold(bench, label, lambda copy: varied(mail, copy) if copy else mail)


def latency(bench: Bench) -> None:
    seconds = []
    for delay in (0.0, 0.05):
        with bench.household(bench.enron) as house, Proxy(house.owner, quirks.latency(delay)) as proxy:
            house.configure()
            seconds.append(
                first_sort(HERE, house, f"Through a proxy that adds {delay * 1000:.0f} ms").seconds
            )
    print(f"  {len(proxy.log)} round trips, {seconds[1] / seconds[0]:.2f} times as long")


def _awkward(bench: Bench, labels: Iterable[str], checkouts: list[Path]) -> None:
    for label, checkout in product(labels, checkouts):
        make, size = shapes.SHAPES[label]
        for count in (size // 4, size):
            with bench.household([]) as house:
                for folder, mail in make(count).items():
                    house.owner.seed(mail, folder)
                first_sort(checkout, house, label.format(count))


def identical(bench: Bench) -> None:
    _awkward(bench, list(shapes.SHAPES)[:1], bench.checkouts)


def awkward(bench: Bench) -> None:
    _awkward(bench, list(shapes.SHAPES)[1:], [HERE])


PARTS = {part.__name__: part for part in (one, everyday, first, tenfold, html, identical, awkward, latency)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, help="the folder of corpora that docs/quality.md lists")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--beside", type=Path, help="another checkout, for one, first and identical")
    parser.add_argument("--storage", default="maildir", help="how Dovecot keeps the mail")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    sys.stdout.reconfigure(line_buffering=True)
    with Dovecot(storage=options.storage) as server:
        bench = Bench(server, options.corpora, [HERE, *filter(None, [options.beside])])
        bench.warm_up()
        for part in options.parts or PARTS:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
