"""Names that are true of most of a folder. NAME_SOURCES, at the end, lists where they come from."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log

from gspfolder import parameters
from gspfolder.arrays import Ints
from gspfolder.features.corpus import Corpus
from gspfolder.features.documents import Document, content, item
from gspfolder.features.origins import is_in_house
from gspfolder.mail.domains import domain
from gspfolder.mail.message import Message
from gspfolder.naming import render
from gspfolder.naming.organisations import Organisations, list_names, person_name
from gspfolder.naming.topic_words import Keywords, Word, is_everyday
from gspfolder.naming.validate import MAX_LENGTH, bare, gist, safe, tolerating_errors
from gspfolder.patterns.groups import Index
from gspfolder.patterns.mining import Pattern, mine
from gspfolder.sections import Section
from gspfolder.sections.authors import Author
from gspfolder.sections.logits import is_from_a_project
from gspfolder.text.lexicon import everyday_given_names, main_language
from gspfolder.text.tokens import is_spelled, is_stop


class Namer:
    """What the names of one training are weighed against: the whole account."""

    def __init__(self, corpus: Corpus) -> None:
        messages = [document.message for document in corpus.documents]
        self.corpus = corpus
        self.keywords = Keywords(corpus)
        self.organisations = Organisations(messages)
        self.index = Index(document.sentence for document in corpus.documents)
        self.sent = Counter(message.sender for message in messages)
        self.domains = Counter(domain(message.sender) for message in messages)

    def names(self, rows: Ints, section: Section) -> Iterator[str]:
        """The names that would do for these rows, best first."""
        mail = Mail(self, rows)
        for source in NAME_SOURCES[section]:
            with tolerating_errors():
                yield from filter(None, map(safe, source(mail)))

    def shown_patterns(self, rows: Ints) -> tuple[str, ...]:
        """A folder's main patterns, without their variants."""
        shown: dict[str, Pattern] = {}
        mail = Mail(self, rows)
        with tolerating_errors():
            for pattern, run in mail.patterns(parameters.SHOWN_PATTERN_SHARE):
                if all(2 * len(pattern & other) < len(pattern) for other in shown.values()):
                    shown[render.text(run)] = pattern
                if len(shown) == parameters.SHOWN_PATTERNS:
                    break
        return tuple(shown)


