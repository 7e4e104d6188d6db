import re
import shutil
import subprocess
from pathlib import Path

import pytest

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
