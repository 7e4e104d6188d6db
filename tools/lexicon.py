"""Makes the word lists in gspfolder/text/data, so that filing a message loads none of their sources.

    python -m tools.lexicon

A word's language decides its stem, and stored folders hold hashes of stems: a change of language for common
words makes those folders match their mail less well.
"""

import gzip
from pathlib import Path

import wordfreq

from gspfolder.text.lexicon import LANGUAGES, WordInfo
from tools import vocabulary
from tools.places import place_names, places

DATA = Path(__file__).parents[1] / "gspfolder" / "text" / "data"
CREDIT = "# Made by gspfolder's tools/lexicon.py from {}. README.md, beside this file, has the full credits."
WORDFREQ = "wordfreq by Robyn Speer (CC BY-SA 4.0)"
FAKER = "Faker (MIT)"
ENTRIES_PER_LINE = 32
COMMON = 4.3  # on the Zipf scale
VERY_COMMON = 5.6


def entry(word: str) -> WordInfo:
    common = len(word) > 1 and any(vocabulary.frequencies(each).get(word, 0) >= COMMON for each in LANGUAGES)
    return WordInfo(vocabulary.language_of(word), vocabulary.zipf(word), vocabulary.is_ordinary(word), common)


def known_words() -> set[str]:
    words = {word for language in LANGUAGES for word in vocabulary.frequencies(language)}
    words.update(wordfreq.iter_wordlist("en", "large"), vocabulary.given_names(), vocabulary.family_names())
    return {word for word in words if " " not in word}


def lexicon() -> list[str]:
    """The lines that gspfolder.text.lexicon.look_up searches. A word left out gets the default entry."""
    entries = sorted(
        f"\t{word} {found.language},{round(found.zipf * 100)},{'o' * found.ordinary}{'c' * found.common}"
        for word in known_words()
        if (found := entry(word)) != WordInfo()
    )
    return ["".join(entries[at : at + ENTRIES_PER_LINE]) for at in range(0, len(entries), ENTRIES_PER_LINE)]


def word_lists() -> dict[str, tuple[str, frozenset[str]]]:
    """The sources and the words of each list."""
    english = vocabulary.frequencies("en")
    return {
        "given_names": (FAKER, vocabulary.given_names()),
        "everyday_given_names": (FAKER, vocabulary.everyday_given_names()),
        "family_names": (FAKER, vocabulary.family_names()),
        "places": (f"GeoNames (https://www.geonames.org, CC BY 4.0) and {FAKER}", frozenset(places())),
        "commonest_english": (WORDFREQ, frozenset(word for word in english if english[word] >= VERY_COMMON)),
        **{
            f"stop_words_{language}": (f"spaCy (MIT) and {WORDFREQ}", vocabulary.stop_words(language))
            for language in LANGUAGES
        },
    }


def write(name: str, sources: str, lines: list[str]) -> None:
    text = "\n".join([CREDIT.format(sources), *lines])
    (DATA / f"{name}.txt.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    write("lexicon", f"{WORDFREQ} and {FAKER}", lexicon())
    write("place_names", "GeoNames (https://www.geonames.org, CC BY 4.0)", place_names())
    for name, (sources, words) in word_lists().items():
        write(name, sources, sorted(words))
