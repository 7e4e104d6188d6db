"""Everything that predicting needs besides the streams, as plain arrays of hashes and numbers."""

from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Self

import numpy as np

from gspfolder.arrays import Ints, pack, unpack
from gspfolder.features.documents import Preprocessor
from gspfolder.features.vectorizer import Vectorizer
from gspfolder.learning.classifier import Classifier
from gspfolder.learning.svm import Linear
from gspfolder.settings import Settings

_TABLES = ("origins", "senders", "authors")


@dataclass(frozen=True)
class Model:
    preprocessor: Preprocessor
    vectorizer: Vectorizer
    classifier: Classifier
    threads: Mapping[int, int]  # their labels, by the hashes that their later mail will carry
    sections: Ints  # the sections' folder ids, in Section's order
    closed: Ints  # the folders that the owner deleted or rejected
    # By folder, for those that do not take just any mail:
    origins: Mapping[int, Set[int]]  # its lists or domains
    senders: Mapping[int, Set[int]]  # the sources and signatures of its streams
    authors: Mapping[int, Set[int]]  # whether its mail is from people, machines or lists

    def to_bytes(self) -> bytes:
        arrays = self.preprocessor.to_arrays() | vars(self.vectorizer) | vars(self.classifier.svm)
        arrays |= {name: getattr(self.classifier, name) for name in ("centroids", "own", "own_margin")}
        arrays |= {"sections": self.sections, "closed": self.closed}
        arrays["thread_keys"] = np.array(list(self.threads), np.uint64)
        arrays["thread_labels"] = np.array(list(self.threads.values()), np.int32)
        for name in _TABLES:
            pairs = sorted((folder, key) for folder, keys in getattr(self, name).items() for key in keys)
            arrays[name] = np.array(pairs, np.uint64)
        return pack(arrays)

    @classmethod
    def from_bytes(cls, packed: bytes, settings: Settings) -> Self:
        found = unpack(packed)
        tables: list[dict[int, set[int]]] = [defaultdict(set) for _ in _TABLES]
        for name, table in zip(_TABLES, tables, strict=True):
            for folder, key in found[name].tolist():
                table[folder].add(key)
        svm = Linear(found["classes"], found["weights"], found["bias"])
        return cls(
            Preprocessor.from_arrays(found, settings),
            Vectorizer(found["features"], found["idf"]),
            Classifier(svm, found["centroids"], found["own"], float(found["own_margin"])),
            dict(zip(found["thread_keys"].tolist(), found["thread_labels"].tolist(), strict=True)),
            found["sections"],
            found["closed"],
            *map(dict, tables),
        )
