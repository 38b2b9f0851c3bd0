"""The evidence that two variants are one thing. No model is asked."""

from dataclasses import dataclass, replace
from enum import IntEnum

from kgbuilder.identity.context import Context
from kgbuilder.identity.likeness import SAME_NAME, Likeness, likeness, rarity
from kgbuilder.identity.spellings import family_of
from kgbuilder.identity.traits import clash
from kgbuilder.identity.variants import Variant
from kgbuilder.names import name_key
from kgbuilder.schema import THING, VALUE_TYPES

CERTAIN = 20.0
ALIAS = 6.0
NEIGHBOUR, WORD, MAX_CONTEXT = 2.0, 0.75, 4.0
Evidence = tuple[tuple[str, float], ...]


class Rank(IntEnum):
    """Who says so. Earlier ranks are followed first."""

    DECIDED = 0
    KNOWN = 1
    SCORED = 2


@dataclass(frozen=True)
class Match:
    first: str
    second: str
    # What their names and types say, without the text around them.
    fit: float
    evidence: Evidence
    # The ends that may fit other entities as well, and must not choose among them by chance.
    vague: frozenset[str] = frozenset()
    rank: Rank = Rank.SCORED
    heeds_context: bool = False

    @property
    def score(self) -> float:
        odds: float = 2 ** sum(weight for _, weight in self.evidence)
        return round(odds / (1 + odds), 4)

    @property
    def reason(self) -> str:
        if self.rank is not Rank.SCORED:
            return self.evidence[0][0]
        return "; ".join(f"{text} ({weight:+.1f})" for text, weight in self.evidence)


def match(one: Variant, other: Variant) -> Match | None:
    first, second = sorted((one, other), key=lambda variant: variant.id)
    ids = first.id, second.id
    if first.pin and first.pin == second.pin:
        return Match(*ids, CERTAIN, (("a person decided so", CERTAIN),), rank=Rank.DECIDED)
    # The sides of a split stay linked, as rivals: else parting two names would join one of them to a third.
    if clash(first.sides, second.sides) and (first.known or second.known):
        return None
    types = _types(first.type, second.type)
    is_listed = _is_listed(first, second) or _is_listed(second, first)
    if is_listed and (family_of(first.type) == family_of(second.type) or THING in {first.type, second.type}):
        unlisted = frozenset(variant.id for variant in (first, second) if not variant.known)
        return Match(*ids, CERTAIN, (("the list of known entities has this name", CERTAIN),), unlisted, Rank.KNOWN)
    if types is None or not (first.spellings and second.spellings) or clash(first.marks, second.marks):
        return None
    if not (names := _names(first, second)):
        return None
    evidence = ((names.reason, names.weight), *types)
    vague = frozenset(a.id for a, b in ((first, second), (second, first)) if _is_vague(a, b, names))
    heeds_context = family_of(first.type) == family_of(second.type) or THING in {first.type, second.type}
    return Match(*ids, sum(weight for _, weight in evidence), evidence, vague, heeds_context=heeds_context)


def in_context(found: Match, one: Context, other: Context) -> Match:
    if not found.heeds_context:
        return found
    if one.documents & other.documents:
        # Its own document had the best view, and left a short name apart from the longer one.
        apart = (("a document names both as two things", -3.0),) if found.vague else ()
        return replace(found, evidence=found.evidence + apart)
    neighbours, words = len(one.neighbours & other.neighbours), len(one.words & other.words)
    company = min(NEIGHBOUR * neighbours, MAX_CONTEXT)
    # Counts only: a name from a third entity would outlive the deletion of its document.
    shared = (
        (f"shared neighbours: {neighbours}", company),
        (f"shared uncommon words nearby: {words}", min(WORD * words, MAX_CONTEXT - company)),
    )
    return replace(found, evidence=found.evidence + tuple(item for item in shared if item[1]))


def _is_listed(variant: Variant, known: Variant) -> bool:
    """By its own name: the "John" of a John Doe is not the list's."""
    own = variant.spellings[0].text if variant.spellings else variant.name
    return known.known and not variant.known and name_key(own) in known.name_keys


def _names(first: Variant, second: Variant) -> Likeness | None:
    """Main names are compared in every way. An alias counts only as the other's main name: many share an "ABC"."""
    found = [likeness(first.spellings[0], second.spellings[0])]
    for variant, other in ((first, second), (second, first)):
        main = variant.spellings[0]
        if any(main.form == alias.form for alias in other.spellings[1:]):
            is_everyday = len(main.words) == 1 and not (main.is_acronym or main.region or rarity(main.words))
            found.append(Likeness(2 if is_everyday else ALIAS, "a document gives one as the other's alias", main))
    return max(filter(None, found), key=lambda option: option.weight, default=None)


def _types(one: str, other: str) -> Evidence | None:
    if one == other:
        return ()
    if VALUE_TYPES & {one, other}:
        return None
    if family_of(one) == family_of(other):
        return (("related types", -1.0),)
    # With the same name, this is just enough for review.
    return (("different types", (2.5 if THING in {one, other} else 1) - SAME_NAME),)


def _is_vague(variant: Variant, other: Variant, names: Likeness) -> bool:
    says_less = names.shorter == variant.spellings[0] if names.shorter else variant.marks.keys() < other.marks.keys()
    return says_less or bool(other.pin and not variant.pin)
