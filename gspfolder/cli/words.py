"""gspfolder words: what a local mailbox teaches about its own language."""

from pathlib import Path
from typing import Annotated, Any

import typer

from gspfolder.cli.context import JsonOption, option
from gspfolder.cli.local_mail import stream
from gspfolder.cli.output import count, emit_json, excerpt, progress, say, table
from gspfolder.errors import UsageError
from gspfolder.mail.message import Message
from gspfolder.text.hashes import sample

SAMPLE_MESSAGES = 20_000
SHOWN = 15
POSITIONS = ("L5", "L4", "L3", "L2", "L1", "R1", "R2", "R3", "R4", "R5")


def words(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A Maildir, an mbox or message files.")],
    word: Annotated[str | None, option("WORD", "Show the words that go with it.", "--word", "-w")] = None,
    as_json: JsonOption = False,
) -> None:
    """Show the words and footers that sorting ignores in local mail."""
    from gspfolder.text import tokens
    from gspfolder.text.word_statistics import describe

    asked = tokens.words(word or "")
    if word is not None and len(asked) != 1:
        raise UsageError(f"--word takes a single word, and {word!r} is not one.")
    total, messages = _read(path)
    result: dict[str, Any] = {"messages": total} | describe(messages, asked[0] if asked else None)
    if as_json:
        emit_json(result)
    elif asked:
        _show_word(result["word"])
    else:
        _show_mailbox(result)


def _read(path: Path) -> tuple[int, list[Message]]:
    total = 0
    kept: list[Message] = []
    with progress() as report:
        for _, _, message in stream([path], report):
            total += 1
            kept.append(message)
            if len(kept) == 2 * SAMPLE_MESSAGES:
                kept = sample(kept, SAMPLE_MESSAGES)
    if not total:
        raise UsageError(f"There is no mail in {path}. Give a Maildir, an mbox or a tree of message files.")
    return total, sample(kept, SAMPLE_MESSAGES)


def _show_mailbox(result: dict[str, Any]) -> None:
    profile = result["profile"]
    say(f"{count(result['messages'], 'message')}; learned from {result['sampled']:,} distinct ones.")
    say(f"{count(profile['tokens'], 'word')}, {profile['types']:,} different.")
    say(f"The 100 most frequent make up {profile['top_100_share']:.0%} of the text.")
    say()
    say("Zipf profile: word frequencies against the law that ordinary text follows")
    errors, shares = profile["rank_errors"].items(), profile["rare_shares"].items()
    table(["rank", "frequency against Zipf's law"], ([rank, f"{error:+.0%}"] for rank, error in errors))
    say()
    rows = ([times, f"{share:.1%}", f"{1 / (times * (times + 1)):.1%}"] for times, share in shares)
    table(["times seen", "words", "expected"], rows)
    say()
    say(f"Stop list: {count(len(result['stop_list']), 'word')} too common to tell mail apart")
    say(" ".join(result["stop_list"]) or "Too little text to learn from.", "  ")
    say()
    banners = result["banners"]
    say(f"Banners: {count(len(banners), 'repeated text')} such as footers, and the messages with each")
    for banner in banners[:SHOWN]:
        text = " ".join(word for word in banner["text"].split() if word.strip("-_=*~"))
        excerpt(text, f"{banner['messages']:7,}  ")
    if banners[SHOWN:]:
        say(f"These are the first {SHOWN}; --json gives all.")


def _show_word(found: dict[str, Any]) -> None:
    say(f"{found['word']!r} occurs {count(found['frequency'], 'time')} outside banners.")
    if found["collocates"]:
        say()
        say(
            "L5 to R5 count each neighbour from five words to the left to five to the right. Q_peak is 1 "
            "if it keeps to one position, and Qw also rewards words that are rare in ordinary text."
        )
        rows = ([row["word"], row["q_w"], row["q_peak"], *row["counts"]] for row in found["collocates"])
        table(["neighbour", "Qw", "Q_peak", *POSITIONS], rows)
    if found["similar"]:
        say()
        table(["similar word", "similarity"], ([row["word"], row["similarity"]] for row in found["similar"]))
