"""Everything that deciding needs, as plain arrays of hashes and numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from gspfolder.learning.features import Space
from gspfolder.learning.judge import Judge
from gspfolder.learning.own_judge import OwnJudge
from gspfolder.learning.packing import pack, part, under, unpack
from gspfolder.learning.reading import Reader
from gspfolder.learning.settings import Settings
from gspfolder.learning.threads import ThreadTable


@dataclass(frozen=True)
class Model:
    reader: Reader
    space: Space
    judge: Judge
    own: OwnJudge
    threads: ThreadTable
    origins: Mapping[int, frozenset[int]]  # of the folders that take mail only from some lists or domains
    closed: frozenset[int]

    def to_bytes(self) -> bytes:
        origins = [(folder, key) for folder, keys in sorted(self.origins.items()) for key in sorted(keys)]
        return pack(
            {
                **under("reader", self.reader.to_arrays()),
                **under("space", vars(self.space)),
                **under("judge", self.judge.to_arrays()),
                **under("own", self.own.to_arrays()),
                **under("threads", vars(self.threads)),
                "origins": np.array(origins, np.uint64),
                "closed": np.array(sorted(self.closed), int),
            }
        )

    @classmethod
    def from_bytes(cls, packed: bytes, settings: Settings) -> Self:
        found = unpack(packed)
        origins: dict[int, frozenset[int]] = {}
        for folder, key in found["origins"].tolist():
            origins[folder] = origins.get(folder, frozenset()) | {key}
        return cls(
            Reader.from_arrays(part("reader", found), settings),
            Space(**part("space", found)),
            Judge.from_arrays(part("judge", found)),
            OwnJudge.from_arrays(part("own", found)),
            ThreadTable(**part("threads", found)),
            origins,
            frozenset(found["closed"].tolist()),
        )
