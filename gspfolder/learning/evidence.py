"""What speaks for a folder, in the message's own words."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from gspfolder import parameters
from gspfolder.features.documents import Document, item
from gspfolder.features.threads import thread_label
from gspfolder.features.vectorizer import Block, count, feature, phrases, terms
from gspfolder.learning.model import Model
from gspfolder.learning.predict import Predictor
from gspfolder.learning.streams import StreamEntry
from gspfolder.mail.message import Message
from gspfolder.naming.render import generalized
from gspfolder.sections import Section, wording
from gspfolder.sections.authors import Author
from gspfolder.text.tokens import Stems

MAX_CLUES = 6
_LABELS = ("word", "phrase", "subject word", "subject has", "participant", "sender", "domain", "list")


class Evidence(NamedTuple):
    pattern: str  # the message's generalized subject
    clues: tuple[str, ...]  # strongest first, such as 'sender ann@example.org'


def explain(predictor: Predictor, message: Message, folder: int | None) -> Evidence:
    """For the folder, or for the nearest one."""
    model = predictor.model
    [document] = model.preprocessor.read([message], generalize_all=True)
    if folder is None:
        [prediction] = predictor.predict([message])
        folder = prediction.nearest if prediction.folder is None else prediction.folder
    clues = []
    if document.author is not Author.PERSON:
        match = predictor.streams.match(StreamEntry.of(document))
        stream = "its sender" if match.stream.section.is_broadcast else "this pattern from its sender"
        stream = "its list" if match.entry.whole else stream
        if folder == match.redirect:
            clues.append(f"you moved mail of {stream} there")
        elif folder == match.stream.label:
            clues.append(f"other mail of {stream}")
        elif folder in model.sections and match.stream.section is not Section.LISTS:
            column = list(Section).index(match.stream.section)
            telling = filter(model.preprocessor.stems, wording.strongest_words(message, column))
            clues += [f"word {word}" for word in islice(telling, MAX_CLUES)]
    elif document.subject.reply or message.references:
        clues += ["other mail of its thread"] * (thread_label(model.threads, document) == (folder or 0))
    clues += _strongest_features(model, document, folder)
    return Evidence(generalized(document.subject), tuple({clue.casefold(): clue for clue in clues}.values()))


def _strongest_features(model: Model, document: Document, folder: int | None) -> list[str]:
    """Those that add most to the folder's score. The model has hashes, so the words are the message's."""
    vector, svm = model.vectorizer.vectors(count([document])), model.classifier.svm
    if folder not in svm.classes:
        return []
    added = vector.multiply(svm.weights[svm.classes.tolist().index(folder)]).tocsr()
    spelled = dict(_spellings(document, model.preprocessor.stems))
    found: dict[str, str] = {}
    for at in np.argsort(-added.data, kind="stable")[: np.count_nonzero(added.data > 0)]:
        if known := spelled.get(int(model.vectorizer.features[added.indices[at]])):
            block, text = known
            block = Block.SENDER if text == document.message.sender else block
            found.setdefault(text.casefold(), f"{_LABELS[block]} {text}")
    return list(found.values())[:MAX_CLUES]


def _spellings(document: Document, stems: Stems) -> Iterator[tuple[int, tuple[Block, str]]]:
    subject = stems.pairs(document.subject.text)
    spelling = {key: text for text, key in subject}
    for block, keys in terms(document).items():
        hashes = feature(block, np.array(list(map(item, keys)), np.uint32)).tolist()
        yield from zip(hashes, ((block, spelling.get(key, key)) for key in keys), strict=True)
    for pairs in (stems.pairs(document.body.quoted), stems.pairs(document.body.text), subject):
        items = np.array([item(stem) for _, stem in pairs], np.uint32)
        for length in range(1, parameters.LONGEST_PHRASE + 1):
            block = Block.WORD if length == 1 else Block.PHRASE
            for start, hash_ in enumerate(feature(block, phrases(items, length)).tolist()):
                yield hash_, (block, " ".join(word for word, _ in pairs[start : start + length]))
