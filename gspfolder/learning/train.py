"""One training: from examples to clusters, folders and classifiers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, filterfalse

import numpy as np

from gspfolder import parameters
from gspfolder.arrays import by_label, means, pack, to_array, unpack
from gspfolder.features.corpus import Corpus
from gspfolder.features.origins import allowed_origins, origin_keys
from gspfolder.features.threads import thread_table, threads
from gspfolder.learning import sampling, types
from gspfolder.learning.assignment import Assignment, Cluster, label_streams, stream_clusters, stream_rows
from gspfolder.learning.classifier import Classifier
from gspfolder.learning.clustering import agglomerate
from gspfolder.learning.isolation import without_failing
from gspfolder.learning.labels import Memory, TrainingSet
from gspfolder.learning.model import Model
from gspfolder.learning.predict import Predictor
from gspfolder.learning.selection import Selection
from gspfolder.learning.streams import StreamTable
from gspfolder.learning.types import KEEP_IN_INBOX, NO_FOLDER, UNLABELLED, Example, KnownFolder, Lessons, Role
from gspfolder.naming.sources import Namer
from gspfolder.progress import Progress, no_progress
from gspfolder.sections import Section
from gspfolder.sections.authors import Author
from gspfolder.settings import Settings


@dataclass(frozen=True, slots=True)
class TrainingResult:
    model: bytes  # plain arrays, with no words of any message in them
    streams: bytes  # of the same sort; new mail updates it, and the next training starts from it
    folders: tuple[KnownFolder, ...]  # existing and new; new ids count up from the highest existing one
    founders: Mapping[int, int]  # folder ids by example key, to come back as LabelSource.FOUNDER
    predictions: Mapping[int, types.Prediction]  # by example key, for the mail that the training read anyway


def train(
    examples: Iterable[Example],
    existing: Sequence[KnownFolder],
    room: int,
    settings: Settings,
    progress: Progress = no_progress,
    streams: bytes | None = None,
    lessons: Lessons | None = None,
) -> TrainingResult:
    """Train on a sample of the examples and on the last training's streams. Makes at most `room` folders."""

    def trained_on(sample: Sequence[Example]) -> TrainingResult:
        training = _Training(existing, StreamTable.from_bytes(streams, settings, lessons), settings, progress)
        training.read(sample)
        training.update_streams()
        training.cluster_peoples_mail()
        training.assign_to_existing_folders()
        training.found_new_folders(room)
        training.restrict_origins()
        training.train_classifier()
        training.follow_threads()
        return training.result()

    return without_failing(trained_on, sampling.draw(examples, existing, lessons or {}, progress))


