"""Refits all that the verdict rests on: weights.npz and verdict.json in gspfolder/sections.

    python -m tools.fit_verdict MODEL_DIR

1. The wording is fitted on two thirds of the organisations of tools/examples.py.
2. tools/senders.py assembles senders from the other third, which the engine then reads with and without the
   language model. Half of them fit what the headers say of the section, and the weights of all the evidence
   that mail needs the owner. The threshold is chosen on the other half, which shares no example with them: it
   is as low as it can be while FILED of the other mail is filed.
3. The wording is fitted again, on all the examples.

All of it is model-written. What is assumed: the rates in tools/senders.py, and that mail which cannot be
read, and says nothing new, is not held.
"""

import json
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from gspfolder.features.documents import Document, Preprocessor
from gspfolder.learning import verdict
from gspfolder.learning.streams import Match, StreamTable
from gspfolder.progress import no_progress
from gspfolder.sections import Section, logits, wording
from gspfolder.settings import Settings
from tools import fit_meaning, fit_words
from tools.examples import Row, examples
from tools.senders import Maker, Sender

SENDERS = 5_000  # in each half
FILED = 0.84  # the share of the other mail that the threshold lets through
C = 10
Evidence = tuple[list[dict[str, float]], np.ndarray, np.ndarray]  # the features, the truth, the weights
Read = list[tuple[Sender, list[Document]]]


def part(row: Row) -> int:
    """From 0 to 5. Near pairs have one sender, and so stay together."""
    return zlib.crc32(row["from"].encode()) % 6


def fit_wording(rows: list[Row], model: Path) -> None:
    """Writes the weights into the package, and has it read with them from now on."""
    arrays = fit_words.fit(rows) | fit_meaning.fit(rows, model)
    np.savez_compressed(Path(wording.__file__).with_name(wording.WEIGHTS_FILE), **arrays)
    for function in vars(wording).values():
        getattr(function, "cache_clear", lambda: None)()


def read(rows: list[Row]) -> Read:
    senders = list(map(Maker(rows).sender, range(SENDERS)))
    preprocessor, _ = Preprocessor.learn([], Settings(), no_progress, set())
    documents = iter(preprocessor.read([message for sender in senders for message in sender.mail]))
    return [(sender, [next(documents) for _ in sender.mail]) for sender in senders]


def matches(senders: Read, model: Path) -> Iterator[tuple[Sender, Match | None, Path | None]]:
    """Each sender's new message among its history, with the language model and without."""
    for folder in (model, None):
        for sender, documents in senders:
            table = StreamTable(Settings(model_dir=folder), taught := {})
            if sender.owner:
                taught[documents[0].content_hash] = (0, sender.owner)
            entries = table.entries_of(
                documents, [one is documents[-1] or one.content_hash in taught for one in documents]
            )
            yield sender, entries[-1] and table.with_entries(filter(None, entries)).match(entries[-1]), folder


def fit_sections(senders: Read, model: Path) -> dict[str, list[float]]:
    """A logistic regression whose offsets are the wording's logits."""
    found, offsets, truth = [], [], []
    for sender, match, folder in matches(senders, model):
        if match and sender.section and sender.weight > 0.3:
            names = logits.header_features(sender.mail[-1]) + ["varied subjects"] * match.source.is_varied
            found.append(dict.fromkeys(names, 1))
            offsets.append(logits.of_wording(sender.mail[-1], folder)[wording.SECTIONS])
            truth.append(list(Section).index(Section(sender.section)))
    vectorizer = DictVectorizer(sparse=False)
    vectors, offsets, truth = vectorizer.fit_transform(found), np.array(offsets), np.eye(4)[truth]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(offsets + vectors @ flat.reshape(-1, 4), axis=1)
        gradient = flat / C + (vectors.T @ (np.exp(logs) - truth)).ravel()
        return flat @ flat / 2 / C - (truth * logs).sum(), gradient

    weights = minimize(loss, np.zeros(4 * vectors.shape[1]), jac=True).x.reshape(-1, 4)
    return dict(zip(vectorizer.feature_names_, weights.round(2).tolist(), strict=True))


def evidence(senders: Read, model: Path) -> Evidence:
    found, truth, weights = [], [], []
    for sender, match, folder in matches(senders, model):
        found.append(verdict.features(sender.mail[-1], match, True, folder))
        truth.append(sender.needs and not (found[-1].get("illegible") and sender.repeats))
        weights.append(sender.weight)
    return found, np.array(truth), np.array(weights)


def fit_need(fitting: Evidence, choosing: Evidence) -> dict[str, object]:
    vectorizer = DictVectorizer(sparse=False)
    model = LogisticRegression(C=C, max_iter=2000).fit(vectorizer.fit_transform(fitting[0]), *fitting[1:])
    need, (_, truth, counts) = model.predict_proba(vectorizer.transform(choosing[0]))[:, 1], choosing
    threshold = np.quantile(need[~truth], FILED, weights=counts[~truth], method="inverted_cdf").item()
    right = (need >= threshold) == truth
    in_sight, filed = (np.average(right[rows], weights=counts[rows]) for rows in (truth, ~truth))
    print(f"At a threshold of {threshold:.3f}: {in_sight:.3f} in sight, {filed:.3f} of the other mail filed")
    weights = dict(zip(vectorizer.feature_names_, model.coef_[0].round(2).tolist(), strict=True))
    return {"need": weights, "bias": round(model.intercept_[0], 2), "threshold": round(threshold, 3)}


def fit_evidence(rows: list[Row], model: Path) -> None:
    fitting, choosing = (read([row for row in rows if part(row) == half]) for half in (0, 1))
    fitted = {"sections": defaultdict(lambda: [0.0] * 4)}
    logits.fitted = lambda: fitted
    fitted["sections"] = fit_sections(fitting, model)
    fitted |= fit_need(evidence(fitting, model), evidence(choosing, model))
    Path(logits.__file__).with_name(logits.FITTED_FILE).write_text(json.dumps(fitted, indent=1) + "\n")


def main() -> None:
    model, rows = Path(sys.argv[1]), examples()
    fit_wording([row for row in rows if part(row) > 1], model)
    fit_evidence(rows, model)
    fit_wording(rows, model)


if __name__ == "__main__":
    main()
