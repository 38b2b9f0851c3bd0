"""A variant is an entity as documents name it. Documents that name one in the very same way share it."""

import re
from functools import cached_property

from pydantic import BaseModel, ConfigDict

from kgbuilder.dates import iso_date
from kgbuilder.identity.traits import traits_of
from kgbuilder.names import PersonName, is_pronoun, name_key, tidy, without_legal_form, words
from kgbuilder.records import Entity, Record, digest
from kgbuilder.schema import THEME, VALUE_TYPES

# Each contract has its own "Agreement" and its own "Territory".
LOCAL_TYPES = frozenset({"Agreement", "DefinedTerm", "Amount", "Number"})
_ROLES = re.compile(
    r"(company|corporation|firm|group|bank|board|committee|government|university|party|parties|customer|client|buyer|"
    r"seller|supplier|vendor|purchaser|distributor|contractor|consultant|agent|tenant|landlord|borrower|lender|"
    r"employer|employee|(licens|less|franchis|assign|grant)(ee|or))"
)


class Variant(BaseModel):
    model_config = ConfigDict(frozen=True)

    type: str
    name: str
    aliases: tuple[str, ...] = ()
    # What tells namesakes apart, such as a year of birth. Variants that differ in a trait are never one entity.
    traits: dict[str, str] = {}
    # Set when no spelling means anything outside this document.
    document: str | None = None

    @cached_property
    def id(self) -> str:
        return digest(self.model_dump())

    @cached_property
    def names(self) -> dict[str, str]:
        """The spellings that may be compared with other variants', by their normal form."""
        spellings = (self.name, *self.aliases)
        return {normal_form(s, self.type): s for s in reversed(spellings) if self.document or travels(s, self.type)}

    @cached_property
    def form(self) -> str:
        return normal_form(self.name, self.type)

    @property
    def keys(self) -> list[str]:
        return sorted({digest(self.document, form) for form in self.names})


def variants_of(record: Record) -> dict[str, Variant]:
    """The variant of each of a record's entities."""
    traits = traits_of(record)
    variants = {entity.id: _variant(entity, record, traits[entity.id]) for entity in record.entities}
    # A text that relates two namesakes, a father and his son, says that they are two.
    for relation in record.relations:
        if variants[relation.source].names.keys() & variants[relation.target].names.keys():
            for end in (relation.source, relation.target):
                traits[end][f"place in {record.id}"] = end
    return {entity.id: _variant(entity, record, traits[entity.id]) for entity in record.entities}


def _variant(entity: Entity, record: Record, traits: dict[str, str]) -> Variant:
    spellings = set() if entity.type == THEME else {record.quote(span) for span in entity.mentions}
    local = {name_key(alias) for alias in entity.local_aliases}
    aliases = sorted(s for s in spellings - {entity.name} if name_key(s) not in local and not is_pronoun(s))
    is_local = not any(travels(spelling, entity.type) for spelling in (entity.name, *aliases))
    document = record.id if is_local else None
    return Variant(type=entity.type, name=entity.name, aliases=tuple(aliases), traits=traits, document=document)


def travels(spelling: str, kind: str) -> bool:
    """Whether a spelling can name the same thing in another document: "John" and "the Company" cannot."""
    if kind == "Date":
        return iso_date(spelling) is not None
    if kind == "Person":
        parts = PersonName.parse(spelling).words
        # Scripts without letter case often write a whole name as one word.
        return len(parts) > 1 or spelling.upper() == spelling.lower()
    return kind not in LOCAL_TYPES and not _ROLES.fullmatch(name_key(spelling))


def normal_form(spelling: str, kind: str) -> str:
    if kind == "Date":
        return iso_date(spelling) or tidy(spelling)
    if kind in VALUE_TYPES:
        return tidy(spelling)
    if kind == "Person":
        return "".join(PersonName.parse(spelling).words) or tidy(spelling)
    return "".join(without_legal_form(words(spelling)) if kind == "Organization" else words(spelling)) or tidy(spelling)
