"""Fits what reads a message's wording: logistic regressions on its words, and small networks on the language
model's vectors. tools/fit_verdict.py runs this.

The examples in tools/sections are model-written and model-labelled, and name only made-up organisations.
households.tsv has the distinct notices and broadcasts of the mailboxes in tools/mailboxes; its language is
"und" for all but the built-in ones.
"""

import csv
import textwrap
import warnings
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from gspfolder.mail.message import Message
from gspfolder.sections import Kind, Section, encoder, wording
from gspfolder.sections.logits import unit
from gspfolder.text.lexicon import LANGUAGES

Row = dict[str, str]
EXAMPLES = Path(__file__).parent / "sections"
C = 0.6
HIDDEN, EPOCHS, COPIES, NOISE, INPUT_SCALE = 64, 5, 4, 0.025, 5
ACTION_NETWORKS = 6  # are averaged, since one alone depends much on its seed
BOILERPLATE_C, BOILERPLATE_WEIGHT = 0.3, 3.0
MIN_EXAMPLES = 5  # that have a feature, variants included
PLAIN_ADDRESSES = (
    "noreply@",
    "no-reply@notifications.",
    "info@",
    "hello@mail.",
    "donotreply@",
    "help@",
    "x@",
)


def examples() -> list[Row]:
    """Only the short, flat ones have a kind. They are more like real notices, and count twice."""
    rows = []
    for path in sorted(EXAMPLES.glob("*.tsv")):
        table = csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
        rows += [{"language": path.stem} | line for line in table]
    return rows


def boilerplate() -> list[str]:
    return (EXAMPLES / "boilerplate.txt").read_text("utf-8").splitlines()


def variant(row: Row, number: int) -> Row:
    """Real senders' addresses say less than made-up ones, and real texts often say nothing readable."""
    address = PLAIN_ADDRESSES[number % len(PLAIN_ADDRESSES)]
    sender = row["from"] if row["section"] == Section.CONVERSATIONS else f"<{address}example.com>"
    return row | {"from": sender, "text": row["text"] if number % 3 else ""}


def message(row: Row) -> Message:
    name, _, address = row["from"].rpartition("<")
    return Message(row["subject"], address.strip("> ").lower(), name.strip('" '), text=row["text"])


def features(fields) -> Counter[int]:
    found = Counter()
    for field, words in fields:
        for word in words:
            for feature, value in wording.word_features(field, word).items():
                found[feature] += value * wording.field_weight(len(words))
    return found


def lines(texts: list[str]) -> list[Counter[int]]:
    """Each text whole, by sentences, and wrapped as plain mail is."""
    pieces = (
        piece for text in texts for piece in sorted({text, *text.split(". "), *textwrap.wrap(text, 75)})
    )
    return [features([("text", wording.distinct_words(piece))]) for piece in pieces]


def tasks(rows: list[Row]) -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows that teach, and the truth, for the section, the person, the action and each kind."""
    sections = np.array([list(Section).index(Section(row["section"])) for row in rows])
    machine = sections < 4
    has_kind = np.array(["kind" in row or row["section"] != Section.TRANSACTIONS for row in rows])
    return [
        (machine, sections),
        (np.ones_like(machine), ~machine),
        (machine, np.array([row["action"] == "1" for row in rows])),
        *((machine & has_kind, np.array([row.get("kind") == kind for row in rows])) for kind in Kind),
    ]


def fit_words(rows: list[Row]) -> dict[str, np.ndarray]:
    rows = [row for row in rows if row["language"] in LANGUAGES]
    rows += [variant(row, number) for number, row in enumerate(rows)]
    counted = [features(wording.fields(message(row), row["text"])) for row in rows]
    footers = lines(boilerplate())
    holders = Counter(feature for found in counted + footers for feature in found)
    vectorizer = DictVectorizer().fit([{f: 1 for f in holders if holders[f] >= MIN_EXAMPLES}])
    vectors, counts = vectorizer.transform(counted), np.array([1 + ("kind" in row) for row in rows])
    models = [
        LogisticRegression(C=C, max_iter=300).fit(vectors[some], truth[some], counts[some])
        for some, truth in tasks(rows)
    ]
    content = lines(sorted({row["text"] for row in rows}))
    footer = LogisticRegression(
        C=BOILERPLATE_C, max_iter=300, class_weight={False: 1, True: BOILERPLATE_WEIGHT}
    )
    footer.fit(vectorizer.transform(content + footers), [False] * len(content) + [True] * len(footers))
    models.insert(3, footer)
    weights = np.vstack([model.coef_ for model in models]).T
    scale = np.abs(weights).max(axis=0) / 127
    return {
        "features": np.array(vectorizer.feature_names_, np.uint32),
        "weights": np.round(weights / scale).astype(np.int8),
        "scale": scale,
        "bias": np.concatenate([model.intercept_ for model in models]),
    }


@cache
def vector(model: Path, text: str) -> np.ndarray:
    return unit(encoder.encode(model, [text])[0])


def fit_networks(rows: list[Row], model: Path) -> dict[str, np.ndarray]:
    """A network for each task, side by side in one. Each example comes several times: with more or less of
    its subject, with some boilerplate in its text, and with noise."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    dice, rows = np.random.default_rng(0), rows + [row for row in rows if "kind" in row]
    subjects, texts = (np.array([vector(model, row[field]) for row in rows]) for field in ("subject", "text"))
    footers = np.array([vector(model, line) for line in boilerplate()[::4]])

    def blurred(at: np.ndarray) -> np.ndarray:
        text = unit(texts[at] + dice.random((len(at), 1), np.float32) * dice.choice(footers, len(at)))
        share = (0.9 * dice.random((len(at), 1), np.float32) - 0.1).clip(0)
        mixed = unit(share * subjects[at] + (1 - share) * text)
        return mixed + NOISE * dice.standard_normal(mixed.shape, np.float32)

    layers, output_bias = [], np.zeros(wording.COLUMNS)
    kinds = range(wording.COLUMNS)[wording.KINDS]
    columns = ([0, 1, 2, 3], [wording.PERSON], [wording.ACTION], *([column] for column in kinds))
    for into, (some, truth) in zip(columns, tasks(rows), strict=True):
        seeds = {wording.ACTION: ACTION_NETWORKS, 0: 2}.get(into[0], 1)
        for seed in range(seeds):
            at = np.tile(np.flatnonzero(some), COPIES)
            net = MLPClassifier((HIDDEN,), alpha=0.02, max_iter=EPOCHS, learning_rate_init=0.002)
            net.set_params(random_state=seed).fit(blurred(at) * INPUT_SCALE, truth[at])
            output = np.zeros((HIDDEN, wording.COLUMNS))
            output[:, into] = net.coefs_[1] / seeds
            output_bias[into] += net.intercepts_[1] / seeds
            layers.append((net.coefs_[0].T * INPUT_SCALE, net.intercepts_[0], output))
    hidden, hidden_bias, output = map(np.concatenate, zip(*layers, strict=True))
    found = {"hidden_bias": hidden_bias, "output": output, "output_bias": output_bias}
    return found | {"hidden": hidden.T.astype(np.float16)}


def fit(rows: list[Row], model: Path) -> None:
    """Writes the weights into the package, and has it read with them from now on."""
    arrays = fit_words(rows) | fit_networks(rows, model)
    np.savez_compressed(Path(wording.__file__).with_name(wording.WEIGHTS_FILE), **arrays)
    for function in vars(wording).values():
        getattr(function, "cache_clear", lambda: None)()
