import contextlib

import pytest

from gspfolder.service import settle
from tests.faults.scene import SERVERS, staged


@pytest.fixture(autouse=True)
def _short_grace(monkeypatch):
    """The proxy cuts only when the server is done or has not begun, so there is nothing to wait for."""
    monkeypatch.setattr(settle, "GRACE", 0.001)


@pytest.fixture
def staging(request, tmp_path):
    """staging("icloud", mode=...) is a context manager for a scene with a fresh mailbox."""

    def staging(kind, **options):
        fixture, quirk = SERVERS[kind]
        return staged(request.getfixturevalue(fixture), tmp_path, quirk and quirk(), **options)

    return staging


@pytest.fixture
def stage(staging):
    """The same, kept until the test ends."""
    with contextlib.ExitStack() as scenes:
        yield lambda kind="dovecot", **options: scenes.enter_context(staging(kind, **options))
