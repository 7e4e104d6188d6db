"""Servers for every test folder. Each pytest-xdist worker starts its own, when a test first needs one."""

import contextlib
import gc
import hashlib
import os
import time
import warnings
from pathlib import Path

import pytest

from gspfolder.language_model import is_sound
from tests.household import Household
from tests.servers.authorization import Authorization
from tests.servers.cyrus import Cyrus
from tests.servers.dovecot import Dovecot
from tests.servers.embedded import Pymap
from tests.servers.gmail import Gmail
from tests.servers.packages import Unavailable
from tests.servers.secret_service import SecretService

# Small matrices gain nothing from threads, and the workers already fill the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(100_000)  # or the collector keeps walking the large libraries' objects
# No test downloads the language model, although `init` tries to.
os.environ["HF_HUB_OFFLINE"] = "1"


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run only the tests that need no server")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--quick"):
        servers = {"start", "gmail", "temporary_scenario"}
        config.hook.pytest_deselected(items=[item for item in items if servers & set(item.fixturenames)])
        items[:] = [item for item in items if servers.isdisjoint(item.fixturenames)]


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_real_home(tmp_path_factory):
    """No test may reach the developer's config, state or keyring."""
    with pytest.MonkeyPatch.context() as patch:
        for kind in ("CONFIG_HOME", "STATE_HOME", "DATA_HOME", "RUNTIME_DIR"):
            patch.setenv(f"XDG_{kind}", str(tmp_path_factory.mktemp(kind.lower())))
        for name in ("DBUS_SESSION_BUS_ADDRESS", "CREDENTIALS_DIRECTORY", "NOTIFY_SOCKET"):
            patch.delenv(name, raising=False)
        patch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
        yield


def _unavailable(reason):
    if os.environ.get("CI", "").lower() in ("true", "1"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def language_model():
    """A model_dir with the real model, which ./test fetches. Tests that do not ask for it run without."""
    folder = Path(__file__).parents[1] / ".cache/model"
    if not is_sound(folder):
        _unavailable(f"The language model is not in {folder}; ./test fetches it")
    return folder


@pytest.fixture(scope="session")
def start():
    """start(Server, ...) runs it for the session. If it cannot be had, CI fails and others skip."""
    with contextlib.ExitStack() as running:

        def start(server, *arguments, **options):
            try:
                return running.enter_context(server(*arguments, **options))
            except Unavailable as error:
                _unavailable(f"{server.__name__} is not available: {error}")

        yield start


@pytest.fixture(scope="session")
def dovecot(start):
    return start(Dovecot)


@pytest.fixture(scope="session")
def dovecot_dotted(start):
    return start(Dovecot, prefix="INBOX.", delimiter=".")


@pytest.fixture(scope="session")
def dovecot_mbox(start):
    return start(Dovecot, storage="mbox")


@pytest.fixture(scope="session")
def cyrus(start):
    return start(Cyrus)


@pytest.fixture
def gmail():
    with Gmail() as gmail:
        yield gmail


@pytest.fixture(scope="session")
def server(request, start):
    """Dovecot, or else the embedded server."""
    try:
        return request.getfixturevalue("dovecot")
    except pytest.skip.Exception as skipped:
        warnings.warn(f"{skipped.msg}. Using the embedded server, pymap, instead.", stacklevel=1)
        return start(Pymap)


@pytest.fixture
def owner(server):
    """The owner of a new, empty mailbox."""
    with contextlib.closing(server.owner()) as owner:
        yield owner


@pytest.fixture
def dotted_owner(dovecot_dotted):
    """The same on a server that keeps folders under "INBOX."."""
    with contextlib.closing(dovecot_dotted.owner()) as owner:
        yield owner


@pytest.fixture(scope="session")
def _secret_service(start):
    return start(SecretService)


@pytest.fixture
def keyring(_secret_service, monkeypatch):
    """An unlocked GNOME Keyring, which this process and its children use."""
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", _secret_service.address)
    monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
    _secret_service.unlock()
    return _secret_service


@pytest.fixture(scope="session")
def _authorization(start):
    authorization = start(Authorization)
    return authorization, start(Dovecot, introspection_url=f"{authorization.url}/introspect")


@pytest.fixture
def oauth_owner(_authorization):
    """The owner of a mailbox on a Dovecot that takes the tokens of `oauth_owner.authorization`."""
    authorization, dovecot = _authorization
    with contextlib.closing(dovecot.owner()) as owner:
        authorization.reset(owner.user)
        owner.authorization = authorization
        yield owner


@pytest.fixture
def days_pass(monkeypatch):
    """Sets gspfolder's clock forward, or back for a negative number."""

    def days_pass(days):
        before = time.time
        monkeypatch.setattr(time, "time", lambda: before() + days * 86400)

    return days_pass


@pytest.fixture(scope="session")
def _trainings():
    return {}


@pytest.fixture
def trainings_are_shared(_trainings, monkeypatch):
    """A training is a pure function, so tests that sort the same mail on another server copy its result."""
    from gspfolder.learning import train

    def shared(examples, existing, room, settings, progress, *before):
        examples = list(examples)
        key = hashlib.sha256(repr((examples, existing, room, settings, before)).encode()).digest()
        if key not in _trainings:
            _trainings[key] = real(examples, existing, room, settings, progress, *before)
        return _trainings[key]

    real = train.train
    monkeypatch.setattr(train, "train", shared)


@pytest.fixture
def house(owner, tmp_path):
    return Household(owner, tmp_path)


@pytest.fixture(scope="session")
def _first_sort(server, tmp_path_factory):
    with contextlib.closing(server.owner()) as owner:
        house = Household(owner, tmp_path_factory.mktemp("first-sort")).sorted()
        owner.log_out()
    return house


@pytest.fixture
def settled(house, request):
    """After a first sort of four kinds of mail. On Dovecot that is done once, and copied."""
    if not isinstance(house.owner.server, Dovecot):
        return house.sorted()
    return house.copy_of(request.getfixturevalue("_first_sort"))
