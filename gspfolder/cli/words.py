"""gspfolder words: what a local mailbox teaches about its own language."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gspfolder.cli.context import JsonOption
from gspfolder.cli.local_mail import stream
from gspfolder.cli.output import count, emit_json, excerpt, progress, say, table
from gspfolder.errors import UsageError
from gspfolder.mail.message import Message

if TYPE_CHECKING:
    from gspfolder.text.collocations import Collocations

SAMPLE_MESSAGES = 20_000
SHOWN = 15
POSITIONS = ("L5", "L4", "L3", "L2", "L1", "R1", "R2", "R3", "R4", "R5")


def words(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="A Maildir, an mbox or a tree of message files.")
    ],
    word: Annotated[
        str | None,
        typer.Option("--word", "-w", metavar="WORD", help="Show its neighbours and similar words."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show the words and footers that sorting ignores in local mail."""
    from gspfolder.text import tokens
    from gspfolder.text.banners import Banners
    from gspfolder.text.collocations import Collocations
    from gspfolder.text.stoplist import stop_words
    from gspfolder.text.word_statistics import zipf_profile

    asked = tokens.words(word or "")
    if word is not None and len(asked) != 1:
        raise UsageError(f"--word takes a single word, and {word!r} is not one.")
    total, messages = _read(path)
    banners = Banners.learn(messages)
    cleaned = banners.cut(messages)
    collocations = Collocations(tokens.words(text) for mail in cleaned for text in (mail.text, mail.quoted))
    cuts = Counter(filter(None, banners.found(messages)))
    result: dict[str, Any] = {
        "messages": total,
        "sampled": len(messages),
        "profile": asdict(zipf_profile(collocations.frequency)),
        "stop_list": stop_words(cleaned),
        "banners": [{"text": text, "messages": times} for text, times in cuts.most_common() if times > 1],
        "word": _neighbours(collocations, asked[0]) if asked else None,
    }
    if as_json:
        emit_json(result)
    elif asked:
        _show_word(result["word"])
    else:
        _show_mailbox(result)


def _read(path: Path) -> tuple[int, list[Message]]:
    from gspfolder.text.sample import sample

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


def _neighbours(collocations: Collocations, word: str) -> dict[str, Any]:
    from gspfolder.text.word_statistics import most_similar

    if word not in collocations.index:
        return {"word": word, "frequency": 0, "collocates": [], "similar": []}
    collocates = collocations.collocates(word)
    if len(collocates) < SHOWN:  # a rare word, or a small mailbox
        collocates = collocations.collocates(word, minimum=3)
    similar = most_similar(collocations, word)
    return {
        "word": word,
        "frequency": int(collocations.frequency[collocations.index[word]]),
        "collocates": [asdict(collocate) for collocate in collocates[:SHOWN]],
        "similar": [{"word": other, "similarity": score} for other, score in similar[:SHOWN]],
    }


def _show_mailbox(result: dict[str, Any]) -> None:
    profile = result["profile"]
    say(f"{count(result['messages'], 'message')}; learned from {result['sampled']:,} distinct ones.")
    say(f"{count(profile['tokens'], 'word')}, {profile['types']:,} different.")
    say(f"The 100 most frequent make up {profile['top_100_share']:.0%} of the text.")
    say()
    say("Zipf profile: word frequencies against the law that ordinary text follows")
    table(
        ["rank", "frequency against Zipf's law"],
        ([r, f"{e:+.0%}"] for r, e in profile["rank_errors"].items()),
    )
    say()
    shares = profile["rare_shares"].items()
    table(
        ["times seen", "words", "expected"], ([f, f"{s:.1%}", f"{1 / (f * (f + 1)):.1%}"] for f, s in shares)
    )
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
