"""The paper's protocol: k clusters, every message in one.

The default method is the daemon's pipeline with the dendrogram cut into k, and an SVM that cannot reject.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, count

import numpy as np

from gspfolder import parameters
from gspfolder.arrays import Ints, Rows, by_label, means
from gspfolder.errors import UsageError
from gspfolder.evaluation import paper
from gspfolder.features.corpus import Corpus
from gspfolder.features.threads import threads
from gspfolder.learning.clustering import agglomerate, keeping_every_label
from gspfolder.learning.svm import Linear, balanced_costs
from gspfolder.learning.types import CHUNK
from gspfolder.mail.message import Message
from gspfolder.naming import render
from gspfolder.naming.sources import Namer
from gspfolder.naming.validate import MAX_LENGTH, safe, twin
from gspfolder.patterns.groups import Group
from gspfolder.progress import Progress, no_progress
from gspfolder.sections import Section
from gspfolder.sections.authors import Author
from gspfolder.settings import Method, Settings
from gspfolder.text.hashes import content_hash

_SECTIONS = (Section.CONVERSATIONS, Section.NOTIFICATIONS, Section.LISTS)  # by Author


class FixedK:
    """Reads the mail once, for any number of methods."""

    def __init__(
        self, messages: Sequence[Message], k: int, settings: Settings, progress: Progress = no_progress
    ) -> None:
        hashes = np.array(list(map(content_hash, messages)), np.uint64)
        _, first, self._copies = np.unique(hashes, return_index=True, return_inverse=True)
        if k > len(first):
            raise UsageError(f"Cannot make {k} clusters of {len(first)} distinct messages. Lower --k.")
        distinct = [messages[row] for row in first.tolist()]
        self.corpus = Corpus.read(distinct[: parameters.FIXED_K_SAMPLE], settings, progress)
        self._rest = distinct[parameters.FIXED_K_SAMPLE :]
        self._k, self._settings, self._progress = k, settings, progress

    def labels(self, method: Method, seed: int) -> Ints:
        """Each message's cluster."""
        return self._spread(self._cluster(method, seed))

    def names(self, method: Method, seed: int) -> list[str]:
        """The name of each message's cluster."""
        labels, namer = self._cluster(method, seed), Namer(self.corpus)
        names: dict[int, str] = {}
        for label, rows in sorted(by_label(labels).items(), key=lambda cluster: -len(cluster[1])):
            self._progress("Naming folders", len(names), self._k)
            names[label] = _first_free(self._candidates(method, namer, rows), names.values())
        return [names[label] for label in self._spread(labels).tolist()]

    @cached_property
    def _words(self) -> Rows:
        words = self.corpus.words.copy()
        words.resize(words.shape[0], words.shape[1] or 1)  # K-means refuses mail without any word
        return words

    @cached_property
    def _pseudo_classes(self) -> Mapping[Group, list[int]]:
        return paper.pseudo_classes([d.sentence for d in self.corpus.documents], self._k, self._settings)

    def _cluster(self, method: Method, seed: int) -> Ints:
        corpus = self.corpus
        if method is not Method.DEFAULT:
            self._progress(f"Clustering by {method}", 0, 0)
            classes = [] if method is Method.KMEANS else list(self._pseudo_classes.values())
            cluster = paper.gsp_pcl if method is Method.GSP_PCL else paper.k_means
            return cluster(self._words, classes, self._k, seed)
        rows, settings = np.arange(len(corpus.documents)), replace(self._settings, seed=seed)
        clusters = agglomerate(corpus, rows, settings, self._progress, self._k).cut_into(self._k)
        svm, thread = self._svm(clusters), threads(corpus.documents)
        best = means(svm.scores(corpus.vectors), list(by_label(thread).values())).argmax(axis=1)
        return keeping_every_label(svm.classes[best[thread]], clusters)

    def _svm(self, labels: Ints) -> Linear:
        classes = set(labels.tolist())
        costs = balanced_costs(np.ones(len(labels)), labels, classes)
        return Linear.train(self.corpus.vectors, labels, costs, classes, self._progress)

    def _spread(self, labels: Ints) -> Ints:
        """From the clustered sample to every message."""
        found = [labels]
        if self._rest:
            svm = self._svm(labels)
            for start in range(0, len(self._rest), CHUNK):
                self._progress("Choosing folders", start, len(self._rest))
                vectors = self.corpus.vectors_of(self._rest[start : start + CHUNK])
                found.append(svm.classes[svm.scores(vectors).argmax(axis=1)])
        return np.concatenate(found)[self._copies]

    def _candidates(self, method: Method, namer: Namer, rows: Ints) -> Iterator[str]:
        documents = self.corpus.at(rows)
        if method is Method.DEFAULT:
            author = max(Author, key=[document.author for document in documents].count)
            yield from namer.names(rows, _SECTIONS[author])
        elif method is not Method.KMEANS:
            for chosen in sorted(self._pseudo_classes, key=lambda chosen: -chosen.support):  # section 3.4
                subjects = [d.subject for d in documents if chosen.patterns[0] <= d.sentence]
                runs = render.runs(subjects[: parameters.NAME_SAMPLE], parameters.NAME_SHARE)
                yield from map(render.text, runs[:1])
        words = [word.text for word in namer.keywords.ranked(rows).values()]
        size = 3 if method is Method.DEFAULT else 5
        yield from (" ".join(words[start : start + size]) for start in range(min(len(words), 3)))


def _first_free(candidates: Iterable[str], taken: Iterable[str]) -> str:
    """Every cluster needs a name here, so the last resort is a number."""
    tried = []
    for name in filter(None, map(safe, candidates)):
        if not twin(name, taken):
            return name
        tried.append(name)
    stem = next(iter(tried), "Mail")[: MAX_LENGTH - 5].strip()
    folded = set(map(str.casefold, taken))
    numbered = chain([stem], (f"{stem} {number}" for number in count(2)))
    return next(name for name in numbered if name.casefold() not in folded)
