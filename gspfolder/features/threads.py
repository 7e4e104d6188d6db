"""Which messages are one conversation, and where each conversation goes."""

from collections.abc import Iterator, Mapping, Sequence

from gspfolder import parameters
from gspfolder.arrays import Ints, components
from gspfolder.features.documents import Document
from gspfolder.mail.message import DAY
from gspfolder.text.hashes import hash64


def threads(documents: Sequence[Document], *, repeats: bool = False) -> Ints:
    """A thread number for each message. No thread spans two mailing lists.

    References join messages. Many programs write none, so a reply also joins an equal subject from
    the month before. With `repeats`, so does a sender who uses a subject again.
    """
    links = []
    cited = {name for document in documents for name in document.message.references}
    first: dict[tuple[str, str], int] = {}
    latest: dict[tuple[str, str], int] = {}
    for row in sorted(range(len(documents)), key=lambda row: documents[row].message.date or 0):
        message, subject = documents[row].message, documents[row].subject
        for name in cited.intersection((message.message_id, *message.references)):
            links.append((row, first.setdefault((message.list_id, name), row)))
        topic = message.list_id, subject.text.casefold()
        if subject.text and topic in latest:
            earlier = documents[latest[topic]].message
            recent = (message.date or 0) - (earlier.date or 0) < parameters.THREAD_SILENCE_DAYS * DAY
            if recent and (subject.reply or (repeats and message.sender == earlier.sender)):
                links.append((row, latest[topic]))
        latest[topic] = row
    return components(len(documents), links)


def thread_table(documents: Sequence[Document], labels: Ints) -> dict[int, int]:
    """The labels, by the hashes that later mail of these threads will carry.

    A key that leads to two folders, such as a subject used for two things, is left out.
    """
    found: dict[int, set[int]] = {}
    for document, label in zip(documents, labels.tolist(), strict=True):
        for key in _offered(document):
            found.setdefault(key, set()).add(label)
    return {key: some.pop() for key, some in found.items() if len(some) == 1}


def thread_label(table: Mapping[int, int], document: Document) -> int | None:
    return next((table[key] for key in _sought(document) if key in table), None)


def _offered(document: Document) -> Iterator[int]:
    message = document.message
    yield document.content_hash
    for name in filter(None, (message.message_id, *message.references[:1])):
        yield hash64(f"{message.list_id} cites {name}")
    for name in message.references[:1]:
        yield hash64(f"{message.list_id} starts {name}")
    yield from _topics(document, 0)


def _sought(document: Document) -> Iterator[int]:
    message = document.message
    yield document.content_hash
    for name in reversed(message.references):
        yield hash64(f"{message.list_id} cites {name}")
    yield hash64(f"{message.list_id} starts {message.message_id}")
    if document.subject.reply:
        yield from _topics(document, 0, -1, 1)


def _topics(document: Document, *months_off: int) -> Iterator[int]:
    month = (document.message.date or 0) // (parameters.THREAD_SILENCE_DAYS * DAY)
    for off in months_off if document.subject.text else ():
        yield hash64(f"{document.message.list_id} {month + off} {document.subject.text.casefold()}")
