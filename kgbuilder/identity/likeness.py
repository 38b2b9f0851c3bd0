"""How much two spellings, by themselves, speak for one thing. Weights are in bits: each doubles the odds."""

from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz.distance import DamerauLevenshtein

from kgbuilder.identity.places import regions
from kgbuilder.identity.spellings import ORGANIZATION, PERSON, PLACE, Spelling
from kgbuilder.names import PersonName, is_numbered
from kgbuilder.schema import VALUE_TYPES

SAME_NAME = 8.0


@dataclass(frozen=True)
class Likeness:
    weight: float
    reason: str
    # The spelling that says less than the other, and so may fit further ones.
    shorter: Spelling | None = None


@lru_cache(maxsize=50_000)
def frequency(word: str) -> float:
    """On the Zipf scale of English: 6 is once in a thousand words. Anything rarer than 3 gives 0."""
    from wordfreq import zipf_frequency

    return float(zipf_frequency(word, "en", wordlist="small"))


def rarity(words: tuple[str, ...]) -> float:
    """From 0 for everyday words to 2 where one is very rare."""
    return max((min(max(4.5 - frequency(word), 0), 2) for word in words if len(word) > 1), default=0)


def likeness(one: Spelling, other: Spelling) -> Likeness | None:
    if one.form == other.form:
        return Likeness(SAME_NAME, f"both name {one.region}" if one.region else "the same name")
    if one.family != other.family or one.family in VALUE_TYPES or one.region or other.region:
        return None
    short, full = sorted((one, other), key=lambda spelling: (len(spelling.form), spelling.form))
    if short.is_acronym and short.form in full.initials:
        return Likeness(1.7 if len(short.form) > 2 else -0.5, "an acronym that fits", short)
    if _numbers(short) != _numbers(full):
        return None
    shortened = _initialled if one.family == PERSON else _cut_short
    return _reordered(short, full) or shortened(short, full) or _one_word_differs(short, full)


def _numbers(spelling: Spelling) -> list[str]:
    return [word for word in spelling.words if is_numbered(word)]


def _reordered(short: Spelling, full: Spelling) -> Likeness | None:
    if short.bag != full.bag or len(short.bag) < 2:
        return None
    if short.family == PERSON:  # Scott James is not James Scott, but a family name comes first in much of the world.
        weight = 0.5 + sum(rarity((word,)) for word in short.bag[:2])
    else:  # A state has many institutions, which may differ in nothing else.
        weight = 4 if short.family in {ORGANIZATION, PLACE} and not any(map(regions, short.bag)) else 2
    return Likeness(weight, "the same words in another order")


def _initialled(short: Spelling, full: Spelling) -> Likeness | None:
    fits = PersonName.parse(" ".join(short.words)).shortens(PersonName.parse(" ".join(full.words)))
    if not fits or short.words[-1] != full.words[-1] or short.words[0][0] != full.words[0][0] or len(short.words) < 2:
        return None
    if short.words[0] == full.words[0] and len(short.words[0]) > 1:
        return Likeness(1.5 + rarity(short.words), "the same name but for a middle name", short)
    return Likeness(0.5 + rarity(short.words), "initials that fit", short)


def _cut_short(short: Spelling, full: Spelling) -> Likeness | None:
    if short.form == full.without_kind:
        return Likeness(3.5, "the same name but for a word of kind", short)
    # As often as not, the longer name is a subsidiary's.
    if short.family == ORGANIZATION and full.words[: len(short.words)] == short.words:
        return Likeness(rarity(short.words) - 1.5, "one name starts with the other", short)
    return None


def _one_word_differs(short: Spelling, full: Spelling) -> Likeness | None:
    differing = [pair for pair in zip(short.words, full.words, strict=False) if pair[0] != pair[1]]
    if len(short.words) != len(full.words) or len(differing) != 1:
        return None
    (a, b), is_phrase = differing[0], len(short.words) > 1 and short.family != PERSON
    if b == f"{a}s" and len(a) > 3 and short.family != PERSON:
        return Likeness(4 if is_phrase else 2, "singular and plural")
    # A word's ends carry meaning (Daniel and Daniela), and two real words are no slip.
    is_slip = min(len(a), len(b)) >= 5 and (a[0], a[-1]) == (b[0], b[-1]) and DamerauLevenshtein.distance(a, b) == 1
    real_words = bool(frequency(a)) + bool(frequency(b))
    if not is_slip or real_words == 2:
        return None
    return Likeness(5, "a misspelt word") if real_words and is_phrase else Likeness(2, "one letter differs")
