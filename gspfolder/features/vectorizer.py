"""Documents to vectors. A feature is a 32-bit hash whose top three bits name its block."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain
from typing import Self

import numpy as np
from scipy import sparse

from gspfolder import parameters
from gspfolder.arrays import Floats, Ints, Rows, lookup
from gspfolder.features.documents import Document, item
from gspfolder.mail.domains import domain
from gspfolder.sections.authors import Author


class Block(IntEnum):
    WORD = 0
    PHRASE = 1
    SUBJECT = 2
    FACTOID = 3
    PARTICIPANT = 4
    SENDER = 5
    DOMAIN = 6
    LIST = 7


HASHES = 1 << 32
_SHIFT = 29


def feature(block: Block, items: Ints) -> Ints:
    return (items & np.uint32((1 << _SHIFT) - 1)) | np.uint32(block << _SHIFT)


def block_of(features: Ints) -> Ints:
    return features >> _SHIFT


def terms(document: Document) -> dict[Block, list[str]]:
    """The features that are not running text."""
    message = document.message
    factoids = () if document.author is Author.PERSON else document.subject.terms
    sender = [message.sender] if message.sender else []
    return {
        Block.SUBJECT: document.subject_stems,
        Block.FACTOID: [term.key for term in factoids if term.kind],
        Block.PARTICIPANT: list(dict.fromkeys([*sender, *message.recipients])),
        Block.SENDER: sender,
        Block.DOMAIN: list(map(domain, sender)),
        Block.LIST: [message.list_id] if message.list_id else [],
    }


def phrases(items: Ints, length: int) -> Ints:
    """The hash of every run of that many items."""
    count = max(len(items) - length + 1, 0)
    mixed = items[:count]
    for offset in range(1, length):
        mixed = mixed * np.uint32(0x9E3779B1) + items[offset : offset + count]
    return mixed


def count(documents: Sequence[Document]) -> Rows:
    """How often each message has each feature. The columns are the hashes themselves."""
    found: list[tuple[Ints, Ints, float]] = []
    listed = [terms(document) for document in documents]
    for block in list(Block)[Block.SUBJECT :]:
        rows, items = _flat([some[block] for some in listed])
        found.append((rows, feature(block, items), 1))
    for texts, weight in (
        ([document.text for document in documents], 1),
        ([document.quoted for document in documents], 1),
        ([some[Block.SUBJECT] for some in listed], parameters.SUBJECT_REPEATS),
    ):
        rows, items = _flat(texts)
        found.append((rows, feature(Block.WORD, items), weight))
        for length in range(2, parameters.LONGEST_PHRASE + 1):
            last = rows[length - 1 :]
            whole = rows[: len(last)] == last
            found.append((last[whole], feature(Block.PHRASE, phrases(items, length)[whole]), weight))
    counts = np.concatenate([np.full(len(rows), weight, np.float32) for rows, _, weight in found])
    at = np.concatenate([rows for rows, _, _ in found]), np.concatenate([hashes for _, hashes, _ in found])
    matrix = sparse.csr_matrix((counts, at), (len(documents), HASHES))
    matrix.eliminate_zeros()
    return matrix


def header_features(counts: Rows) -> Ints:
    """The features of these rows that come from the headers."""
    features = np.unique(counts.indices.astype(np.uint32))
    return features[block_of(features) >= Block.SUBJECT]


def _flat(texts: Sequence[Sequence[str]]) -> tuple[Ints, Ints]:
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) for text in texts])
    return rows, np.fromiter(map(item, chain.from_iterable(texts)), np.uint32, len(rows))


@dataclass(frozen=True)
class Vectorizer:
    """The features that recur in a mailbox, and how rare each is."""

    features: Ints  # sorted
    idf: Floats

    @classmethod
    def learn(cls, counts: Rows, required: Ints) -> Self:
        """`required` features are kept even if no message has them now."""
        seen, holders = np.unique(counts.indices.astype(np.uint32), return_counts=True)
        ranked = np.flatnonzero(holders >= 2)
        ranked = ranked[np.argsort(-holders[ranked], kind="stable")]
        phrase = block_of(seen[ranked]) == Block.PHRASE
        features = seen[np.r_[ranked[~phrase], ranked[phrase][: parameters.MAX_PHRASES]]]
        features = np.union1d(features[: parameters.MAX_FEATURES], required.astype(np.uint32))
        frequency = np.maximum(np.append(holders, 0)[lookup(seen, features)], 2)
        idf = 1 + np.log((2 + counts.shape[0]) / frequency)
        return cls(features, (idf * (idf / 4) ** parameters.RARITY).astype(np.float16))

    def from_hashed(self, hashed: Rows) -> Rows:
        """Rows whose columns are hashes, with only this vocabulary's features as columns."""
        columns = lookup(self.features, hashed.indices.astype(np.uint32))
        known = columns >= 0
        starts = np.r_[0, np.cumsum(known)][hashed.indptr]
        shape = hashed.shape[0], max(len(self.features), 1)
        return sparse.csr_matrix((hashed.data[known], columns[known], starts), shape, np.float32)

    def to_hashed(self, rows: Rows) -> Rows:
        """The inverse of from_hashed(), for rows that are to outlive this vocabulary."""
        columns = self.features[rows.indices]
        return sparse.csr_matrix((rows.data, columns, rows.indptr), (rows.shape[0], HASHES))

    def vectors(self, counts: Rows) -> Rows:
        """TF-IDF, each block scaled to its weight, each row to length 1."""
        rows = self.from_hashed(counts)
        blocks = block_of(self.features)[rows.indices]
        cells = _row_numbers(rows) * len(Block) + blocks
        rows.data = np.log2(1 + rows.data) * self.idf.astype(np.float32)[rows.indices]
        lengths = np.sqrt(np.bincount(cells, rows.data**2)[cells] + np.array(parameters.DAMPING)[blocks] ** 2)
        rows.data *= np.array(parameters.FILING_WEIGHTS)[blocks] / lengths
        rows.data /= _row_lengths(rows)
        return rows

    def reweighted(self, vectors: Rows, weights: parameters.BlockWeights) -> Rows:
        """The vectors with other weights for their blocks, and their lengths unchanged."""
        scaled = vectors.copy()
        scaled.data *= np.divide(weights, parameters.FILING_WEIGHTS)[block_of(self.features)[scaled.indices]]
        scaled.data *= _row_lengths(vectors) / _row_lengths(scaled)
        return scaled


def _row_numbers(rows: Rows) -> Ints:
    return np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))


def _row_lengths(rows: Rows) -> Floats:
    """For each stored value. Predicting does without scikit-learn, which takes a second to import."""
    numbers = _row_numbers(rows)
    return np.asarray(np.maximum(np.sqrt(np.bincount(numbers, rows.data**2)), 1e-9)[numbers])
