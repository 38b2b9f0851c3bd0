"""A variant is an entity as documents name it. Documents that name one in the very same way share it."""

from collections.abc import Mapping
from functools import cached_property, lru_cache

from pydantic import BaseModel, ConfigDict

from kgbuilder.identity.decisions import Pin
from kgbuilder.identity.likeness import rarity
from kgbuilder.identity.spellings import ORGANIZATION, Spelling, spelling
from kgbuilder.identity.traits import Traits, name_traits, stated_traits
from kgbuilder.names import is_pronoun, name_key
from kgbuilder.records import Entity, Record, digest
from kgbuilder.schema import THEME


class Variant(BaseModel):
    model_config = ConfigDict(frozen=True)

    type: str
    name: str
    aliases: tuple[str, ...] = ()
    # Those that its documents state, such as a year of birth.
    traits: Traits = {}
    # Set when no spelling means anything outside this document.
    document: str | None = None
    # What people have decided: its entity, and its side of each split.
    pin: str | None = None
    sides: Traits = {}
    # From the user's list of known entities, rather than from a document.
    known: bool = False

    @cached_property
    def id(self) -> str:
        return digest(self.model_dump(exclude_defaults=True))

    @cached_property
    def spellings(self) -> list[Spelling]:
        """Those that mean something in other documents. The first is its main name."""
        found = (spelling(text, self.type) for text in (self.name, *self.aliases))
        return sorted((name for name in found if name.travels), key=lambda name: name.is_acronym)

    @cached_property
    def name_keys(self) -> set[str]:
        return {name_key(text) for text in (self.name, *self.aliases)}

    @cached_property
    def marks(self) -> Traits:
        """Its traits, with those that its names give."""
        if not self.spellings:
            return self.traits
        main, *others = self.spellings
        # Many countries have a Labour Party, each with its own abbreviation.
        is_generic = main.family == ORGANIZATION and not rarity(main.words)
        foreign = [o.form for o in others if is_generic and o.is_acronym and o.form not in main.initials]
        return name_traits(main) | self.traits | ({"abbreviation": foreign[0]} if foreign else {})


@lru_cache(maxsize=5_000)
def stored_variant(profile: str) -> Variant:
    return Variant.model_validate_json(profile)


def variants_of(record: Record, pins: Mapping[str, Pin]) -> dict[str, Variant]:
    """The variant of each of a record's entities."""
    traits = stated_traits(record)
    names = {entity.id: spelling(entity.name, entity.type) for entity in record.entities}
    # A text that relates two namesakes, a father and his son, says that they are two.
    for relation in record.relations:
        if names[relation.source].form == names[relation.target].form:
            for end in (relation.source, relation.target):
                traits[end][f"place in {record.id}"] = end
    return {e.id: _variant(e, record, traits[e.id], pins.get(e.id)) for e in record.entities}


def known_variant(entity_id: str, kind: str, name: str, aliases: list[str]) -> Variant:
    sides = {"known": entity_id, membership(entity_id): "in"}
    return Variant(
        type=kind, name=name, aliases=tuple(sorted({*aliases} - {name})), pin=entity_id, sides=sides, known=True
    )


def membership(entity_id: str) -> str:
    """The side that keeps a part out of a known entity, which no document of its own need stand for."""
    return f"known {entity_id}"


def _variant(entity: Entity, record: Record, traits: Traits, pin: Pin | None) -> Variant:
    spellings = set() if entity.type == THEME else {record.quote(span) for span in entity.mentions}
    local = {name_key(alias) for alias in entity.local_aliases}
    aliases = sorted(s for s in spellings - {entity.name} if name_key(s) not in local and not is_pronoun(s))
    is_local = not any(spelling(text, entity.type).travels for text in (entity.name, *aliases))
    return Variant(
        type=entity.type,
        name=entity.name,
        aliases=tuple(aliases),
        traits=traits,
        document=record.id if is_local else None,
        pin=pin.entity if pin else None,
        sides=pin.sides if pin else {},
    )
