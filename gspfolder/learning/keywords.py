"""Names from a folder's words, ranked by the paper's equation 3."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from gspfolder.learning.arrays import Floats, Ints, lookup
from gspfolder.learning.corpus import Corpus
from gspfolder.learning.features import Block, feature
from gspfolder.learning.reading import item
from gspfolder.text.gazetteer import everyday_given_names, is_ordinary
from gspfolder.text.languages import zipf

MAX_READ = 60
MIN_LIFT = 3  # how much more often the folder's mail has a word than other mail


class Keywords:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._totals = np.asarray(corpus.vectors.sum(axis=0)).ravel()
        self._holders = np.bincount(corpus.vectors.indices, minlength=len(self._totals))

    def _read(self, rows: Ints) -> list[list[tuple[str, str]]]:
        """Subjects and texts as words with their stems."""
        readings = [self._corpus.readings[row] for row in rows[:MAX_READ].tolist()]
        texts = (f"{r.subject.text}\n{r.message.text}\n{r.message.quoted}" for r in readings)
        return [self._corpus.reader.stems.pairs(text) for text in texts]

    def _columns(self, stems: list[str]) -> Ints:
        items = np.array(list(map(item, stems)), np.uint32)
        return lookup(self._corpus.space.features, feature(Block.WORD, items))

    def _equation_3(self, rows: Ints) -> Floats:
        inside = np.asarray(self._corpus.vectors[rows].sum(axis=0)).ravel()
        return np.asarray(inside / np.log1p(np.maximum(self._totals, 1e-6)))

    def ranked(self, rows: Ints) -> list[str]:
        """The words as the paper ranks them."""
        spelling = _spellings(self._read(rows))
        stems, scores = list(spelling), self._equation_3(rows)
        known = [(-scores[at], stem) for stem, at in zip(stems, self._columns(stems), strict=True) if at >= 0]
        return [spelling[stem] for _, stem in sorted(known)]

    def phrases(self, rows: Ints) -> Iterator[str]:
        """Short phrases of the best words that most of these rows have and other mail seldom has."""
        texts = self._read(rows)
        spelling = _spellings(texts)
        holders = np.bincount(self._corpus.vectors[rows].indices, minlength=len(self._totals))
        others = (self._holders - holders) / max(len(self._corpus.readings) - len(rows), 1)
        true = (2 * holders > len(rows)) & (holders / len(rows) >= MIN_LIFT * others)
        in_subjects = Counter(key for row in rows.tolist() for key in self._corpus.readings[row].sentence)
        equation_3 = self._equation_3(rows)
        scores = {
            stem: equation_3[at] * (1 + 4 * in_subjects[item(stem)] / len(rows))
            for stem, at in zip(spelling, self._columns(list(spelling)), strict=True)
            if at >= 0 and true[at] and _readable(spelling[stem])
        }
        pairs = Counter(pair for text in texts for pair in dict.fromkeys(pairwise(stem for _, stem in text)))
        best = sorted(scores, key=lambda stem: (-scores[stem], stem))
        for head in best[:4]:
            phrase = [head]
            for _ in range(2):
                options = [(pairs[s, phrase[0]], [s, *phrase]) for s in best if s not in phrase]
                options += [(pairs[phrase[-1], s], [*phrase, s]) for s in best if s not in phrase]
                times, longer = max(options, default=(0, phrase))
                phrase = longer if times >= 0.35 * len(texts) else phrase
            name = " ".join(spelling[stem] for stem in phrase)
            if len(phrase) == 1 and len(best) > 1:
                name += " & " + spelling[next(stem for stem in best if stem != head)]
            yield name[0].upper() + name[1:]


def _spellings(texts: list[list[tuple[str, str]]]) -> dict[str, str]:
    """The most usual way to write each stem."""
    usual = Counter(pair for text in texts for pair in text).most_common()
    return {stem: word for (word, stem), _ in reversed(usual)}


def _readable(word: str) -> bool:
    """False for codes, and for the given names that greetings and signatures are full of."""
    folded = word.casefold()
    greeting = folded in everyday_given_names() and not is_ordinary(folded)
    return (
        word.isalpha()
        and not greeting
        and (len(word) > 2 or not word.isascii())
        and bool(zipf(folded) or not word.islower())
    )
