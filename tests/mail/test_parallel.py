import os
import signal
import subprocess
import sys
import threading
from itertools import count, islice, repeat

import pytest

from gspfolder import processes
from gspfolder.mail import parallel


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(parallel, "SHORT_RUN", 5)
    monkeypatch.setattr(parallel, "BATCH", 4)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)


@pytest.fixture
def workers(monkeypatch):
    """The worker processes that are running."""
    started, start = [], processes.start
    monkeypatch.setattr(processes, "start", lambda *given: started.append(start(*given)) or started[-1])
    return lambda: {process for process, _ in started if process.poll() is None}


def numbered(numbers):
    return ((number, b"Subject: %d\n\n" % number) for number in numbers)


def test_a_short_run_starts_no_process(workers):
    assert [(message.subject, workers()) for _, message in parallel.parse_all(numbered(range(2)))] == [
        ("0", set()),
        ("1", set()),
    ]


def test_results_keep_their_order_through_signals_and_a_dead_worker(workers):
    messages = parallel.parse_all(numbered(range(60)))
    first = list(islice(messages, 20))
    killed, signalled = workers()
    killed.kill()
    killed.wait()
    os.kill(signalled.pid, signal.SIGTERM)
    os.kill(signalled.pid, signal.SIGINT)
    first += islice(messages, 20)
    assert workers() == {signalled}
    assert [(key, int(message.subject)) for key, message in [*first, *messages]] == [
        (n, n) for n in range(60)
    ]
    assert not workers()


def test_a_worker_survives_ctrl_c_while_it_starts():
    process, pipe = processes.start(parallel._serve, signal.SIGINT)
    with process, pipe:
        os.kill(process.pid, signal.SIGINT)
        pipe.send([b"Subject: Hi"])
        assert [message.subject for message in pipe.recv()] == ["Hi"]


def test_a_batch_of_large_messages_is_cut_short():
    assert len(parallel._batch(repeat((0, bytes(parallel.BATCH_BYTES // 2))))) == 2


def test_input_is_read_in_the_calling_thread_and_not_far_ahead(workers):
    threads = []
    messages = parallel.parse_all(numbered(threads.append(threading.get_ident()) or n for n in count()))
    assert len(list(islice(messages, 30))) == 30
    messages.close()
    assert set(threads) == {threading.get_ident()}
    assert len(threads) <= 30 + 3 * parallel.BATCH
    assert not workers()


@pytest.mark.parametrize("ending", ["os.kill(os.getpid(), 9)", "pass"])
def test_workers_end_with_their_parent(ending):
    """They inherit its stdout, so run() returns only once they are gone."""
    script = f"""
import itertools, os
from gspfolder.mail import parallel
parallel.SHORT_RUN = 0
messages = parallel.parse_all(itertools.repeat((0, b"Subject: Hi")))
print(next(messages)[1].subject, flush=True)
{ending}"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (result.stdout, result.stderr) == (b"Hi\n", b"")
