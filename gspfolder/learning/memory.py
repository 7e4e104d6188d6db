"""What a folder remembers when its mail is gone: its centroid and its latest corrections."""

from typing import NamedTuple

from gspfolder.features.arrays import Floats, Ints, Rows
from gspfolder.features.packing import pack, unpack


class Memory(NamedTuple):
    """The order of the fields is the stored format. The columns of the vectors are hashes."""

    sizes: Ints  # how many messages each centroid is the mean of
    examples: int  # how many labelled examples the folder had
    origins: Ints  # the only lists or domains that it takes mail from; empty for any
    content_hashes: Ints  # of the corrected messages
    moved_in: Ints  # 1 if the message was moved in, 0 if it was taken out
    days: Floats
    centroids: Rows
    corrections: Rows

    def to_bytes(self) -> bytes:
        return pack(self._asdict())

    @classmethod
    def from_bytes(cls, packed: bytes) -> "Memory":
        return cls(*unpack(packed).values())
