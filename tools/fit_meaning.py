"""Fits the network of gspfolder/sections/meaning.py, by Adam. tools/fit_verdict.py runs this.

Each time that an example comes, it may lack its subject or its text, and gets some boilerplate and noise.
"""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit, softmax

from gspfolder.sections import meaning, wording
from gspfolder.sections.encoder import DIMENSIONS
from gspfolder.sections.meaning import unit
from tools.examples import Row, boilerplate, message, tasks

Weights = dict[str, np.ndarray]
NETWORKS = 4  # are averaged, since one alone depends much on its seed
HIDDEN, EPOCHS, BATCH, RATE, DECAY = 192, 20, 128, 0.004, 0.15
INPUT_SCALE, NOISE, DROPOUT = 5, 0.014, 0.2
NO_SUBJECT, NO_TEXT, BOILERPLATE = 0.15, 0.06, 0.25  # shares of the examples; the last is of free places
ACTION_WEIGHT = 2


@cache
def sentence(text: str, model: Path) -> tuple[np.ndarray, np.ndarray]:
    return meaning.read([text], model)


class Batches:
    """The examples as rows of sentence numbers. Number 0 is the empty sentence."""

    def __init__(self, rows: list[Row], model: Path) -> None:
        texts, numbers = [meaning.sentences(message(row)) for row in rows], {"": 0}
        self.numbers = np.zeros((len(rows), 1 + meaning.SENTENCES), int)
        for at, some in enumerate(texts):
            self.numbers[at, : len(some)] = [numbers.setdefault(text, len(numbers)) for text in some]
        self.footers = [numbers.setdefault(line, len(numbers)) for line in boilerplate()]
        read = (sentence(text, model) for text in numbers)
        self.vectors, self.weights = map(np.concatenate, zip(*read, strict=True))
        (count, sections), *others = tasks(rows)
        self.truth, self.counts = np.zeros((2, len(rows), wording.COLUMNS), np.float32)
        self.truth[:, wording.SECTIONS] = sections[:, None] == range(4)
        self.counts[:, wording.SECTIONS] = count[:, None]
        columns = (wording.PERSON, wording.ACTION, *range(wording.COLUMNS)[wording.KINDS])
        for column, (count, truth) in zip(columns, others, strict=True):
            self.counts[:, column], self.truth[:, column] = count, truth
        self.counts[:, wording.ACTION] *= ACTION_WEIGHT

    def blurred(self, at: np.ndarray, dice: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which places hold a sentence, those sentences' vectors, and each example's whole."""
        numbers, lack = self.numbers[at], dice.random(len(at))
        numbers[(lack < NO_SUBJECT) & (numbers[:, 1] > 0), 0] = numbers[lack > 1 - NO_TEXT, 1:] = 0
        padded = (numbers == 0) & (
            dice.random(numbers.shape) < BOILERPLATE * dice.random((len(at), 1)) ** 1.5
        )
        padded[:, 0] = False
        numbers[padded] = dice.choice(self.footers, padded.sum())
        vectors, held = self.vectors[numbers], numbers > 0
        whole = unit(vectors[:, 0] + unit((self.weights[numbers][:, None, 1:] @ vectors[:, 1:])[:, 0]))
        noise = NOISE * dice.standard_normal(whole.shape, np.float32)
        return held, INPUT_SCALE * (vectors[held] + noise[held.nonzero()[0]]), INPUT_SCALE * (whole + noise)


def gradients(net: Weights, batches: Batches, at: np.ndarray, dice: np.random.Generator) -> Weights:
    """Of the cross-entropy."""
    held, vectors, whole = batches.blurred(at, dice)
    each = np.full((*held.shape, HIDDEN), -np.inf, np.float32)
    each[held] = vectors @ net["sentence"]
    highest = each.max(axis=1)
    hidden = np.maximum(highest + whole @ net["whole"] + net["hidden_bias"], 0)
    kept = (hidden > 0) * (dice.random(hidden.shape) > DROPOUT) / np.float32(1 - DROPOUT)
    logits = (hidden * kept) @ net["output"] + net["output_bias"]
    found = expit(logits)
    found[:, wording.SECTIONS] = softmax(logits[:, wording.SECTIONS], axis=1)
    error = (found - batches.truth[at]) * batches.counts[at] / len(at)
    back, owner = error @ net["output"].T * kept, held.nonzero()[0]
    return {
        "sentence": vectors.T @ (back[owner] * (each[held] == highest[owner])),
        "whole": whole.T @ back,
        "hidden_bias": back.sum(axis=0),
        "output": (hidden * kept).T @ error,
        "output_bias": error.sum(axis=0),
    }


def fit_one(batches: Batches, seed: int) -> Weights:
    dice, size = np.random.default_rng(seed), len(batches.truth)
    shapes = dict.fromkeys(("sentence", "whole"), (DIMENSIONS, HIDDEN)) | {"hidden_bias": HIDDEN}
    shapes |= {"output": (HIDDEN, wording.COLUMNS), "output_bias": wording.COLUMNS}
    net = {name: 0.03 * dice.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    net["output"][:, wording.BOILERPLATE] = net["output_bias"][wording.BOILERPLATE] = 0
    means, squares = ({name: np.zeros_like(net[name]) for name in net} for _ in range(2))
    steps = np.array_split(
        np.concatenate([dice.permutation(size) for _ in range(EPOCHS)]), EPOCHS * size // BATCH
    )
    for step, at in enumerate(steps, 1):
        rate = RATE * min(10 * step / len(steps), 1.1 * (1 - step / len(steps)))
        for name, gradient in gradients(net, batches, at, dice).items():
            means[name] += 0.1 * (gradient - means[name])
            squares[name] += 0.001 * (gradient**2 - squares[name])
            spread = np.sqrt(squares[name] / (1 - 0.999**step)) + 1e-8
            net[name] -= rate * (means[name] / spread + DECAY * net[name])
    return net


def fit(rows: list[Row], model: Path) -> Weights:
    """Several networks, side by side in one."""
    batches = Batches(rows, model)
    nets = [fit_one(batches, seed) for seed in range(NETWORKS)]
    each = {name: [net[name] for net in nets] for name in nets[0]}
    found = {name: (INPUT_SCALE * np.hstack(each[name])).astype(np.float16) for name in ("sentence", "whole")}
    found["hidden_bias"], found["output"] = (
        np.hstack(each["hidden_bias"]),
        np.vstack(each["output"]) / NETWORKS,
    )
    return found | {"output_bias": np.mean(each["output_bias"], axis=0)}
