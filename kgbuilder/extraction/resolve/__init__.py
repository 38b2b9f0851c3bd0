"""Joining the spellings and chunks of one document into one entity each."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from kgbuilder.dates import iso_date
from kgbuilder.extraction.resolve.groups import Group, absorb
from kgbuilder.extraction.resolve.introductions import introduced
from kgbuilder.extraction.resolve.short_names import fuller_names, fuller_people
from kgbuilder.names import is_pronoun, name_key, tidy, without_legal_form, words
from kgbuilder.phrases import Phrases
from kgbuilder.records import Entity, Record
from kgbuilder.schema import THEME, VALUE_TYPES


def resolve(
    found: list[Entity], text: str, *, apart: Iterable[tuple[str, str]] = (), is_legal: bool = False
) -> list[Entity]:
    """Entities with temporary ids, in order of first mention. `apart` pairs names that are known to be two things."""
    rivals = _both_ways((name_key(one), name_key(other)) for one, other in apart)
    groups = _same_name(found, text)
    for group in groups:
        group.keys, group.rivals = {name_key(group.name)}, {*rivals[name_key(group.name)]}
    entities = [group.entity() for group in _joined(groups, text)]
    _complete_mentions(entities, text)
    entities = sorted((entity for entity in entities if entity.mentions), key=lambda entity: entity.mentions[0])
    for number, entity in enumerate(entities):
        entity.id = f"e{number}"
        entity.local_aliases = _local_aliases(entity, text, is_legal)
    return entities


def rejoin(record: Record, traits: Mapping[str, dict[str, str]]) -> tuple[list[Entity], dict[str, str]]:
    """The same for a record made elsewhere: its entities, and the id that each of the given ones now has."""
    rivals = _both_ways((relation.source, relation.target) for relation in record.relations)
    given = [
        Group(e.name, [e], e.type, keys={e.id}, rivals=rivals[e.id], traits={**traits[e.id]}) for e in record.entities
    ]
    groups = _joined(given, record.text)
    ids = {part.id: group.parts[0].id for group in groups for part in group.parts}
    return [group.entity() if group.parts[1:] else group.parts[0] for group in groups], ids


def _both_ways(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    others = defaultdict(set)
    for one, other in pairs:
        others[one].add(other)
        others[other].add(one)
    return others


def _joined(groups: list[Group], text: str) -> list[Group]:
    count = len(groups)
    groups = absorb(groups, fuller_people(groups))
    groups = absorb(groups, introduced(groups, text))
    # A surname that fitted two names has one owner once those are known to be one person.
    groups = absorb(groups, fuller_people(groups)) if len(groups) < count else groups
    return absorb(groups, fuller_names(groups))


def _same_name(found: list[Entity], text: str) -> list[Group]:
    # A model that lists the very same words as a person and as something else means two things.
    people = {span for entity in found if entity.type == "Person" for span in entity.mentions[:1]}
    namesakes = {name_key(e.name) for e in found if e.type != "Person" and e.mentions[0] in people}
    groups: dict[tuple[str, str], Group] = {}
    for entity in found:
        key = (iso_date(entity.name) or entity.name) if entity.type in VALUE_TYPES else name_key(entity.name)
        is_apart = entity.type == THEME or (entity.type == "Person" and key in namesakes)
        groups.setdefault((entity.type if is_apart else "", key), Group(entity.name)).parts.append(entity)
    # A name that the model gave as the alias of exactly one other entity is that entity.
    owners = defaultdict(set)
    for (_, key), group in groups.items():
        group.type = _most_common(part.type for part in group.parts)
        group.name = _most_common(part.name for part in group.parts)
        if group.type not in {THEME, *VALUE_TYPES}:
            for alias in {name_key(text[start:end]) for start, end in group.mentions} - {key}:
                owners["", alias].add(group)
    homes = {
        groups[key]: (next(iter(owner)), "the extractor gave it as an alias")
        for key, owner in owners.items()
        if key in groups and len(owner) == 1
    }
    return absorb(list(groups.values()), homes)


def _complete_mentions(entities: list[Entity], text: str) -> None:
    """Add the mentions that the model passed over, and drop those that lie inside a longer name."""
    named = [entity for entity in entities if entity.type != THEME]
    owners: dict[str, list[Entity]] = defaultdict(list)
    for entity in named:
        for spelling in {tidy(text[start:end]) for start, end in entity.mentions}:
            owners[spelling].append(entity)
    claimed = [(span, entity) for entity in named for span in entity.mentions]
    taken = bytearray(len(text))
    for entity in named:
        entity.mentions = []
    spellings = [spelling for spelling, owner in owners.items() if len(owner) == 1 and not is_pronoun(spelling)]
    passed_over = [(span, owners[spelling][0]) for span, spelling in Phrases(spellings).find(text)]
    for (start, end), entity in sorted(claimed + passed_over, key=lambda item: item[0][0] - item[0][1]):
        if not any(taken[start:end]):
            taken[start:end] = b"\1" * (end - start)
            entity.mentions.append((start, end))
    # A name that only ever stands inside another, as Oslo in "University of Oslo", is still named.
    emptied = {id(entity) for entity in named if not entity.mentions}
    for span, entity in claimed:
        if id(entity) in emptied:
            entity.mentions.append(span)
    for entity in named:
        entity.mentions.sort()


def _local_aliases(entity: Entity, text: str, is_legal: bool) -> list[str]:
    """Spellings that say too little to identify the entity elsewhere: a contract's short names, "the firm"."""
    spellings = set() if entity.type == THEME else {tidy(text[start:end]) for start, end in entity.mentions}
    own = without_legal_form(words(entity.name))

    def is_local(spelling: str) -> bool:
        if without_legal_form(words(spelling)) == own or is_pronoun(spelling):
            return False
        return is_legal or (spelling.islower() and not entity.name.islower())

    return sorted(filter(is_local, spellings))


def _most_common(values: Iterable[str]) -> str:
    return Counter(values).most_common(1)[0][0]
