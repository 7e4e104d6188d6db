"""Gives existing folders their mail, and leaves the rest as clusters that may found new ones.

Mail that gspfolder filed is no example, so that it cannot feed on its own guesses. A stream does keep
its folder.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gspfolder import parameters
from gspfolder.arrays import Ints, Rows, by_label, means, similarity
from gspfolder.features.corpus import Corpus
from gspfolder.features.origins import is_in_house
from gspfolder.learning.labels import TrainingSet
from gspfolder.learning.streams import FACTOID_ITEMS, Match, Stream
from gspfolder.learning.types import KEEP_IN_INBOX, NO_FOLDER, UNLABELLED
from gspfolder.mail.domains import domain
from gspfolder.naming.organisations import Organisations
from gspfolder.sections import Section


@dataclass(frozen=True)
class Cluster:
    rows: Ints
    section: Section
    parts: tuple["Cluster", ...] = ()  # to try instead, if no name is true of the whole


@dataclass(frozen=True)
class StreamRows:
    """A stream, and its rows of the corpus."""

    stream: Stream
    rows: Ints


class Assignment:
    """`labels` starts as the training set's, and is filled in cluster by cluster."""

    def __init__(self, training: TrainingSet) -> None:
        self.labels = training.labels.copy()
        self._training = training
        self._examples = {label: rows for label, rows in by_label(training.labels).items() if label >= 0}
        self._folders = np.array(list(self._examples), int)
        self._centroids = _scaled(means(training.vectors, list(self._examples.values())))

    def assign_topic(self, rows: Ints) -> Ints:
        """For people's mail. Returns the rows that no folder took."""
        vectors, rest = self._training.vectors, rows[self.labels[rows] == UNLABELLED]
        if len(rest) and (inside := self._examples_among(rows)):
            typical = similarity(_scaled(means(vectors, list(inside.values()))), vectors[rest])
            taken = typical.max(axis=1) >= parameters.MESSAGE_MATCH
            self.labels[rest[taken]] = np.array(list(inside))[typical.argmax(axis=1)][taken]
            rest = rest[~taken]
        self.labels[rest] = self._similar_folder(rest, ())
        return np.asarray(rest[self.labels[rest] == NO_FOLDER])

    def assign_streams(
        self, streams: Sequence[StreamRows], matches: Sequence[Match | None]
    ) -> list[StreamRows]:
        """A stream goes where the owner last moved its mail, else where its examples are, else where it went
        before. Returns those without a folder."""
        for one in streams:
            inside = self._examples_among(one.rows)
            label = max(inside, key=lambda label: len(inside[label]), default=one.stream.label)
            _set_label(one.stream, max(label, NO_FOLDER))
        backed = {one.stream.label for one in streams}
        for one in streams:
            if one.stream.label == NO_FOLDER:  # a folder that is known only from its memory may be its own
                _set_label(one.stream, self._similar_folder(one.rows, backed))
            for row in one.rows[self.labels[one.rows] == UNLABELLED].tolist():
                redirect = match.redirect if (match := matches[row]) else UNLABELLED
                self.labels[row] = one.stream.label if redirect == UNLABELLED else redirect
        free = (StreamRows(one.stream, one.rows[self.labels[one.rows] == NO_FOLDER]) for one in streams)
        return [one for one in free if len(one.rows)]

    def _examples_among(self, rows: Ints) -> dict[int, Ints]:
        return {
            label: rows[at]
            for label, at in by_label(self._training.labels[rows]).items()
            if label >= 0 and len(at) >= min(parameters.ALIKE, len(self._examples[label]))
        }

    def _similar_folder(self, rows: Ints, excluded: Collection[int]) -> int:
        if len(rows) < parameters.ALIKE or not len(self._folders):
            return NO_FOLDER
        typical = similarity(self._centroids, means(self._training.vectors, [rows]))[0]
        typical[np.isin(self._folders, list(excluded))] = 0
        best = int(self._folders[typical.argmax()])
        return best if typical.max() >= parameters.CLUSTER_MATCH else NO_FOLDER


def stream_rows(matches: Sequence[Match | None]) -> list[StreamRows]:
    rows = defaultdict(list)
    for row, match in enumerate(matches):
        if match:
            rows[match.stream].append(row)
    return [StreamRows(stream, np.array(some)) for stream, some in rows.items()]


def label_streams(streams: Sequence[StreamRows], labels: Ints) -> None:
    """Note in the streams that had no folder which one their mail has been given."""
    for one in streams:
        [(label, _)] = Counter(labels[one.rows].tolist()).most_common(1)
        _set_label(one.stream, NO_FOLDER if label == KEEP_IN_INBOX else label)


def stream_clusters(
    streams: Sequence[StreamRows], corpus: Corpus, organisations: Organisations
) -> Iterator[Cluster]:
    """A cluster for each list, each organisation's broadcast mail, and each stream of notices.

    Notices with one pattern from several organisations are one cluster. A sender's streams that are too
    small by themselves are tried together.
    """
    broadcasts, small = defaultdict(list), defaultdict(list)
    by_pattern: defaultdict[object, list[tuple[str, StreamRows, Cluster]]] = defaultdict(list)
    for one in streams:
        sender, pattern = corpus.documents[one.rows[0]].message.sender, one.stream.templates[0].pattern
        organisation = organisations.name(sender) or domain(sender)
        cluster = Cluster(one.rows, one.stream.section)
        if cluster.section.is_broadcast:
            broadcasts[sender if is_in_house(corpus.messages(one.rows)) else organisation].append(cluster)
        elif len(pattern - FACTOID_ITEMS) > 1 and not one.stream.entries[0].whole:
            by_pattern[pattern - FACTOID_ITEMS].append((organisation, one, cluster))
        else:
            by_pattern[one.stream].append((organisation, one, cluster))
    for some in broadcasts.values():
        sections = [_joined(same) for s in Section if (same := [c for c in some if c.section is s])]
        apart = all(corpus.enough_for_a_folder(cluster.rows) for cluster in sections)
        yield from sections if apart else [_joined(sections)]
    for found in by_pattern.values():
        sizes = Counter(organisation for organisation, one, _ in found for _ in one.rows)
        clusters = [cluster for _, _, cluster in found]
        whole, shared = _joined(clusters), max(sizes.values()) <= parameters.JOINT_SHARE * sizes.total()
        if (shared or len(sizes) == 1) and corpus.enough_for_a_folder(whole.rows):
            yield Cluster(whole.rows, whole.section, tuple(clusters) if shared else ())
            continue
        for _, one, cluster in found:
            if corpus.enough_for_a_folder(cluster.rows):
                yield cluster
            elif len(cluster.rows) > 1:
                small[one.stream.entries[0].signature, cluster.section].append(cluster)
    yield from map(_joined, small.values())


def _joined(clusters: Sequence[Cluster]) -> Cluster:
    largest = max(clusters, key=lambda cluster: len(cluster.rows))
    return Cluster(np.sort(np.concatenate([cluster.rows for cluster in clusters])), largest.section)


def _set_label(stream: Stream, label: int) -> None:
    for entry in stream.entries:
        entry.label = label


def _scaled(centroids: Rows) -> Rows:
    """So that the mail that a centroid is the mean of scores 1 on average."""
    squares = np.asarray(centroids.multiply(centroids).sum(axis=1))
    return centroids.multiply(1 / np.maximum(squares, parameters.MIN_CENTROID_SQUARE)).tocsr()
