"""Names from a folder's words, ranked by the paper's equation 3."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gspfolder import parameters
from gspfolder.arrays import Ints, lookup
from gspfolder.features.corpus import Corpus
from gspfolder.features.documents import item
from gspfolder.features.vectorizer import Block, feature
from gspfolder.naming.render import capital
from gspfolder.text.lexicon import everyday_given_names, is_ordinary, stem, zipf
from gspfolder.text.tokens import is_spelled


class Word(NamedTuple):
    text: str  # as it is usually written
    score: float  # by equation 3
    share: float  # of the folder's mail that has it
    precision: float  # of the mail that has it, the share in the folder
    in_subjects: float  # the share of the folder's subjects that have it


class Keywords:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._totals = np.asarray(corpus.vectors.sum(axis=0)).ravel()
        self._holders = np.bincount(corpus.vectors.indices, minlength=len(self._totals))

    def ranked(self, rows: Ints) -> dict[str, Word]:
        """The words of these rows by their stems, best first."""
        corpus = self._corpus
        pairs = map(corpus.preprocessor.stems.pairs, self._texts(rows))
        usual = Counter(pair for some in pairs for pair in dict.fromkeys(some))
        spelling = {key: word for (word, key), _ in reversed(usual.most_common())}
        items = np.array(list(map(item, spelling)), np.uint32)
        vectors = corpus.vectors[rows]
        scores = np.asarray(vectors.sum(axis=0)).ravel() / np.log1p(np.maximum(self._totals, 1e-6))
        holders = np.bincount(vectors.indices, minlength=len(scores))
        in_subjects = Counter(key for row in rows.tolist() for key in corpus.documents[row].sentence)
        columns, words = lookup(corpus.vectorizer.features, feature(Block.WORD, items)).tolist(), {}
        for key, at in zip(spelling, columns, strict=True):
            if at >= 0 and holders[at]:
                shares = holders[at] / len(rows), holders[at] / self._holders[at]
                words[key] = Word(spelling[key], scores[at], *shares, in_subjects[item(key)] / len(rows))
        return dict(sorted(words.items(), key=lambda entry: (-entry[1].score, entry[0])))

    def topics(self, rows: Ints, words: dict[str, Word]) -> Iterator[str]:
        """Short phrases around the best words that most of these rows have, and that are mostly theirs."""
        best = [w for w in words.values() if w.share > parameters.NAME_SHARE and self._is_topic(w)]
        best.sort(key=lambda word: -word.score * (parameters.TEXT_ONLY_WEIGHT + word.in_subjects))
        telling = [w.text for w in best if w.in_subjects >= parameters.PARTNER_IN_SUBJECTS]
        for head in best[:3]:
            name = self.phrase(head.text, rows, words)
            partners = [w for w in telling if not is_everyday(w) and w.casefold()[:4] != name.casefold()[:4]]
            yield capital(f"{name} & {partners[0]}" if partners and " " not in name else name)

    def phrase(self, head: str, rows: Ints, words: dict[str, Word]) -> str:
        """A lone word with the neighbour that it usually has, if most of the mail has that word too."""
        subjects = [document.subject.text for document in self._corpus.at(rows[: parameters.KEYWORD_SAMPLE])]
        texts = self._texts(rows)
        word, other = re.escape(head), r"([^\W\d_]{2,})"
        for sources, least in ((subjects, parameters.PARTNER_IN_SUBJECTS), (texts, 0.5)):
            pairs: Counter[tuple[str, str]] = Counter()
            for text in sources:
                before = re.findall(rf"\b({other} {word})\b", text, re.I)
                pairs.update(dict.fromkeys(before + re.findall(rf"\b({word} {other})\b", text, re.I), 1))
            totals = Counter(text.casefold() for text, _ in pairs.elements())
            for (text, neighbour), _ in pairs.most_common():
                proper = all(part[0].isupper() for part in text.split())
                known = words.get(stem(neighbour.casefold()))
                often = totals[text.casefold()]
                usual = often >= least * len(sources) and known and known.share > 0.5
                if usual and (proper or sources is subjects):
                    return text
        return head

    def _texts(self, rows: Ints) -> Sequence[str]:
        documents = (self._corpus.documents[row] for row in rows[: parameters.KEYWORD_SAMPLE].tolist())
        return [f"{r.subject.text}\n{r.body.text[:1500]}\n{r.body.quoted[:1000]}" for r in documents]

    def _is_topic(self, word: Word) -> bool:
        """A word that subjects hardly use is a topic only if it is a name that is rare everywhere else."""
        proper = not (word.text.islower() or is_ordinary(word.text.casefold()) or is_everyday(word.text))
        rare = proper and word.precision >= parameters.PROPER_NAME_PRECISION and word.in_subjects > 0
        weighty = word.precision * word.in_subjects >= parameters.TOPIC_WEIGHT
        in_subjects = weighty and word.in_subjects >= parameters.TOPIC_IN_SUBJECTS
        return (rare or in_subjects) and self._is_readable(word.text)

    def _is_readable(self, word: str) -> bool:
        """False for codes, and for the names that greetings and signatures are full of."""
        folded = word.casefold()
        given = folded in everyday_given_names() and not is_ordinary(folded)
        person = given or self._corpus.preprocessor.is_name(word)
        known = bool(zipf(folded)) or not word.islower()
        return is_spelled(word) and known and not person and len(word) > (2 if word.isascii() else 1)


def is_everyday(word: str) -> bool:
    """Whether it is a common word, counted together with its stem: "bumping" with "bump"."""
    forms = {word.casefold(), stem(word.casefold())}
    frequency = sum(10 ** zipf(form) for form in forms if is_ordinary(form))
    return frequency >= 10**parameters.EVERYDAY_ZIPF
