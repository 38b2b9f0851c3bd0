"""Whether two variants are the same thing, and why. No model is asked."""

import re
from dataclasses import dataclass
from itertools import product

from rapidfuzz import fuzz
from rapidfuzz.distance import DamerauLevenshtein

from kgbuilder.identity.variants import Variant
from kgbuilder.names import PersonName, legal_forms_differ, without_legal_form, words
from kgbuilder.schema import VALUE_TYPES

MIN_RATIO = 93
_NUMBERED = re.compile(r".*\d.*|[ivxl]+")


@dataclass(frozen=True)
class Link:
    first: str
    second: str
    score: float
    reason: str


def match(first: Variant, second: Variant) -> Link | None:
    first, second = sorted((first, second), key=lambda variant: variant.id)
    if first.type != second.type or first.document != second.document or conflict(first, second):
        return None
    # An alias that two different names share, such as "ABC", says little.
    if shared := first.names.keys() & second.names.keys() & {first.form, second.form}:
        return Link(first.id, second.id, 1.0, f"both are called {first.names[max(sorted(shared), key=len)]!r}")
    if first.type not in VALUE_TYPES:
        for one, other in product(first.names.values(), second.names.values()):
            if ratio := _misspelt(one, other):
                return Link(first.id, second.id, ratio / 100, f"{one!r} and {other!r} differ by one letter")
    return None


def conflict(first: Variant, second: Variant) -> bool:
    """Whether the two must stay apart, whatever chain of links joins them."""
    if any(second.traits.get(trait, value) != value for trait, value in first.traits.items()):
        return True
    if first.type == second.type == "Person":
        return PersonName.parse(first.name).conflicts_with(PersonName.parse(second.name))
    return first.type == second.type == "Organization" and legal_forms_differ(first.name, second.name)


def _misspelt(one: str, other: str) -> float:
    """The similarity of two long names that differ by a slip inside one long word; otherwise 0."""
    left, right = without_legal_form(words(one)), without_legal_form(words(other))
    ratio = fuzz.ratio(" ".join(left), " ".join(right))
    if ratio < MIN_RATIO or len(left) != len(right):
        return 0
    differing = [(a, b) for a, b in zip(left, right, strict=True) if a != b]
    if len(differing) != 1:
        return 0
    a, b = differing[0]
    # A word's ends carry meaning (Daniel and Daniela), and so does any number.
    is_slip = min(len(a), len(b)) >= 6 and (a[0], a[-1]) == (b[0], b[-1]) and DamerauLevenshtein.distance(a, b) == 1
    return ratio if is_slip and not (_NUMBERED.fullmatch(a) or _NUMBERED.fullmatch(b)) else 0
