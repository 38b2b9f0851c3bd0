"""A spelling, taken apart for comparing."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property, lru_cache

from kgbuilder.dates import iso_date
from kgbuilder.identity.places import regions
from kgbuilder.names import PersonName, acronyms, is_acronym, name_key, run_together, tidy, without_legal_form, words
from kgbuilder.schema import AGREEMENT, DEFINED_TERM, KINDS_OF_THING, THING, VALUE_TYPES

PERSON, ORGANIZATION, PLACE = "Person", "Organization", "Location"
# Extractors disagree about the type within a family.
_FAMILIES = {
    **dict.fromkeys(["Character"], PERSON),
    **dict.fromkeys(["Organisation", "Company", "Institution"], ORGANIZATION),
    **dict.fromkeys(["Place", "Country", "State", "Region", "City"], PLACE),
    **dict.fromkeys(KINDS_OF_THING, THING),
}
# Each contract has its own "Agreement" and its own "Territory".
_LOCAL_TYPES = frozenset({AGREEMENT, DEFINED_TERM, "Amount", "Number"})
_ROLES = re.compile(
    r"(sub|service|third|other|parent|(receiv|disclos|indemnify|contract)ing|indemnified)?"
    r"(company|corporation|firm|group|bank|board|committee|government|university|institute|party|parties|customer|"
    r"client|buyer|seller|supplier|vendor|purchaser|distributor|contractor|consultant|agent|tenant|landlord|borrower|"
    r"lender|employer|employee|provider|recipient|owner|user|reseller|manufacturer|developer|investor|sponsor|partner|"
    r"member|affiliate|subsidiary|executive|guarantor|trustee|(licens|less|franchis|assign|grant)(ee|or))s?"
)
# With one word after it, such a title is a given name, or as good as one.
_NAMING_TITLES = frozenset("don earl duke king queen prince princess".split())
# Words that only say what kind of thing it is, and that people leave out.
_KIND = {
    ORGANIZATION: re.compile(r"(.+) (?:university|party|group|holdings?|com)"),
    PLACE: re.compile(r"(?:city|town|village) of (.+)|(.+) (?:city|town|village)"),
}
_SMALL = frozenset({"of", "the", "and", "for"})


def family_of(kind: str) -> str:
    return _FAMILIES.get(kind, kind)


@dataclass(frozen=True)
class Spelling:
    text: str
    family: str
    # Without accents, titles, a legal form, or the country after a town.
    words: tuple[str, ...]
    # The standard name of the country or state that it names.
    region: str | None = None

    @cached_property
    def form(self) -> str:
        return run_together(self.words)

    @cached_property
    def bag(self) -> tuple[str, ...]:
        return tuple(sorted(word for word in self.words if word not in _SMALL))

    @cached_property
    def is_acronym(self) -> bool:
        return self.family != PERSON and not self.region and is_acronym(self.text)

    @cached_property
    def initials(self) -> set[str]:
        return set() if self.family == PERSON or self.region else acronyms(self.text)

    @cached_property
    def without_kind(self) -> str | None:
        found = self.family in _KIND and _KIND[self.family].fullmatch(" ".join(self.words))
        return "".join(found.groups("")).replace(" ", "") if found else None

    @cached_property
    def short_forms(self) -> set[str]:
        """The forms of the shorter spellings that could stand for it."""
        if len(self.words) < 2 or self.region or self.family in VALUE_TYPES:
            return set()
        first, *middle, last = self.words
        if self.family == PERSON:
            return {a + b + last for a in (first, first[0]) for b in ("", "".join(word[0] for word in middle))}
        starts = {first, "".join(self.words[:2])} if self.family == ORGANIZATION else set()
        return {*self.initials, *starts, self.without_kind or self.form} - {self.form}

    @cached_property
    def travels(self) -> bool:
        """Whether it can name the same thing in another document: "John" and "the Company" cannot."""
        if self.family == "Date":
            return iso_date(self.text) is not None
        if self.family == PERSON:
            if self.text.islower() and self.text.startswith(("the ", "a ", "an ", "his ", "her ")):
                return False
            # Scripts without letter case often write a whole name as one word.
            return len(self.words) > 1 or self.text.upper() == self.text.lower()
        return self.family not in _LOCAL_TYPES and not _ROLES.fullmatch(name_key(self.text))


@lru_cache(maxsize=50_000)
def spelling(text: str, kind: str) -> Spelling:
    family = family_of(kind)
    if family in VALUE_TYPES:
        return Spelling(text, family, ((family == "Date" and iso_date(text)) or tidy(text),))
    name = town_of(text)[0] if family == PLACE else text
    standard = {region.name for region in regions(name)} if family == PLACE else set()
    region = standard.pop() if len(standard) == 1 else None
    parts = list(PersonName.parse(name).words) if family == PERSON else words(region or name)
    if family == PERSON and len(parts) == 1:
        parts = sorted(PersonName.parse(name).titles & _NAMING_TITLES) + parts
    kept = without_legal_form(parts) if family == ORGANIZATION else parts
    return Spelling(text, family, tuple(map(_unaccented, kept)) or (tidy(text),), region)


def town_of(name: str) -> tuple[str, str]:
    """A place's own name, and the state or country that follows it after a comma."""
    own, *rest = name.split(",")
    within = next((part.strip() for part in rest if regions(part.strip())), "")
    return (own, within) if within and not regions(name) else (name, "")


def _unaccented(word: str) -> str:
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))) or word
