"""Fits the logistic regressions of gspfolder/sections/wording.py. tools/fit_verdict.py runs this."""

import textwrap
from collections import Counter

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from gspfolder.sections import Section, wording
from tools.examples import Row, boilerplate, message, tasks

C = 0.6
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


def variant(row: Row, number: int) -> Row:
    """Real senders' addresses say less than made-up ones, and real texts often say nothing readable."""
    address = PLAIN_ADDRESSES[number % len(PLAIN_ADDRESSES)]
    sender = row["from"] if row["section"] == Section.CONVERSATIONS else f"<{address}example.com>"
    return row | {"from": sender, "text": row["text"] if number % 3 else ""}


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


def fit(rows: list[Row]) -> dict[str, np.ndarray]:
    rows = rows + [variant(row, number) for number, row in enumerate(rows)]
    counted = [features(wording.fields(message(row), row["text"])) for row in rows]
    footers = lines(boilerplate())
    holders = Counter(feature for found in counted + footers for feature in found)
    vectorizer = DictVectorizer().fit([{f: 1 for f in holders if holders[f] >= MIN_EXAMPLES}])
    vectors = vectorizer.transform(counted)
    models = [
        LogisticRegression(C=C, max_iter=300).fit(vectors[counts > 0], truth[counts > 0], counts[counts > 0])
        for counts, truth in tasks(rows)
    ]
    content = lines(sorted({row["text"] for row in rows if wording.is_legible(message(row))}))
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
