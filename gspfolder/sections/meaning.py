"""Scores what a message says, by a small network on the language model's vector for each sentence.

A hidden unit keeps its highest value over the sentences, so greetings and footers do not drown the news.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np

from gspfolder.mail.message import Message
from gspfolder.sections import encoder, wording

SENTENCES, CHARACTERS = 8, 350  # of the text, after which no further sentence is read
_WRAPPED = re.compile(r"(?m)^(.{55,78}[^.!?:\n])\n")
_SENTENCE_END = re.compile(r"\n|(?<=[^\d.]{3}[.!?\u061f]|\d{3}\.) (?![a-z\d])|(?<=[。\uff01\uff1f।])")


def sentences(message: Message) -> list[str]:
    """The subject, even if it is empty, and the first distinct sentences of the text."""
    text, found = wording.URL.sub("", message.text or message.quoted), dict[str, None]()
    for sentence in _SENTENCE_END.split(_WRAPPED.sub(r"\1 ", text[: 6 * CHARACTERS])):
        if len(found) < SENTENCES and sum(map(len, found)) < CHARACTERS and any(map(str.isalnum, sentence)):
            found[" ".join(sentence.split())] = None
    return [message.subject, *found]


def read(texts: list[str], model: Path) -> tuple[Any, Any]:
    """Each one's direction, which is zero for an empty one, and its weight in the whole."""
    weights = np.array([min(len(text.encode(errors="replace")), 150) for text in texts], np.float32)
    return unit(encoder.encode(model, texts)) * (weights[:, None] > 0), weights


def score(message: Message, model: Path) -> wording.Scores:
    (vectors, weights), net = read(sentences(message), model), wording.shipped()
    whole = unit(vectors[0] + unit(weights[1:] @ vectors[1:]))
    hidden = vectors[weights > 0] @ net["sentence"] + whole @ net["whole"] + net["hidden_bias"]
    return np.asarray(hidden.max(axis=0, initial=0) @ net["output"] + net["output_bias"], float)


def unit(vectors: Any) -> Any:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
