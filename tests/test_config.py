import re
from dataclasses import fields
from pathlib import Path

import pytest

from gspfolder import config
from gspfolder.errors import UsageError
from gspfolder.settings import Settings

ROOT = Path(__file__).parent.parent
MINIMAL = '[accounts.work]\nhost = "imap.example.org"\nusername = "me@example.org"\n'


def parse(text):
    return config.parse(text, Path("/home/sam/config.toml"))


def account(lines):
    parsed, mistakes = parse(MINIMAL + lines)
    assert not mistakes
    return parsed.accounts["work"]


def test_the_example_loads_and_its_defaults_are_the_defaults():
    text = (ROOT / "config.example.toml").read_text()
    plain, mistakes = parse(text)
    assert not mistakes and list(plain.accounts) == ["work", "outlook"]
    spelled_out, mistakes = parse(re.sub(r"(?m)^# (\w+ = |\[accounts)", r"\1", text))
    assert not mistakes
    differing = {
        key for key, value in spelled_out.accounts["work"] if value != getattr(plain.accounts["work"], key)
    }
    assert differing == {
        "ca_file",
        "password_command",
        "keep",
        "keep_subjects",
        "use_folders",
        "waits",
        "archive_after",
    }


def test_the_manual_lists_exactly_the_keys_of_the_schema():
    documented = set(re.findall(r"(?m)^\| `([\w.]+)` \|", (ROOT / "docs/configuration.md").read_text()))
    schema = {"state_dir", *config.Account.model_fields} - {"oauth"}
    schema |= {f"oauth.{key}" for key in config.OAuth.model_fields} | {
        field.name for field in fields(Settings)
    }
    assert documented == schema


@pytest.mark.parametrize(
    ("line", "key", "value"),
    [
        ("", "port", 993),
        ('security = "STARTTLS"', "port", 143),
        ('port = "1993"', "port", 1993),
        ('wait = "1d 12h"', "wait", 36 * 3600),
        ('wait = "2 Days"', "wait", 48 * 3600),
        ("wait = 0", "wait", 0),
        ('interval = "1.5min"', "interval", 90),
        ('max_folders = "12"', "max_folders", 12),
        ('parent = "Sorted\xa0mail"', "parent", "Sorted mail"),
        ('ca_file = "$HOME/ca.pem"', "ca_file", Path.home() / "ca.pem"),
        ('watch = "Lists"', "watch", ("Lists",)),
        ('parent = " Sorted/ "', "parent", "Sorted"),
        ('keep = [" Boss@Example.org"]', "keep", ("boss@example.org",)),
        ('keep_subjects = " past due"', "keep_subjects", ("past due",)),
        ('[accounts.work.waits]\nOffers = 0\n"A/b c" = "1 Hour"', "waits", {"Offers": 0, "A/b c": 3600}),
        ('waits = {digest = "1h"}', "waits", {"digest": 3600}),
        ('archive_after = " 4 Weeks"', "archive_after", 28 * 86400),
        ("archive_after = false", "archive_after", None),
        ('ca_file = "ca.pem"', "ca_file", Path("/home/sam/ca.pem")),
    ],
)
def test_values_as_people_type_them(line, key, value):
    assert getattr(account(line), key) == value


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("max_folder = 3", "accounts.work.max_folder: unknown key; did you mean max_folders?"),
        ("wait = 5", "accounts.work.wait: 5 is not a duration"),
        ('interval = "0s"', "accounts.work.interval: must be"),
        ('security = "none"', "only for a loopback host"),
        ('mode = "label"', "'labels'"),
        ('keep = ["example.org"]', '"@example.org"'),
        ('keep_subjects = [" "]', "keep_subjects.0: must not be empty"),
        ('keep_subjects = ["*past due*"]', "needs no *"),
        ('keep_subjects = ["\\u200b"]', "has no words"),
        ('keep_subject = ["due"]', "did you mean keep_subjects?"),
        ('[accounts.work.wait]\nOffers = "0s"', "is called waits"),
        ('waits = "1d"', "accounts.work.waits: must be a table"),
        ("waits.Offers = 5", "accounts.work.waits.Offers: 5 is not a duration"),
        ('waits.shop.example = "1d"', 'in quotes, like "shop.example"'),
        ('waits = {Offers = "1d", offers = "2d"}', "name the same folder"),
        ('[accounts.work.waits]\nkeep = ["@a.example"]', "keep is a key of the account"),
        ('[accounts.work.waits]\ninterval = "1m"', "interval is a key of the account"),
        ('parent = ""', "accounts.work.parent: must not be empty"),
        ('ca_file = "$NOWHERE/ca.pem"', "$NOWHERE means nothing here"),
        ('ca_file = "~nobody-at-all/ca.pem"', "write the full path"),
        ('parent = "INBOX"', "a folder of its own"),
        ('parent = "a\\r\\nb"', "control characters"),
        ('password_command = "pass mail"', "must be a list"),
        ("max_folders = true", "accounts.work.max_folders"),
        ('oauth.client_id = "a"\npassword_command = ["b"]', "only one of"),
    ],
)
def test_a_mistake_names_its_key_and_spares_other_accounts(line, words):
    parsed, mistakes = parse(f"{MINIMAL}{line}\n{MINIMAL.replace('work', 'home')}")
    assert len(mistakes) == 1 and words in mistakes[0]
    assert list(parsed.accounts) == ["home"]


def test_a_password_in_the_file_is_refused_and_not_repeated():
    (mistake,) = parse(MINIMAL + 'password = "hunter2"')[1]
    assert "gspfolder login" in mistake and "hunter2" not in mistake


def test_all_mistakes_come_at_once():
    with pytest.raises(UsageError) as error:
        parse('stat_dir = "x"\n[engine]\nmin_supp = 2\n[accounts.work]\nhots = "a"\nport = 0\n')
    keys = [line.split(": ")[1] for line in str(error.value).splitlines()]
    expected = [
        "accounts.work.hots",
        "accounts.work.port",
        "accounts.work.username",
        "engine.min_supp",
        "stat_dir",
    ]
    assert sorted(keys) == expected


def test_an_account_name_cannot_leave_the_state_folder():
    parsed, mistakes = parse(MINIMAL.replace("work", '"../x"'))
    assert not parsed.accounts and "account's name" in mistakes[0]


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    path = tmp_path / "config.toml"
    path.write_bytes(MINIMAL.replace("\n", "\r\n").encode("utf-8-sig"))
    assert config.load(path)[0].accounts["work"] == account("")
    path.write_bytes(MINIMAL.encode("utf-16"))
    with pytest.raises(UsageError, match="save it again as UTF-8"):
        config.load(path)
