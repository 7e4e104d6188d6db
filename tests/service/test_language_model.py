"""The real language model: its vectors, its installation, and what happens when it is absent or damaged."""

import os
import shutil
import subprocess
import sys

import huggingface_hub
import numpy as np
import pytest

from gspfolder.daemon.poll import nothing_to_do
from gspfolder.language_model import CHECKSUMS, CONVERTED, FILES, REVISION, is_sound
from gspfolder.sections.encoder import encode
from tests import letters
from tests.household import command

# The first numbers of each vector, from the hub's float32 weights and vocabulary, run in plain NumPy.
REFERENCE = {
    "Your payment has failed.": [0.023, -0.157, 0.043, -0.192, -0.143, -0.419, -0.051, 0.132],
    "お支払いに失敗しました。": [-0.107, 0.062, 0.314, -0.078, -0.088, -0.412, 0.092, 0.178],
    "Ihr Paket 𓀀 kommt morgen. " * 20: [0.193, 0.214, 0.111, -0.05, 0.108, -0.05, 0.318, -0.263],
}
TRANSLATIONS = {
    "Your parcel arrives tomorrow.": "您的包裹明天送达。",
    "Please change your password.": "กรุณาเปลี่ยนรหัสผ่านของคุณ",
    "The invoice is overdue.": "Счёт просрочен.",
    "Your flight was cancelled.": "Uçuşunuz iptal edildi.",
    "All shoes are half price.": "靴がすべて半額です。",
}


def test_vectors_match_the_original_model(language_model):
    vectors = encode(language_model, list(REFERENCE))
    assert (vectors.shape, vectors.dtype) == ((3, 384), np.float32)
    assert vectors[:, :8] == pytest.approx(np.array(list(REFERENCE.values())), abs=0.05)


def test_a_sentence_is_nearest_to_its_translation(language_model):
    english, others = (
        encode(language_model, [*TRANSLATIONS]),
        encode(language_model, [*TRANSLATIONS.values()]),
    )
    nearest = (english @ others.T / np.linalg.norm(others, axis=1)).argmax(axis=1)
    assert nearest.tolist() == [0, 1, 2, 3, 4]


def test_any_text_has_a_vector_of_its_own_whatever_the_batch(language_model):
    texts = ["", " ", "\0", "half \ud83d", "word " * 100_000, "Hello"]
    together = encode(language_model, texts)
    assert np.isfinite(together).all()
    assert together == pytest.approx(np.vstack([encode(language_model, [text]) for text in texts]), abs=1e-4)


