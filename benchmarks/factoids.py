"""Precision and recall of the subject factoids, on model-labelled real subjects.

    python -m benchmarks.factoids CORPORA [--spacy-model en_core_web_sm] [--errors SET]

A factoid is right if it has the label's kind and overlaps it; each label is matched once.
In the sets people-hiring and people-random only people are labelled.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from gspfolder.mail.local import read
from gspfolder.mail.parallel import parse_all
from gspfolder.text.header_names import Names
from gspfolder.text.subjects import KINDS, Generalizer

Span = tuple[str, int, int]


def labels() -> dict[str, list[tuple[str, str, list[Span]]]]:
    """Set, file and spans by mailbox: an Enron owner, or a whole corpus."""
    mailboxes = defaultdict(list)
    for line in Path(__file__).with_name("factoid_labels.tsv").read_text().splitlines()[1:]:
        group, file, *fields = line.split("\t")
        parts = (field.replace("-", ":").split(":") for field in fields)
        spans = [(kind, int(start), int(end)) for kind, start, end in parts]
        mailboxes["/".join(file.split("/")[: 2 if file.startswith("enron") else 1])].append(
            (group, file, spans)
        )
    return mailboxes


def compare(found: list[Span], wanted: list[Span]) -> list[tuple[str, Span]]:
    outcomes, left = [], list(wanted)
    for span in found:
        match = next((s for s in left if s[0] == span[0] and s[1] < span[2] and span[1] < s[2]), None)
        if match:
            left.remove(match)
        outcomes.append(("exact" if match == span else "overlap" if match else "extra", span))
    return outcomes + [("missed", span) for span in left]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--spacy-model")
    parser.add_argument("--errors", metavar="SET", help="list the mistakes in this set")
    args = parser.parse_args()

    models = [None, args.spacy_model] if args.spacy_model else [None]
    tallies: dict[tuple[str, str], Counter[tuple[str, str]]] = defaultdict(Counter)
    for mailbox, rows in labels().items():
        mail = list(read(args.corpora / mailbox))
        messages = dict(parse_all((m.key, m.raw) for m in mail))
        names = Names.learn(messages.values())
        for model in models:
            subjects = Generalizer(names, model)(
                messages[str(args.corpora / file)].subject for _, file, _ in rows
            )
            for (group, _, wanted), subject in zip(rows, subjects, strict=True):
                found = [(term.kind, term.start, term.end) for term in subject.terms if term.kind]
                for outcome, (kind, start, end) in compare(found, wanted):
                    tallies[group, model or "rules and lists"][kind, outcome] += 1
                    if group == args.errors and model == models[-1] and outcome in ("extra", "missed"):
                        print(f"{outcome} {kind} {subject.text[start:end]!r} in {subject.text!r}")

    for (group, model), stats in sorted(tallies.items()):
        print(f"\n{group}, {model}\n{'kind':14}labels  precision  recall    F1  F1 with exact ends")
        for kind in ["person"] if group.startswith("people") else KINDS:
            right = stats[kind, "exact"] + stats[kind, "overlap"]
            found_count, wanted_count = right + stats[kind, "extra"], right + stats[kind, "missed"]
            if both := found_count + wanted_count:
                print(
                    f"{kind:14}{wanted_count:6}{right / max(found_count, 1):11.2f}"
                    f"{right / max(wanted_count, 1):8.2f}"
                    f"{2 * right / both:6.2f}{2 * stats[kind, 'exact'] / both:8.2f}"
                )


if __name__ == "__main__":
    main()
