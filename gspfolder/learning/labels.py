"""The labels that a training starts from: founders, the owner's filing and corrections, and memories."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gspfolder import parameters
from gspfolder.arrays import Floats, Ints, Rows, means, top_k
from gspfolder.features.corpus import Corpus
from gspfolder.features.vectorizer import block_of
from gspfolder.learning.redirects import redirects
from gspfolder.learning.types import KEEP_IN_INBOX, NO_FOLDER, Example
from gspfolder.sections.authors import Author


class Memory(NamedTuple):
    """What a folder remembers when its mail is gone, in the stored order. The columns are hashes."""

    sizes: Ints  # how many messages each centroid is the mean of
    examples: int  # how many labelled examples the folder had
    origins: Ints  # the only lists or domains that it takes mail from; empty for any
    content_hashes: Ints  # of the corrected messages
    moved_in: Ints  # 1 if the message was moved in, 0 if it was taken out
    days: Floats
    centroids: Rows
    corrections: Rows


class _Row(NamedTuple):
    label: int
    weight: float
    day: float = np.nan
    corrected: bool = False  # a correction of people's or list mail
    content_hash: int = 0  # 0 if the row is a centroid, not a message
    taken_from: int = NO_FOLDER  # the folder that the owner took the message out of


class TrainingSet:
    """The corpus's rows, followed by rows from the folders' memories, which stand in for deleted mail."""

    def __init__(
        self, corpus: Corpus, examples: Sequence[Example], memories: Mapping[int, Sequence[Memory]]
    ) -> None:
        self._corpus, self._memories = corpus, memories
        rows, heavy = [], parameters.CORRECTION_WEIGHT
        for e, document, day in zip(examples, corpus.documents, corpus.days.tolist(), strict=True):
            corrected, taken_from = e.is_correction and document.author is not Author.MACHINE, e.not_folder
            weight = heavy if e.is_correction else 1.0
            rows.append(_Row(e.label, weight, day, corrected, document.content_hash, taken_from or NO_FOLDER))
        seen = {row.content_hash for row, e in zip(rows, examples, strict=True) if e.is_correction}
        left = Counter(row.label for row in rows)
        self.emptied = {f for f, some in memories.items() if some and left[f] < some[0].examples / 2}
        remembered = []
        for folder, some in memories.items():
            # The first memory is the folder's own. Others came with folders that were merged into it.
            for memory in some if folder in self.emptied else some[1:]:
                remembered.append(memory.centroids)
                rows += [_Row(folder, min(n, parameters.CENTROID_WEIGHT)) for n in memory.sizes.tolist()]
            for memory in some:
                for at, hash_ in enumerate(memory.content_hashes.tolist()):
                    if hash_ not in seen:
                        seen.add(hash_)
                        remembered.append(memory.corrections[at])
                        label = folder if memory.moved_in[at] else KEEP_IN_INBOX
                        rows.append(_Row(label, heavy, memory.days[at], True, hash_, folder))
        table = np.array(rows, "i8, f8, f4, ?, u8, i8")
        labels, self.weights, self.days, self.corrected = (table[f"f{at}"] for at in range(4))
        self.content_hashes, self._taken_from = table["f4"], table["f5"]
        self.vectors = sparse.vstack([corpus.vectors, *map(corpus.vectorizer.from_hashed, remembered)], "csr")
        self.labels, self.redirected = labels.copy(), np.zeros(len(labels), bool)
        blocks = block_of(corpus.vectorizer.features)
        for label, alike in redirects(self.vectors, blocks, labels, self.corrected, self.days):
            self.labels[alike[~self.corrected[alike] | self.redirected[alike]]] = label
            self.redirected[alike[self.labels[alike] == label]] = True

    def memory(self, folder: int, members: Ints, origins: Ints) -> Memory:
        """What is to be remembered of a folder that has these rows of the corpus."""
        moved_in, hashed = self.labels == folder, self._corpus.vectorizer.to_hashed
        taken_out = (self.labels == KEEP_IN_INBOX) & (self._taken_from == folder)
        rows = np.flatnonzero(self.corrected & (moved_in | taken_out))
        # Corrections that redirect other mail are the last to be forgotten.
        rows = rows[np.lexsort((-np.nan_to_num(self.days[rows]), ~self.redirected[rows]))]
        rows = rows[: parameters.REMEMBERED_CORRECTIONS]
        parts = [members] if len(members) else []
        memory = Memory(
            np.array(list(map(len, parts)), int),
            min(int(moved_in[members].sum()) or len(members), parameters.ENOUGH_EXAMPLES),
            origins,
            self.content_hashes[rows],
            moved_in[rows],
            self.days[rows],
            hashed(top_k(means(self.vectors, parts), parameters.CENTROID_FEATURES)),
            hashed(top_k(self.vectors[rows], parameters.CORRECTION_FEATURES)),
        )
        for old in self._memories.get(folder, ())[:1]:
            memory = memory._replace(examples=max(memory.examples, int(old.examples)))
            if folder in self.emptied or not parts:
                memory = memory._replace(sizes=old.sizes, examples=old.examples, centroids=old.centroids)
        return memory
