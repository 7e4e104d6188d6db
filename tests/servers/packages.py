"""Debian's packages, unpacked into a cache folder. Nothing is installed, so no service gets enabled."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from filelock import FileLock

CACHE = Path(__file__).parents[2] / ".cache" / "servers"


class Unavailable(Exception):
    """This machine cannot run the server."""


def unpacked(*packages):
    """A folder that holds these packages and those of their libraries that this machine lacks."""
    root = CACHE / packages[0]
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / "lock"):
        if not root.exists():
            if not (shutil.which("apt-get") and shutil.which("dpkg-deb")):
                raise Unavailable(f"{packages[0]} comes from apt, which this machine does not have")
            with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
                _download(packages, Path(scratch))
                for package in Path(scratch).glob("*.deb"):
                    _run(["dpkg-deb", "--extract", package, "root"], scratch)
                Path(scratch, "root").rename(root)
    return root


def library_path(root):
    return ":".join(str(path) for lib in ("usr/lib", "lib") for path in root.glob(f"{lib}/*-linux-*"))


def _download(packages, folder):
    apt = ["apt-get", "-q", "-o", "Debug::NoLocking=1", "-o", f"Dir::Cache={CACHE / 'apt'}"]
    (CACHE / "apt/archives/partial").mkdir(parents=True, exist_ok=True)
    try:
        _download_with(apt, packages, folder)
    except Unavailable:
        # The machine's package lists are missing or stale. Lists of our own need no root.
        (CACHE / "apt/lists/partial").mkdir(parents=True, exist_ok=True)
        apt += ["-o", f"Dir::State::Lists={CACHE / 'apt/lists'}"]
        try:
            _download_with(apt, packages, folder)
        except Unavailable:
            _run([*apt, "update"], folder)
            _download_with(apt, packages, folder)


def _download_with(apt, packages, folder):
    plan = _run([*apt, "--simulate", "--no-install-recommends", "install", *packages], folder)
    _run([*apt, "download", *{*packages, *re.findall(r"^Inst (lib\S+)", plan, re.M)}], folder)


def _run(command, folder):
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=180)
    except subprocess.TimeoutExpired:
        raise Unavailable(f"{command[0]} did not finish") from None
    if done.returncode:
        raise Unavailable(f"{command[0]} failed: {' '.join(done.stderr.strip().splitlines()[-1:])}")
    return done.stdout
