"""What reaches a terminal of 80 columns, a pipe, and a reader that has left."""

import io
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout

import pytest

from gspfolder.cli import output
from tests.household import command

LONG = "its folder is outside the parent folder; move the folder back, or add it to use_folders"


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    "show",
    [
        lambda: output.table(("Staying", "Because"), [(3, LONG)]),
        lambda: output.show_branch(LONG, 3),
    ],
)
def test_a_long_cell_is_wrapped_in_its_column_on_a_terminal_and_whole_in_a_pipe(show, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    with redirect_stdout(Terminal()) as terminal:
        show()
    first, second = terminal.getvalue().splitlines()[-2:]
    assert len(first) <= 80 and second[:9].isspace() and f"{first[9:]} {second[9:]}" == LONG
    with redirect_stdout(io.StringIO()) as pipe:
        show()
    assert pipe.getvalue().endswith(f"      3  {LONG}\n")


def test_a_command_to_copy_is_not_broken_across_lines(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    with redirect_stdout(Terminal()) as terminal:
        output.say("word " * 12 + "run `gspfolder login --account work` now")
    assert terminal.getvalue().endswith("run\n`gspfolder login --account work` now\n")


@pytest.mark.parametrize(
    ("stream", "no_color", "escapes"),
    [(Terminal, "", True), (Terminal, "1", False), (io.StringIO, "", False)],
)
def test_progress_uses_escape_codes_only_on_a_terminal_that_wants_them(
    stream, no_color, escapes, monkeypatch
):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", no_color)
    with redirect_stderr(stream()) as shown, output.progress() as report:
        report("Reading", 1, 2)
    assert ("\x1b" in shown.getvalue()) is escapes


def test_numbers_in_the_last_column_stay_to_the_right_on_a_terminal():
    with redirect_stdout(Terminal()) as terminal:
        output.table(("a", "folders"), [("b", 4)])
    assert terminal.getvalue() == "a  folders\nb        4\n"


@pytest.mark.parametrize("arguments", [("run", "--once"), ("status", "--json")])
def test_a_reader_that_has_left_is_no_error(house, arguments):
    reading, writing = os.pipe()
    os.close(reading)
    words = [sys.executable, "-m", "gspfolder", "--config", house.config, *arguments]
    done = subprocess.run(words, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("name", ["explain", "report", "evaluate"])
def test_usage_brackets_an_argument_once(name):
    usage = command(name, "--help").out.splitlines()[0]
    assert "[[" not in usage and usage.count("...") <= 1


@pytest.mark.parametrize("arguments", [("undo", "--all"), ("forget",)])
def test_an_unknown_account_is_reported_before_any_question(house, arguments):
    assert "no account 'nope'" in house.command(*arguments, "--account", "nope").err


@pytest.mark.parametrize("arguments", [("run", "--json"), ("report", "-o", "page", "--plan", "mail")])
def test_an_option_that_would_be_ignored_is_a_mistake(house, arguments):
    ran = house.command(*arguments)
    assert ran.code == 2 and ("--once" in ran.err or "--plan" in ran.err)


def test_undo_says_when_there_is_nothing_to_undo(house):
    assert house.command("undo", "--last", "--yes").out == "test: nothing to put back.\n"