@dataclass
class Mail:
    """The mail that is to be named."""

    namer: Namer
    rows: Ints

    @cached_property
    def documents(self) -> list[Document]:
        return self.namer.corpus.at(self.rows)

    @cached_property
    def messages(self) -> list[Message]:
        return [document.message for document in self.documents]

    @cached_property
    def words(self) -> dict[str, Word]:
        return self.namer.keywords.ranked(self.rows)

    @cached_property
    def organisation(self) -> str:
        """Its name, if the mail is one organisation's."""
        names = Counter(self.namer.organisations.name(message.sender) for message in self.messages)
        [(name, size)] = names.most_common(1)
        return name if size >= parameters.ONE_ORIGIN * len(self.rows) else ""

    @cached_property
    def writers(self) -> dict[str, str]:
        """The two main senders with their names, but not one whose mail is mostly elsewhere."""
        return {
            sender: name
            for sender, sent in Counter(message.sender for message in self.messages).most_common(2)
            if sent >= parameters.NAME_PRECISION * self.namer.sent[sender]
            and (name := person_name(sender, self.messages))
        }

    def is_mostly_from(self, senders: Container[str]) -> bool:
        return sum(m.sender in senders for m in self.messages) >= parameters.PERSON_SHARE * len(self.rows)

    def precision(self, pattern: Pattern) -> float:
        """Of the subjects in the mailbox that have the pattern, the share that is here."""
        matching = self.namer.index.containing(pattern)
        return (matching & self._mask).bit_count() / max(matching.bit_count(), 1)

    def patterns(self, share: float) -> Iterator[tuple[Pattern, render.Run]]:
        """The telling GSPs of more than this share of the mail, best first, and how each reads."""
        documents = self.documents[: parameters.NAME_SAMPLE]
        factoids = {item(term.key) for d in documents for term in content(d.subject) if term.kind}
        least = max(int(len(documents) * share) + 1, 2)
        supports = mine((document.sentence for document in documents), least, min_length=1)
        ranked = []
        for pattern, support in supports.items():
            if pattern - factoids and (precision := self.precision(pattern)) >= parameters.NAME_PRECISION:
                length = min(len(pattern - factoids), 3) + bool(pattern & factoids)
                ranked.append((log(support) + (log(precision) + log(length)) / 2, sorted(pattern)))
        for _, items in sorted(ranked, reverse=True)[: 2 * parameters.SHOWN_PATTERNS]:
            subjects = [d.subject for d in documents if d.sentence.issuperset(items)]
            for run in render.runs(subjects[: parameters.NAME_SAMPLE // 4], parameters.NAME_SHARE)[:1]:
                yield frozenset(items), run

    @cached_property
    def _mask(self) -> int:
        return sum(1 << row for row in self.rows.tolist())


def _list(mail: Mail) -> Iterator[str]:
    document = mail.documents[0]
    if document.author is Author.LIST or is_from_a_project(document.message):
        yield from list_names(mail.documents)


def _organisation(mail: Mail) -> Iterator[str]:
    """A shop may have a folder in two sections, and the names have to differ."""
    if mail.organisation:
        yield mail.organisation
        for word in mail.words.values():
            both = f"{mail.organisation} - {render.capital(word.text)}"
            usual = word.in_subjects > parameters.NAME_SHARE and is_spelled(word.text)
            if usual and len(both) <= MAX_LENGTH and gist(word.text) - gist(mail.organisation):
                yield both


def _template(mail: Mail) -> Iterator[str]:
    """The pattern, after the organisation's name unless it has that already or is the owner's own."""
    organisation = "" if is_in_house(mail.messages) else mail.organisation
    subjects = [document.subject for document in mail.documents[: parameters.NAME_SAMPLE]]
    for run in render.runs(subjects, parameters.TEMPLATE_SHARE, phrases=True):
        for name in render.names(run):
            shared = gist(name) & gist(organisation)
            if shared == gist(name) or not (organisation or _is_a_topic(name)):
                continue
            if shared != gist(organisation) and all(map(is_everyday, shared)):
                name = f"{organisation} - {name}"
            if len(name) <= MAX_LENGTH:
                yield name


def _outside_organisation(mail: Mail) -> Iterator[str]:
    """The owner's own firm says little, so its mail is first named by its words or its sender."""
    return iter(()) if is_in_house(mail.messages) else _organisation(mail)


def _subject_phrase(mail: Mail) -> Iterator[str]:
    """A GSP whose words the rest of the mailbox does not use as much."""
    for _, run in mail.patterns(parameters.NAME_SHARE):
        name = next((name for name in render.names(run) if len(name) <= MAX_LENGTH), "")
        if name and " " not in name:
            name = _with_its_factoid(mail.namer.keywords.phrase(name, mail.rows, mail.words), mail.documents)
        stems = mail.namer.corpus.preprocessor.stems.pairs(bare(name))
        telling = frozenset(item(stem) for word, stem in stems if is_spelled(word))
        if telling and 2 * mail.precision(telling) >= parameters.NAME_PRECISION and _is_a_topic(name):
            yield name


def _with_its_factoid(word: str, documents: Sequence[Document]) -> str:
    """ "Interview (date)" for the word that most of the subjects start with, if a date mostly follows."""
    subjects = (document.subject.terms for document in documents)
    started = [terms for terms in subjects if terms and terms[0].text.casefold() == word.casefold()]
    kinds = Counter(kind for terms in started for kind in {term.kind for term in terms[1:]})
    usual = (k for k in ("date", *render.NEEDED) if kinds[k] > parameters.TEMPLATE_SHARE * len(documents))
    return next((f"{word} ({kind})" for kind in usual), word)


def _keywords(mail: Mail) -> Iterator[str]:
    return filter(_is_a_topic, mail.namer.keywords.topics(mail.rows, mail.words))


def _main_sender(mail: Mail) -> Iterator[str]:
    return (name for sender, name in mail.writers.items() if mail.is_mostly_from({sender}))


def _firm(mail: Mail) -> Iterator[str]:
    """Where most of the writers work, unless much other mail is from there, or it has only one writer."""
    [(home, sent)] = Counter(domain(message.sender) for message in mail.messages).most_common(1)
    writers = {message.sender for message in mail.messages if domain(message.sender) == home}
    if (
        len(writers) > 1
        and sent > parameters.NAME_SHARE * len(mail.rows)
        and 2 * sent > mail.namer.domains[home]
    ):
        yield from filter(_is_a_topic, [mail.namer.organisations.of_domain(home)])


def _correspondents(mail: Mail) -> Iterator[str]:
    """Two who write to each other, or someone who sent or got most of the mail and is not its only writer."""
    parties = [{message.sender, *message.recipients} for message in mail.messages]
    both = " & ".join(mail.writers.values())
    in_touch = len(set(mail.writers.values())) == 2 and any(mail.writers.keys() <= one for one in parties)
    if in_touch and mail.is_mostly_from(mail.writers) and len(both) <= MAX_LENGTH:
        yield both
    for address, name in mail.writers.items():
        if sum(address in one for one in parties) > parameters.NAME_SHARE * len(parties):
            yield f"{name} & others"


def _is_a_topic(name: str) -> bool:
    """A bare first name or an everyday word is no name, and nor is a remark such as "Resending this"."""
    folded = name.casefold().split()
    language = main_language(folded)
    words = [word for word in folded if not is_stop(word, language)]
    if len(words) != 1:
        return bool(words)
    telling = not is_everyday(words[0]) and words[0] not in everyday_given_names()
    return words == folded[-1:] and (telling or len(folded) > 2)


_FALLBACKS = (_subject_phrase, _main_sender, _keywords, _organisation)  # for in-house mail, or several firms'
# For each section, where its folders' names come from. The first name that is free wins.
NAME_SOURCES: dict[Section, Sequence[Callable[[Mail], Iterator[str]]]] = {
    Section.LISTS: (_list,),
    Section.OFFERS: (_outside_organisation, *_FALLBACKS),
    Section.NEWSLETTERS: (_outside_organisation, *_FALLBACKS),
    Section.TRANSACTIONS: (_template, _outside_organisation, *_FALLBACKS),
    Section.NOTIFICATIONS: (_list, _template, _outside_organisation, *_FALLBACKS),
    Section.CONVERSATIONS: (_subject_phrase, _main_sender, _keywords, _firm, _correspondents),
}
