"""Which clusters get a new folder, and under which name."""

import heapq
from collections.abc import Collection, Iterable, Sequence
from math import log

import numpy as np

from gspfolder import parameters
from gspfolder.arrays import Floats, Mask
from gspfolder.learning.assignment import Cluster
from gspfolder.learning.clustering import Dendrogram
from gspfolder.learning.types import KnownFolder, Role
from gspfolder.naming.sources import Namer
from gspfolder.naming.validate import overlap, twin
from gspfolder.progress import Progress
from gspfolder.sections import Section


class Selection:
    """The largest clusters that have enough mail and a true name that no other folder has.

    A cluster for which no name is true is too loose, and its parts are tried instead.
    """

    def __init__(
        self,
        namer: Namer,
        dendrogram: Dendrogram,
        existing: Sequence[KnownFolder],
        empty: Collection[int],
        fresh: Mask,
    ) -> None:
        self.new: dict[str, Cluster] = {}
        self.joining: list[tuple[int, Cluster]] = []  # an existing folder has the very name of each
        self._namer, self._corpus, self._dendrogram = namer, namer.corpus, dendrogram
        self._existing, self._empty, self._fresh = {folder.name: folder for folder in existing}, empty, fresh
        self._closed = {f.section for f in existing if f.is_section and f.role is Role.CLOSED}
        self._in_use = sum(folder.role is Role.SORTED and not folder.is_section for folder in existing)
        self._queue: list[tuple[float, int, Cluster]] = []

    def choose(self, clusters: Iterable[Cluster], room: int, progress: Progress) -> None:
        self._offer(clusters)
        for _ in range(parameters.TRIES_PER_FOLDER * max(room + len(self._empty), 1)):
            if not self._queue:
                break
            progress("Naming folders", len(self.new), room)
            cluster = heapq.heappop(self._queue)[2]
            affordable = len(self.new) < room and self._lasts(cluster, room)
            worth_naming = affordable or self._empty or cluster.section.is_broadcast
            if worth_naming and not self._name(cluster, affordable):
                self._offer(self._parts(cluster))

    def _offer(self, clusters: Iterable[Cluster]) -> None:
        for cluster in clusters:
            rows = cluster.rows
            wanted = cluster.section not in self._closed and self._fresh[rows].any()
            if wanted and self._corpus.enough_for_a_folder(rows):
                silence = max(_end(self._corpus.days) - _end(self._corpus.days[rows]), 0)
                topic = cluster.section is Section.CONVERSATIONS
                cohesion = max(self._dendrogram.cohesion(rows), 1) if topic else parameters.STREAM_COHESION
                worth = len(rows) * (1 + log(cohesion)) / (1 + (silence / parameters.FADING_DAYS) ** 2)
                heapq.heappush(self._queue, (-worth, rows[0], cluster))

    def _parts(self, cluster: Cluster) -> Iterable[Cluster]:
        if cluster.section is Section.CONVERSATIONS:
            return [Cluster(rows, cluster.section) for rows in self._dendrogram.split(cluster.rows)]
        return cluster.parts

    def _lasts(self, cluster: Cluster, room: int) -> bool:
        """A folder is for good, and most conversations end within days. So after the first sort a
        conversation has to show that it lasts, the more so the fewer folders are left."""
        if cluster.section is not Section.CONVERSATIONS or not self._in_use:
            return True
        taken = (self._in_use + len(self.new)) / (self._in_use + room)
        days = len(np.unique(self._corpus.days[cluster.rows]))
        return len(cluster.rows) * days >= parameters.LAST_FOLDER_PRICE * taken

    def _name(self, cluster: Cluster, affordable: bool) -> bool:
        """Whether the cluster is settled: it has a folder, or a folder that exists stands in its way."""
        for rank, name in enumerate(self._namer.names(cluster.rows, cluster.section)):
            if found := twin(name, self._existing):
                folder = self._existing[found]
                if folder.section not in (None, cluster.section) and folder.role is Role.SORTED:
                    continue
                same = found.casefold() == name.casefold() and cluster.section is not Section.CONVERSATIONS
                takes_mail = folder.role is Role.SORTED and not folder.is_section
                if takes_mail and (same or folder.id in self._empty):
                    self.joining.append((folder.id, cluster))
                elif cluster.section is not Section.CONVERSATIONS and folder.role is not Role.OWN:
                    continue
                return True
            if not affordable:
                return True
            if any(overlap(name, other) for other in self.new) and cluster.section is Section.CONVERSATIONS:
                continue
            if not (found := twin(name, self.new)):
                self.new[name] = cluster
                return True
            both = Cluster(np.union1d(self.new[found].rows, cluster.rows), self.new[found].section)
            best = not rank and both.section is cluster.section
            if best and found == next(self._namer.names(both.rows, both.section), None):  # true of both
                self.new[found] = both
                return True
        return False


def _end(days: Floats) -> float:
    """When the mail stopped arriving."""
    return float(np.nanquantile(days, parameters.END_QUANTILE, method="lower"))
