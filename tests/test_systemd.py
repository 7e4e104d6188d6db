import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from gspfolder.daemon.systemd import unit_text
from tests.servers.packages import library_path, unpacked

UNITS = Path(__file__).parents[1] / "systemd"


class Analyzer:
    """The machine's systemd-analyze, or Debian's."""

    def __enter__(self):
        self.program, self.environment = shutil.which("systemd-analyze"), {}
        if not self.program:
            root = unpacked("systemd")
            private = ":".join(str(folder) for folder in root.glob("usr/lib/*/systemd"))
            self.program = root / "usr/bin/systemd-analyze"
            self.environment = {
                "LD_LIBRARY_PATH": f"{private}:{library_path(root)}",
                "SYSTEMD_UNIT_PATH": f"{root}/lib/systemd/system:{root}/usr/lib/systemd/system:"
                f"{root}/usr/lib/systemd/user:",
            }
        return self

    def __exit__(self, *_):
        pass

    def __call__(self, *arguments, folder):
        environment = self.environment | {"XDG_RUNTIME_DIR": str(folder), "HOME": str(folder)}
        done = subprocess.run([self.program, *arguments], env=environment, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr


@pytest.fixture(scope="session")
def analyze(start):
    return start(Analyzer)


@pytest.mark.parametrize(("scope", "unit"), [("--user", "gspfolder"), ("--system", "gspfolder@work")])
def test_systemd_has_no_complaint(analyze, tmp_path, scope, unit):
    code, output = analyze(scope, "verify", UNITS / f"{unit}.service", folder=tmp_path)
    assert (code, [line for line in output.splitlines() if "gspfolder" in line]) == (0, [])


def test_the_system_unit_is_hardened(analyze, tmp_path):
    _, output = analyze("security", "--offline=yes", UNITS / "gspfolder@work.service", folder=tmp_path)
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", output)[1]) < 2.5


def settings(text):
    service = text.partition("[Service]")[2].partition("[Install]")[0]
    return dict(line.split("=", 1) for line in service.splitlines() if re.match(r"\w+=", line))


def test_the_installed_unit_finds_what_the_shell_found(analyze, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", '/opt/my "tools"/100%/$bin:.::/usr/bin:/usr/bin')
    monkeypatch.setenv("PASSWORD_STORE_DIR", "/srv/pass")
    monkeypatch.setenv("BW_SESSION", "a secret")
    text = unit_text(tmp_path / "config.toml")
    variables = dict(word.split("=", 1) for word in shlex.split(settings(text)["Environment"]))
    assert variables["PATH"] == '/opt/my "tools"/100%%/$bin:/usr/bin'
    assert variables["PASSWORD_STORE_DIR"] == "/srv/pass" and "a secret" not in text
    (unit := tmp_path / "gspfolder.service").write_text(text)
    code, output = analyze("--user", "verify", unit, folder=tmp_path)
    assert (code, [line for line in output.splitlines() if "gspfolder" in line]) == (0, [])


def test_the_drop_in_lifts_every_setting_that_implies_no_new_privileges():
    unit, drop_in = (
        settings((UNITS / name).read_text()) for name in ("gspfolder.service", "allow-privileges.conf")
    )
    sandboxing = "NoNewPrivileges|Restrict|Lock|Protect|Private|MemoryDeny|SystemCall(?!ErrorNumber)"
    assert drop_in.keys() == {name for name in unit if re.match(sandboxing, name)}
    assert set(drop_in.values()) == {"no", ""}
