"""The language model's files: where they lie in `model_dir`, and whether they are sound."""

import logging
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
CONVERTED = f"minilm-{REVISION[:8]}"  # a folder of its own, since model_dir may hold other things
TOKENIZER = "sentencepiece.bpe.model"
FILES = ("model.bin", "config.json", "vocabulary.json", TOKENIZER)
CHECKSUMS = "checksums"

log = logging.getLogger(__name__)


def checksums(converted: Path) -> bytes:
    """CRC-32 finds damage, and is quick enough for every cycle. The download is checked with SHA-256."""
    lines = []
    for name in FILES:
        checksum = 0
        with (converted / name).open("rb") as file:
            while block := file.read(2**18):
                checksum = zlib.crc32(block, checksum)
        lines.append(f"{checksum:08x} {name}\n")
    return "".join(lines).encode()


def stamp(folder: Path) -> tuple[int, ...]:
    """Changes whenever one of the files does, and reads none of them. Empty if there is no model."""
    times = []
    for name in (".", CHECKSUMS, *FILES):
        with suppress(OSError):
            times.append((folder / CONVERTED / name).stat().st_ctime_ns)
    return tuple(times)


def is_sound(folder: Path) -> bool:
    with suppress(OSError):
        return checksums(folder / CONVERTED) == (folder / CONVERTED / CHECKSUMS).read_bytes()
    return False


def advice(folder: Path) -> str:
    """What to tell the user of a model that is not sound."""
    state = "damaged or unreadable" if stamp(folder) else "not installed"
    return (
        f"The language model is {state} in {folder}, so mail is read with the built-in words; "
        "`gspfolder model` fetches it."
    )


def usable(folder: Path | None) -> Path | None:
    """The folder if its model is sound. A process reads it, and logs damage, once until a file changes."""
    return _usable(folder, times) if folder and (times := stamp(folder)) else None


@cache
def _usable(folder: Path, _stamp: tuple[int, ...]) -> Path | None:
    if is_sound(folder):
        return folder
    log.warning("%s", advice(folder))
    return None