def test_the_runtime_is_loaded_only_to_encode(language_model):
    code = (
        "import sys, pathlib, gspfolder.cli.main; from gspfolder.sections.encoder import encode\n"
        "for texts in [], ['Hello']:\n"
        "    encode(pathlib.Path(sys.argv[1]), texts)\n"
        "    print({'ctranslate2', 'huggingface_hub', 'torch', 'transformers'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, language_model], text=True)
    assert printed.splitlines() == ["set()", "{'ctranslate2'}"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The usual place of a user who has no model yet."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return tmp_path / "data/gspfolder/model"


def left_in(folder):
    return [path.name for path in folder.iterdir() if path.suffix != ".lock"]


def test_a_copy_is_installed_for_all_to_read_and_then_nothing_is_fetched(language_model, folder):
    (folder / f"{CONVERTED}.partial" / CONVERTED).mkdir(parents=True)  # as a killed run leaves it
    assert command("model", "--from", language_model).code == 0
    assert is_sound(folder) and left_in(folder) == [CONVERTED]
    assert all(path.stat().st_mode & 0o004 for path in folder.rglob("*"))
    again = command("model")  # the hub is out of reach in tests
    assert (again.code, again.err) == (0, "")


@pytest.mark.parametrize(
    ("ending", "said"), [(None, "cut off or altered"), (OSError, "Cannot fetch"), (KeyboardInterrupt, "")]
)
def test_a_bad_download_leaves_nothing(folder, monkeypatch, ending, said):
    def download(_, name, revision, local_dir, token):
        assert (revision, token) == (REVISION, False)
        (local_dir / name).write_bytes(b"the first half")
        if ending:
            raise ending

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    ran = command("model")
    assert ran.code != 0 and said in ran.err and left_in(folder) == []


def test_a_bad_copy_is_refused_and_the_model_stays(language_model, folder, tmp_path):
    shutil.copytree(language_model, folder)
    shutil.copy(language_model / CONVERTED / "sentencepiece.bpe.model", tmp_path)
    assert "model.safetensors: No such file" in command("model", "--from", tmp_path).err
    (tmp_path / "model.safetensors").write_bytes(b"other weights")
    ran = command("model", "--from", tmp_path)
    assert ran.code == 1 and "model.safetensors is cut off or altered" in ran.err and is_sound(folder)


def test_its_arrival_retrains_a_resting_account_and_filed_mail_stays(language_model, folder, settled):
    before = settled.owner.snapshot()
    assert not settled.cycle().trained and nothing_to_do(settled.job)
    shutil.copytree(language_model, folder)
    assert not nothing_to_do(settled.job) and settled.job.engine.model_dir == folder
    assert settled.cycle().trained and settled.owner.snapshot() == before and nothing_to_do(settled.job)


@pytest.mark.parametrize("name", ["check", "status"])
def test_how_to_get_it_is_told_while_it_is_absent(language_model, folder, house, name):
    ran = house.command(name)
    assert ran.code == 0 and "not installed" in ran.out and "`gspfolder model`" in ran.out
    shutil.copytree(language_model, folder)
    assert house.command(name, "--json").json["model_advice"] is None


def alter(path):
    """One bit, leaving the size and the time of modification as they were."""
    was = path.stat()
    with path.open("r+b") as file:
        file.seek(was.st_size // 2)
        byte = file.read(1)[0]
        file.seek(-1, os.SEEK_CUR)
        file.write(bytes([byte ^ 1]))
    os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))


@pytest.mark.parametrize("damage", [os.unlink, lambda path: os.truncate(path, 50), alter])
def test_damage_to_any_file_is_noticed(language_model, folder, damage):
    shutil.copytree(language_model, folder)
    for name in (*FILES, CHECKSUMS):
        assert is_sound(folder)
        damage(folder / CONVERTED / name)
        assert not is_sound(folder)
        shutil.copy(language_model / CONVERTED / name, folder / CONVERTED)


def test_damage_gives_one_line_and_filing_goes_on(language_model, folder, house):
    shutil.copytree(language_model, folder)
    home = house.sorted().home("orders")
    alter(folder / CONVERTED / "model.bin")
    house.owner.seed(letters.letters("orders", 3, 100))
    ran = house.command("run", "--once")
    (line,) = (line for line in ran.err.splitlines() if "model" in line)
    assert ran.code == 0 and "damaged" in line and "`gspfolder model`" in line
    assert house.job.engine.model_dir is None and house.home("orders") == home


@pytest.mark.parametrize("options", [(), ("--no-model",)])
def test_init_tries_to_fetch_unless_told_not_to_and_goes_on_without(folder, house, options):
    ran = house.command("init", "--account", "test", "--yes", *options)
    assert ran.code == 0 and ("Cannot fetch the language model" in ran.err) == (not options)


def test_model_dir_is_a_key_of_the_top_level(language_model, tmp_path):
    (tmp_path / "here").symlink_to(language_model)
    (config := tmp_path / "config.toml").write_text('model_dir = "here"')
    assert f"ready in {tmp_path / 'here'}" in command("--config", config, "model").out
    config.write_text('[engine]\nmodel_dir = "here"')
    assert "belongs at the top of the file" in command("--config", config, "model").err