class _Training:
    """Each stage leaves its results in attributes, for the stages after it."""

    def __init__(
        self, existing: Sequence[KnownFolder], streams: StreamTable, settings: Settings, progress: Progress
    ) -> None:
        self.streams, self.settings, self.progress = streams, settings, progress
        self.folders = {folder.id: folder for folder in sorted(existing, key=lambda folder: folder.id)}
        self.sections = {folder.section: folder.id for folder in existing if folder.is_section}
        for section in (section for section in Section if section not in self.sections):
            self.sections[section] = self._add_folder(section.value, section, is_section=True)
        self.own_folders = {folder.id for folder in existing if folder.role is Role.OWN}
        self.memories = {f.id: [Memory(*unpack(m).values()) for m in f.memories if m] for f in existing}

    def read(self, sample: Sequence[Example]) -> None:
        self.sample = sample
        remembered = (rows for m in chain(*self.memories.values()) for rows in (m.centroids, m.corrections))
        required = [feature for rows in remembered for feature in rows.indices.tolist()]
        filed = [row for row, e in enumerate(self.sample) if e.folder in self.own_folders and e.is_labelled]
        messages, lists = [example.message for example in sample], self.streams.lists()
        self.corpus = Corpus.read(messages, self.settings, self.progress, required, filed, lists)
        self.set = TrainingSet(self.corpus, sample, self.memories)
        self.namer = Namer(self.corpus)

    def update_streams(self) -> None:
        self.progress("Mining patterns", 0, 0)
        self.urgent = [example.urgent for example in self.sample]
        entries = self.streams.entries_of(self.corpus.documents, self.urgent)
        for entry, example in zip(entries, self.sample, strict=True):
            if entry and example.is_correction:
                entry.moved_to, entry.moved_at = example.label, example.corrected_at
        self.streams = self.streams.with_entries(filter(None, entries))
        remembered = {folder for folder, some in self.memories.items() if some}
        self.streams.keep_only(remembered | {NO_FOLDER}, self.folders.keys())
        self.matches = [self.streams.match(entry) if entry else None for entry in entries]

    def cluster_peoples_mail(self) -> None:
        """All that is unlabelled, and enough of each folder's examples to mark its clusters."""
        people = np.flatnonzero(self.corpus.written_by(Author.PERSON))
        members = {label: people[at] for label, at in by_label(self.set.labels[people]).items()}
        rows = members.pop(UNLABELLED, people[:0])
        each = sampling.fair_share(map(len, members.values()), parameters.CLUSTERED_LABELLED)
        rows = np.sort(np.concatenate([rows, *(some[:each] for some in members.values())]))
        self.dendrogram = agglomerate(self.corpus, rows, self.settings, self.progress, by_time=True)

    def assign_to_existing_folders(self) -> None:
        assignment = Assignment(self.set)
        self.free_streams = assignment.assign_streams(stream_rows(self.matches), self.matches)
        topics = map(assignment.assign_topic, self.dendrogram.cut_where_cohesive())
        self.clusters = [Cluster(rows, Section.CONVERSATIONS) for rows in topics]
        self.clusters += stream_clusters(self.free_streams, self.corpus, self.namer.organisations)
        self.labels = assignment.labels

    def found_new_folders(self, room: int) -> None:
        unfiled = np.array([example.folder is None for example in self.sample], bool)
        fresh = np.array([example.fresh for example in self.sample], bool)
        used = set(self.labels.tolist())
        empty = {f.id for f in self.folders.values() if f.role is Role.SORTED and not f.is_section} - used
        selection = Selection(self.namer, self.dendrogram, list(self.folders.values()), empty, fresh)
        clusters = (replace(cluster, rows=cluster.rows[unfiled[cluster.rows]]) for cluster in self.clusters)
        selection.choose(filterfalse(self._is_never_opened, clusters), room, self.progress)
        self.new = {self._add_folder(name, one.section): one for name, one in selection.new.items()}
        self.founded = [*self.new.items(), *selection.joining]
        for folder, cluster in self.founded:
            self.labels[cluster.rows] = folder

    def restrict_origins(self) -> None:
        """A folder of one sender's or list's mail takes no other's, and loses any that slipped in."""
        members = by_label(self.labels[: len(self.sample)])
        self.origins = {}
        for folder in self.folders.keys() - self.sections.values():
            rows = members.get(folder, np.empty(0, int))
            messages, labelled = self.corpus.messages(rows), self.set.labels[rows] == folder
            allowed = [set(memory.origins.tolist()) for memory in self.memories.get(folder, ())]
            if folder not in self.set.emptied:
                allowed[:1] = [allowed_origins(messages, labelled.tolist())]
            if all(allowed):
                placed = {origin_keys(m)[not m.list_id] for m in self.corpus.messages(rows[labelled])}
                self.origins[folder] = origins = placed.union(*allowed)
                self.labels[rows[[origins.isdisjoint(origin_keys(m)) for m in messages]]] = NO_FOLDER
        label_streams(self.free_streams, self.labels)

    def train_classifier(self) -> None:
        data, labels, own = self.set, self.labels, self.own_folders
        # Unfiled mail that was assigned to an own folder counts neither for it nor against it.
        guessed = (data.labels != labels) & np.isin(labels, list(own))
        rows = np.flatnonzero((labels != UNLABELLED) & ~guessed)
        rows = rows[np.argsort(data.days[rows], kind="stable")]
        ours, must_accept = {KEEP_IN_INBOX, *self.folders} - own, data.redirected | (data.content_hashes == 0)
        self.classifier = Classifier.train(
            data.vectors[rows], labels[rows], data.weights[rows], ours, own, must_accept[rows], self.progress
        )

    def follow_threads(self) -> None:
        """Predict a folder for each person's message, keeping threads together. A thread follows the owner,
        else its latest filed message, else the mean of its scores."""
        people = np.flatnonzero(self.corpus.written_by(Author.PERSON))
        thread = threads(self.corpus.at(people))
        members = list(by_label(thread).values())
        guesses = self.classifier.decide(means(self.classifier.scores(self.corpus.vectors[people]), members))
        self.authors = self._authors()
        taught = (self.set.corrected | self.set.redirected)[people]
        filed = np.array([self.sample[row].folder or UNLABELLED for row in people.tolist()], int)
        lies_in = np.where(taught, self.set.labels[people], filed)
        predicted, days = np.full(len(people), NO_FOLDER), np.nan_to_num(self.corpus.days[people])
        for rows, (label, margin) in zip(members, guesses, strict=True):
            if settled := rows[lies_in[rows] != UNLABELLED].tolist():
                predicted[rows] = lies_in[max(settled, key=lambda row: (taught[row], days[row]))]
            elif margin >= 0 and Author.PERSON in self.authors.get(label, [Author.PERSON]):
                predicted[rows] = label
        predicted[taught] = lies_in[taught]
        founding = np.isin(self.labels[people], list(self.new))
        self.labels[people[founding & (self.labels[people] != predicted)]] = NO_FOLDER
        predicted[np.isin(predicted, self._withdraw_unfilled_folders())] = NO_FOLDER
        binding = (np.bincount(thread)[thread] > 1) | (predicted != NO_FOLDER)
        binding &= ~np.isin(predicted, list(self.own_folders))  # a thread is not sure enough a sign for those
        self.threads = thread_table(self.corpus.at(people[binding]), predicted[binding])

    def result(self) -> TrainingResult:
        closed = [folder.id for folder in self.folders.values() if folder.role is Role.CLOSED]
        merged = {folder for folder, some in self.memories.items() if len(some) > 1}  # with unknown senders
        model = Model(
            self.corpus.preprocessor,
            self.corpus.vectorizer,
            self.classifier,
            self.threads,
            np.array([self.sections[section] for section in Section]),
            np.array(closed, int),
            self.origins,
            {folder: some for folder, some in self.streams.signatures().items() if folder not in merged},
            self.authors,
        )
        predictor = Predictor(model, self.streams)
        documents, vectors = self.corpus.documents, self.corpus.vectors
        predictions = predictor.predict_documents(documents, vectors, self.matches, self.urgent)
        founders = {
            self.sample[row].key: folder
            for folder, cluster in self.founded
            for row in cluster.rows[self.labels[cluster.rows] == folder].tolist()
        }
        by_key = dict(zip((example.key for example in self.sample), predictions, strict=True))
        folders = tuple(self._summaries())
        return TrainingResult(model.to_bytes(), self.streams.to_bytes(), folders, founders, by_key)

    def _add_folder(self, name: str, section: Section, is_section: bool = False) -> int:
        id_ = max(self.folders, default=0) + 1
        self.folders[id_] = KnownFolder(id_, name, Role.SORTED, (), section, is_section)
        return id_

    def _is_never_opened(self, cluster: Cluster) -> bool:
        """Whether it is advertising that needs no folder beyond its section."""
        if cluster.section is not Section.OFFERS:
            return False
        opened = np.array([example.opened for example in self.sample])
        return bool(opened[cluster.rows].sum() < parameters.NEVER_OPENED * opened.mean() * len(cluster.rows))

    def _authors(self) -> dict[int, set[int]]:
        found = defaultdict(set)
        for document, label in zip(self.corpus.documents, self.labels.tolist(), strict=False):
            if label >= 0 and label not in self.own_folders:
                found[label].add(int(document.author))
        return dict(found)

    def _withdraw_unfilled_folders(self) -> list[int]:
        """A new folder stands only if enough of its mail is really filed there."""
        members = {folder: np.flatnonzero(self.labels == folder) for folder in self.new}
        failed = [folder for folder, rows in members.items() if not self.corpus.enough_for_a_folder(rows)]
        self.labels[np.isin(self.labels, failed)] = NO_FOLDER
        self.classifier = self.classifier.without(failed)
        label_streams(self.free_streams, self.labels)
        for folder in failed:
            del self.folders[folder]
        return failed

    def _summaries(self) -> Iterator[KnownFolder]:
        for done, folder in enumerate(self.folders.values()):
            self.progress("Describing folders", done, len(self.folders))
            rows = np.flatnonzero(self.labels[: len(self.sample)] == folder.id)
            patterns = self.namer.shown_patterns(rows) if len(rows) >= self.settings.min_sup else ()
            origins = to_array(self.origins.get(folder.id, ()))
            memory = self.set.memory(folder.id, rows[:0] if folder.is_section else rows, origins)
            yield replace(folder, patterns=patterns, memories=(pack(memory._asdict()),))
