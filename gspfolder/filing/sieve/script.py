"""Writes rules as a Sieve script. Its comments hold no text from mail."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from textwrap import indent

from gspfolder.filing.sieve import SIEVE_KEYWORD, Paste
from gspfolder.filing.sieve.conditions import quoted, strings
from gspfolder.filing.sieve.search import Rule

MAX_BYTES = 30_000  # Cyrus takes 32 KB, which must also hold the heading and a CR for each line


@dataclass(frozen=True)
class Writer:
    mailboxes: Mapping[int, Sequence[str]]  # by folder, the spellings of which the server knows one
    keywords: Mapping[int, str]
    guards: Sequence[str]  # tests for mail that no rule files
    aimed: Sequence[str]  # tests for list posts that are meant for the owner
    paste: Paste | None

    def script(self, rules: Sequence[Rule]) -> str:
        if not rules:
            return ""
        body = list(self._rules(rule for rule in rules if not rule.for_list))
        if posts := list(self._rules(rule for rule in rules if rule.for_list)):
            body += ["# A list post that is addressed to you, or answers you, stays in the inbox."]
            body += [_block(f"not {_joined('anyof', self.aimed)}", posts)]
        extensions = ["fileinto"] if self.paste is Paste.PROTON else ["fileinto", "imap4flags", "mailbox"]
        lines = [
            ("# The script around this must " if self.paste else "") + f"require {strings(extensions)};",
            "",
            "# Never filed: what the config keeps, spam, forgeries, bounces, auto-replies and mentions.",
            _block(f"not {_joined('anyof', self.guards)}", body),
        ]
        return "\n".join(lines) + "\n"

    def fitting(self, rules: Sequence[Rule]) -> list[Rule]:
        """As many of the rules as fit into a script, those that file the most first."""
        kept = sorted(rules, key=lambda rule: -len(rule.filed))
        while len(self.script(kept).encode()) > MAX_BYTES:
            kept.pop()
        return kept

    def _rules(self, rules: Iterable[Rule]) -> Iterator[str]:
        for rule in sorted(rules, key=lambda rule: rule.folder):
            right = sum(sample.folder == rule.folder for sample in rule.filed)
            yield f"# Right for {right:,} of {len(rule.filed):,} stored messages."
            tests = (condition.text for condition in rule.conditions)
            yield _block(_joined("allof", tests), self._actions(rule.folder))

    def _actions(self, folder: int) -> Iterator[str]:
        if folder in self.keywords:
            yield f"addflag {strings([self.keywords[folder], SIEVE_KEYWORD])}; stop;"
        for name in self.mailboxes.get(folder, ()):
            if self.paste is Paste.PROTON:  # it has neither keywords nor mailboxexists
                yield f"fileinto {quoted(name)}; stop;"
            else:  # Many servers create the folder that fileinto names, even one that the owner has deleted.
                action = f"fileinto :flags {quoted(SIEVE_KEYWORD)} {quoted(name)}; stop;"
                yield _block(f"mailboxexists {quoted(name)}", [action])


def _joined(operator: str, tests: Iterable[str]) -> str:
    return f"{operator} (\n" + indent(",\n".join(tests), "  ") + "\n)"


def _block(test: str, body: Iterable[str]) -> str:
    return f"if {test} {{\n" + indent("\n".join(body), "  ") + "\n}"
