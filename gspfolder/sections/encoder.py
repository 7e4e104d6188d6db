"""Turns texts in any language into vectors that lie close together if the texts mean the same."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gspfolder.language_model import CONVERTED, TOKENIZER

DIMENSIONS = 384
MAX_TOKENS = 64  # with the two that mark the start and the end
MAX_CHARACTERS = 2_000  # more than those tokens can cover
START, END, UNKNOWN = 0, 2, 3


def encode(folder: Path, texts: Sequence[str]) -> NDArray[np.float32]:
    """A row for each text: the mean of its first tokens' vectors, not normalised.

    Each text is run by itself, so its vector never depends on the others.
    """
    vectors = np.empty((len(texts), DIMENSIONS), np.float32)
    for row, text in enumerate(texts):
        tokenizer, network = _load(folder)
        pieces = tokenizer.encode(text[:MAX_CHARACTERS].encode(errors="replace"))[: MAX_TOKENS - 2]
        # The network numbers the pieces one higher than the tokenizer, whose unknown piece is 0.
        tokens = [START, *(piece + 1 if piece else UNKNOWN for piece in pieces), END]
        vectors[row] = np.array(network.forward_batch([tokens]).last_hidden_state)[0].mean(axis=0)
    return vectors


@cache
def _load(folder: Path) -> tuple[Any, Any]:
    from ctranslate2 import Encoder
    from sentencepiece import SentencePieceProcessor

    tokenizer = SentencePieceProcessor(str(folder / CONVERTED / TOKENIZER))
    return tokenizer, Encoder(str(folder / CONVERTED), compute_type="int8", intra_threads=1)
