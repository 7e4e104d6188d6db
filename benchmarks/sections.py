"""Sections, names and holds on labelled mailboxes of today, and on real machine mail.

    python -m benchmarks.sections CORPORA [MAILBOX...] [--tree] [--hierarchy]

A MAILBOX is a folder under CORPORA with inbox/ and labels.tsv; "real" is campaigns, shipping and lists.
--hierarchy trains on the first three quarters and scores the rest: as shipped, and with a classifier at each
node of the tree that the first sort made, as in "Teaching Machines to Read Emails" (McDonnell).
"""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks import owners
from benchmarks.owners import SETTINGS, header, parser, row
from gspfolder.evaluation import hierarchy
from gspfolder.evaluation.scores import share
from gspfolder.features.vectorizer import count
from gspfolder.learning.local import sort
from gspfolder.learning.predict import Predictor
from gspfolder.learning.train import train
from gspfolder.learning.types import Example, KnownFolder
from gspfolder.mail.message import Message
from gspfolder.sections import Section
from gspfolder.settings import MAX_FOLDERS
from gspfolder.text.tokens import words

Folders = Sequence[KnownFolder | None]
RARE = 8  # a brand with fewer messages
TITLES = ("Filed", "Right", "Rare: filed", "right", "Named", "People's mail in a machine section")


def read_labels(path: Path) -> list[dict[str, str]]:
    """In the order of the files' names, which is the order of their dates."""
    labels = csv.DictReader((path / "labels.tsv").read_text("utf-8").splitlines(), delimiter="\t")
    return sorted(labels, key=lambda label: label["file"])


def labelled(path: Path) -> tuple[list[Message], list[dict[str, str]]]:
    return owners.mailbox(path / "inbox").messages, read_labels(path)


def members(folders: Folders, values: Iterable[Hashable]) -> dict[KnownFolder, Counter]:
    found = defaultdict(Counter)
    for folder, value in zip(folders, values, strict=True):
        if folder:
            found[folder][value] += 1
    return found


def scores(folders: Folders, labels: list[dict[str, str]]) -> list[float]:
    pairs, brands = list(zip(folders, labels, strict=True)), Counter(label["brand"] for label in labels)
    machine = [pair for pair in pairs if pair[1]["section"] != Section.CONVERSATIONS]
    people = [folder for folder, label in pairs if label["section"] == Section.CONVERSATIONS]
    found = []
    for some in (machine, [pair for pair in machine if brands[pair[1]["brand"]] < RARE]):
        right = [folder.section in (label["section"], label["also"]) for folder, label in some if folder]
        found += [share(len(right), len(some)), share(sum(right), len(right))]
    named = [
        not set(words(brand)).isdisjoint(words(folder.name))
        for folder, inside in members(folders, (label["brand"] for label in labels)).items()
        for brand, size in inside.most_common(1)
        if brand and not folder.is_section and size >= 0.8 * inside.total()
    ]
    strays = sum(folder.section is not Section.CONVERSATIONS for folder in people if folder)
    return [*found, share(sum(named), len(named)), share(strays, len(people))]


def print_tree(folders: Folders, truth: Iterable[str]) -> None:
    inside = members(folders, truth)
    for folder in sorted(inside, key=lambda folder: (folder.section, not folder.is_section, folder.name)):
        path = folder.name if folder.is_section else f"{folder.section}/{folder.name}"
        main = ", ".join(f"{value} {size}" for value, size in inside[folder].most_common(3))
        print(f"{inside[folder].total():6}  {path:55} {main}")
    print(f"{list(folders).count(None):6}  left in the inbox")


def beside_the_hierarchy(messages: list[Message], labels: list[dict[str, str]]) -> None:
    """Only machine mail is scored. The hierarchy files as much as the engine does, the surest first."""
    cut = len(messages) * 3 // 4
    trained = train((Example(*one) for one in enumerate(messages[:cut])), (), MAX_FOLDERS, SETTINGS)
    by_id = {folder.id: folder for folder in trained.folders}
    predictor = Predictor.from_bytes(trained.model, trained.streams, SETTINGS)
    shipped = [by_id.get(p.folder) for p in predictor.predict(messages, [True] * len(messages))]
    filed = [at for at in range(cut) if shipped[at]]
    vectors = predictor.model.vectorizer.vectors(count(predictor.model.preprocessor.read(messages)))
    by_path = {tuple(dict.fromkeys((f.section, f.name))): f for f in trained.folders}
    path_of = {folder: path for path, folder in by_path.items()}
    paths, leads = hierarchy.grow(vectors[filed], [path_of[shipped[at]] for at in filed]).classify(vectors)
    later = [at for at in range(cut, len(messages)) if labels[at]["section"] != Section.CONVERSATIONS]
    surest = set(sorted(later, key=lambda at: -leads[at])[: sum(bool(shipped[at]) for at in later)])
    by_node = [by_path.get(paths[at]) if at in surest else None for at in later]
    header("Later mail", *TITLES[:2])
    for name, folders in (("As shipped", [shipped[at] for at in later]), ("Per node", by_node)):
        row(name, scores(folders, [labels[at] for at in later])[:2])


def campaigns(corpora: Path, tree: bool) -> None:
    """The +tag in To names the organisation. It is the truth, and is hidden from the engine."""
    mail = owners.mailbox(corpora / "campaigns" / "takeout.mbox").messages
    tags = [next(iter(re.findall(r"\+([^@]+)@", " ".join(m.recipients))), "") for m in mail]
    owner = "reader@example.org"
    folders = sort([replace(m, recipients=(owner,), delivered_to=owner) for m in mail], SETTINGS)
    inside = {f: found for f, found in members(folders, tags).items() if not f.is_section}
    main = {folder: found.most_common(1)[0] for folder, found in inside.items()}
    named = [
        any(word in tag.casefold() for word in words(folder.name) if len(word) > 2)
        for folder, (tag, _) in main.items()
    ]
    purity = share(sum(size for _, size in main.values()), sum(found.total() for found in inside.values()))
    header("Mail", "Filed", "Folders", "One organisation", "Named")
    row("campaigns", [1 - folders.count(None) / len(mail), len(main), purity, share(sum(named), len(named))])
    if tree:
        print_tree(folders, tags)


def real(corpora: Path, tree: bool) -> None:
    campaigns(corpora, tree)
    notices, ham = (owners.mailbox(corpora / name).messages for name in ("shipping", "spamassassin-ham"))
    folders = sort(notices + ham, SETTINGS)
    found = Counter(folder and folder.section for folder in folders[: len(notices)])
    header("Shipping notices among spamassassin-ham", "Share")
    for section, size in found.most_common():
        row(section or "inbox", [size / len(notices)])
    if tree:
        print_tree(folders, (m.list_id or m.sender for m in notices + ham))
    lists = owners.mailbox(corpora / "lists")
    print_tree(sort(lists.messages, SETTINGS), lists.folders)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("mailboxes", nargs="*", default=["modern", "real"])
    arguments.add_argument("--tree", action="store_true", help="print every folder")
    arguments.add_argument("--hierarchy", action="store_true")
    options = arguments.parse_args()
    for name in options.mailboxes:
        if name == "real":
            real(options.corpora, options.tree)
            continue
        messages, labels = labelled(options.corpora / name)
        folders = sort(messages, SETTINGS)
        header("Mailbox", *TITLES)
        row(name, scores(folders, labels))
        if options.hierarchy:
            beside_the_hierarchy(messages, labels)
        if options.tree:
            print_tree(folders, (label["stream"] for label in labels))


if __name__ == "__main__":
    main()
