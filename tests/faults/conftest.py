import contextlib
from pathlib import Path

import pytest

from gspfolder.apply import recover
from tests.faults.scenario import SERVERS, open_scenario
from tests.servers.process import scratch_folder


@pytest.fixture(autouse=True)
def _short_grace(monkeypatch):
    """The proxy cuts only when the server is done or has not begun, so there is nothing to wait for."""
    monkeypatch.setattr(recover, "GRACE", 0.001)


@pytest.fixture
def temporary_scenario(request, trainings_are_shared):
    """temporary_scenario("icloud", mode=...) is a context manager for a Scenario with a fresh mailbox."""

    def temporary_scenario(variant, **options):
        fixture, quirk = SERVERS[variant]
        return open_scenario(request.getfixturevalue(fixture), Path(folder), quirk and quirk(), **options)

    with scratch_folder() as folder:
        yield temporary_scenario


@pytest.fixture
def new_scenario(temporary_scenario):
    """The same, kept until the test ends."""
    with contextlib.ExitStack() as scenarios:
        yield lambda variant="dovecot", **options: scenarios.enter_context(
            temporary_scenario(variant, **options)
        )
