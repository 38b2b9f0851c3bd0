"""Words as the full-text index holds them. A term is letters and digits only, and so is never Lucene syntax."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

MAX_LENGTH = 40
# Scripts that are written without spaces go a character at a time.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ACCENT = re.compile("[\u0300-\u036f]")


def plain_words(text: str) -> list[str]:
    folded = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return [word[:MAX_LENGTH] for word in _WORD.findall(unicodedata.normalize("NFC", folded))]


def terms(text: str) -> list[str]:
    # A stemmer is cheap to make, and must not be shared between threads.
    stems: list[str] = Stemmer.Stemmer("english", 0).stemWords(plain_words(text))
    return stems


def indexed(text: str) -> str:
    """With a space around every term, so that Cypher's CONTAINS finds whole ones."""
    return f" {' '.join(terms(text))} "


@lru_cache(maxsize=10_000)
def information(word: str) -> float:
    """From 0 for "the" to 1 for a word that English hardly has."""
    from wordfreq import zipf_frequency

    return min(max((6.6 - zipf_frequency(word, "en")) / 4, 0), 1)
