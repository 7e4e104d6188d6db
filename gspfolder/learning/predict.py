"""Predicts each message's folder from a stored model and the streams."""

from collections.abc import Sequence
from dataclasses import replace
from math import exp
from typing import Self

import numpy as np

from gspfolder import parameters
from gspfolder.arrays import Rows
from gspfolder.features.documents import Document
from gspfolder.features.origins import origin_keys
from gspfolder.features.threads import thread_label
from gspfolder.features.vectorizer import count
from gspfolder.learning import reasons, verdict
from gspfolder.learning.classifier import Guess
from gspfolder.learning.isolation import without_failing
from gspfolder.learning.model import Model
from gspfolder.learning.streams import Match, StreamTable
from gspfolder.learning.types import KEEP_IN_INBOX, NO_FOLDER, UNLABELLED, Gesture, Lessons, Prediction
from gspfolder.mail.message import Message
from gspfolder.sections import Section
from gspfolder.sections.authors import Author
from gspfolder.settings import Settings
from gspfolder.text.hashes import hash64


class Predictor:
    def __init__(self, model: Model, streams: StreamTable) -> None:
        self.model, self.streams = model, streams
        self.needs_a_folder = False  # a stream without a folder has grown large enough for one

    @classmethod
    def from_bytes(
        cls, model: bytes, streams: bytes | None, settings: Settings, lessons: Lessons | None = None
    ) -> Self:
        return cls(Model.from_bytes(model, settings), StreamTable.from_bytes(streams, settings, lessons))

    def predict(
        self, messages: Sequence[Message], observe: Sequence[bool] = (), urgent: Sequence[bool] = ()
    ) -> list[Prediction]:
        """The messages marked in `observe` join the streams first. By default all are urgent."""

        def predicted(rows: Sequence[int]) -> dict[int, Prediction]:
            documents = self.model.preprocessor.read([messages[row] for row in rows])
            pressing = [not urgent or urgent[row] for row in rows]
            entries = self.streams.entries_of(documents, pressing)
            new = [e for row, e in zip(rows, entries, strict=True) if e and observe and observe[row]]
            streams = self.streams.with_entries(new)
            matches = [streams.match(entry) if entry else None for entry in entries]
            vectors = self.model.vectorizer.vectors(count(documents))
            predictions = self.predict_documents(documents, vectors, matches, pressing)
            self.needs_a_folder |= any(streams.match(entry).stream.needs_a_folder for entry in new)
            self.streams = streams
            return dict(zip(rows, predictions, strict=True))

        found = without_failing(predicted, range(len(messages)))
        return [found.get(row, Prediction(None, 0.0, reason=reasons.FAILED)) for row in range(len(messages))]

    def predict_documents(
        self,
        documents: Sequence[Document],
        rows: Rows,
        matches: Sequence[Match | None],
        urgent: Sequence[bool],
    ) -> list[Prediction]:
        return list(map(self._prediction, documents, matches, self.model.classifier.predict(rows), urgent))

    def _prediction(self, document: Document, match: Match | None, guess: Guess, urgent: bool) -> Prediction:
        evidence = verdict.features(document.message, match, urgent, self.streams.settings.model_dir)
        need, attention = verdict.judge(evidence)
        if match:
            place = self._by_stream(document, match, guess)
            place = replace(place, section=match.stream.section, kind=match.kind, muted=match.is_muted)
        else:
            muted = Gesture.MUTE in self.streams.lessons.get(hash64(document.message.sender), ())
            place = replace(self._by_topic(document, guess), muted=muted)
        if place.reason == reasons.NO_SECTION and document.message.bulk and need < parameters.HARMLESS:
            place = replace(place, reason="")
        return replace(place, attention=attention, machine=document.author is Author.MACHINE, need=need)

    def _by_topic(self, document: Document, guess: Guess) -> Prediction:
        """People's mail follows its thread, or else the classifiers."""
        thread = thread_label(self.model.threads, document)
        if thread is not None and thread != NO_FOLDER:
            margin = guess.margin if guess.label == thread else 0
            return self._into(thread, max(margin, parameters.RULE_MARGIN))
        if document.message.automatic or not self._takes(guess.label, document):
            return Prediction(None, 0.0, reason=reasons.UNLIKE)
        if guess.margin < 0 or thread == NO_FOLDER:
            doubt = reasons.UNSURE if guess.margin > parameters.NEAR_MISS else reasons.UNLIKE
            return self._near_miss(guess, reasons.THREAD if guess.margin >= 0 else doubt)
        if self._is_stranger(guess.label, document):
            return self._near_miss(guess, reasons.STRANGER)
        return self._into(guess.label, guess.margin)

    def _by_stream(self, document: Document, match: Match, guess: Guess) -> Prediction:
        """The first that applies: the owner's move, their own folders, the stream's folder, the classifier's
        folder, and the section."""
        sure, label, posted = guess.margin >= 0, match.stream.label, document.author is Author.LIST
        if match.redirect != UNLABELLED:
            return self._into(match.redirect, np.inf, own_list=posted)
        if sure and (guess.label in self.model.classifier.own or (posted and guess.label == KEEP_IN_INBOX)):
            return self._into(guess.label, guess.margin)
        if label in self.model.classifier.own:
            return self._near_miss(Guess(label, min(guess.margin, -0.01)), reasons.UNSURE)
        if label >= 0:
            margin = max(guess.margin if guess.label == label else 0, parameters.RULE_MARGIN)
            return self._into(label, margin, own_list=posted)
        if sure and guess.label >= 0 and self._takes(guess.label, document) and not posted:
            senders = self.model.senders.get(guess.label) if guess.label in self.model.origins else None
            other_sender = senders and senders.isdisjoint((match.entry.source, match.entry.signature))
            if self._is_stranger(guess.label, document):
                if match.source.days < parameters.MIN_DAYS:  # it may be a lookalike
                    return replace(self._into_section(match), nearest=guess.label, reason=reasons.STRANGER)
            elif label == UNLABELLED and not other_sender:
                return self._into(guess.label, guess.margin)
        return self._into_section(match)

    def _into_section(self, match: Match) -> Prediction:
        section = match.stream.section
        folder = int(self.model.sections[list(Section).index(section)])
        confidence = 1.0 if section is Section.LISTS else round(match.stream.confidence, 3)
        if folder in self.model.closed:
            return Prediction(None, 0.0, reason=reasons.CLOSED)
        unsure = confidence < parameters.SURE_SECTION
        return Prediction(folder, confidence, reason=reasons.NO_SECTION * unsure)

    def _into(self, label: int, margin: float, own_list: bool = False) -> Prediction:
        if label == KEEP_IN_INBOX or label in self.model.closed:
            return Prediction(None, 0.0, reason=reasons.CLOSED if label >= 0 else reasons.TAKEN_BACK)
        return Prediction(label, _confidence(margin), own_list=own_list and label not in self.model.sections)

    def _near_miss(self, guess: Guess, reason: str) -> Prediction:
        if guess.label < 0 or guess.label in self.model.closed:
            return Prediction(None, 0.0, reason=reasons.UNLIKE)
        return Prediction(None, _confidence(min(guess.margin, -0.01)), guess.label, reason)

    def _takes(self, folder: int, document: Document) -> bool:
        return document.author in self.model.authors.get(folder, [document.author])

    def _is_stranger(self, folder: int, document: Document) -> bool:
        origins = self.model.origins.get(folder)
        return origins is not None and origins.isdisjoint(origin_keys(document.message))


def _confidence(margin: float) -> float:
    return round(1 / (1 + exp(min(-parameters.CONFIDENCE_SLOPE * margin, 50))), 3)
