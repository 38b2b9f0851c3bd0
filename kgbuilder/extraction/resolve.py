"""Joining the spellings and chunks of one document into one entity each."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from kgbuilder.dates import iso_date
from kgbuilder.extraction.locate import occurrences
from kgbuilder.names import (
    Gender,
    PersonName,
    acronyms,
    is_pronoun,
    legal_forms_differ,
    name_key,
    tidy,
    without_legal_form,
    words,
)
from kgbuilder.records import Entity, Span
from kgbuilder.schema import THEME, VALUE_TYPES

# A short name that fits several people goes to one of them only if that one is named this many times as often.
DOMINANCE = 3


@dataclass(eq=False)
class _Group:
    name: str
    parts: list[Entity] = field(default_factory=list)
    type: str = ""

    @property
    def mentions(self) -> set[Span]:
        return {span for part in self.parts for span in part.mentions}


def resolve(
    found: list[Entity], text: str, *, apart: Iterable[tuple[str, str]] = (), is_legal: bool = False
) -> list[Entity]:
    """Entities with temporary ids, in order of first mention. `apart` pairs names that are known to be two things."""
    two = {frozenset(map(name_key, pair)) for pair in apart}

    def allowed(homes: dict[_Group, _Group]) -> dict[_Group, _Group]:
        return {a: b for a, b in homes.items() if {name_key(a.name), name_key(b.name)} not in two}

    groups = _same_name(found, text)
    groups = _absorb(groups, allowed(_fuller_people([group for group in groups if group.type == "Person"])))
    groups = _absorb(groups, allowed(_fuller_names(groups)))
    entities = [_merged(group) for group in groups]
    _complete_mentions(entities, text)
    entities = sorted((entity for entity in entities if entity.mentions), key=lambda entity: entity.mentions[0])
    for number, entity in enumerate(entities):
        entity.id = f"e{number}"
        entity.local_aliases = _local_aliases(entity, text, is_legal)
    return entities


def _same_name(found: list[Entity], text: str) -> list[_Group]:
    # A model that lists the very same words as a person and as something else means two things.
    people = {span for entity in found if entity.type == "Person" for span in entity.mentions[:1]}
    namesakes = {name_key(e.name) for e in found if e.type != "Person" and e.mentions[0] in people}
    groups: dict[tuple[str, str], _Group] = {}
    for entity in found:
        key = (iso_date(entity.name) or entity.name) if entity.type in VALUE_TYPES else name_key(entity.name)
        is_apart = entity.type == THEME or (entity.type == "Person" and key in namesakes)
        groups.setdefault((entity.type if is_apart else "", key), _Group(entity.name)).parts.append(entity)
    # A name that the model gave as the alias of exactly one other entity is that entity.
    owners = defaultdict(set)
    for (_, key), group in groups.items():
        group.type = _most_common(part.type for part in group.parts)
        group.name = _most_common(part.name for part in group.parts)
        if group.type not in {THEME, *VALUE_TYPES}:
            for alias in {name_key(text[start:end]) for start, end in group.mentions} - {key}:
                owners["", alias].add(group)
    homes = {groups[key]: next(iter(owner)) for key, owner in owners.items() if key in groups and len(owner) == 1}
    return _absorb(list(groups.values()), homes)


def _absorb(groups: list[_Group], homes: dict[_Group, _Group]) -> list[_Group]:
    moved: dict[_Group, _Group] = {}
    for group, home in homes.items():
        while home in moved:
            home = moved[home]
        if home is not group:
            home.parts += group.parts
            moved[group] = home
    return [group for group in groups if group not in moved]


def _fuller_people(people: list[_Group]) -> dict[_Group, _Group]:
    """Fullest names first: each shorter one joins the one person it can stand for."""
    names = {person: PersonName.parse(person.name) for person in people}
    homes: dict[_Group, _Group] = {}
    spellings: dict[_Group, list[PersonName]] = {}
    weights: Counter[_Group] = Counter()
    by_word: dict[str, list[_Group]] = defaultdict(list)
    for person in sorted(people, key=lambda p: (-len(names[p].words), -len(names[p].titles), -len(p.mentions), p.name)):
        name = names[person]
        fitting = [
            other
            for other in by_word[max(name.words, key=len, default="")]
            if name.shortens(spellings[other][0]) and not any(map(name.conflicts_with, spellings[other]))
        ]
        home = _choose(fitting, name, spellings, weights.__getitem__)
        if home:
            homes[person] = home
        else:
            for word in set(name.words):
                by_word[word].append(person)
        spellings.setdefault(home or person, []).append(name)
        weights[home or person] += len(person.mentions)
    return homes


def _choose(
    fitting: list[_Group], name: PersonName, spellings: dict[_Group, list[PersonName]], weight: Callable[[_Group], int]
) -> _Group | None:
    def gender(person: _Group) -> Gender | None:
        return next((spelling.likely_gender for spelling in spellings[person] if spelling.likely_gender), None)

    if titled := [person for person in fitting if any(name.titles & other.titles for other in spellings[person])]:
        fitting = titled
    elif len(name.words) == 1 and any(spellings[person][0].words[-1:] == name.words for person in fitting):
        # Among several, a bare surname is by custom a man's. "Mrs. Vinter" is nobody's who is not known as a woman.
        wanted = name.gender or "male"
        possible = [person for person in fitting if gender(person) in {wanted, None}]
        others = [] if "mrs" in name.titles else possible or ([] if name.gender else fitting)
        is_contested = not name.titles and not any(s.gender for person in fitting for s in spellings[person])
        fitting = fitting if is_contested else [person for person in possible if gender(person)] or others
    ranked = sorted(fitting, key=weight, reverse=True)
    return ranked[0] if len(ranked) == 1 or (ranked and weight(ranked[0]) >= DOMINANCE * weight(ranked[1])) else None


def _fuller_names(groups: list[_Group]) -> dict[_Group, _Group]:
    """An acronym joins the one name that it spells; "Norvane" the one earlier organization that starts so."""
    named = [group for group in groups if group.type not in {THEME, "Person", *VALUE_TYPES}]
    first = {group: min(group.mentions) for group in named}
    same: dict[str, _Group] = {}
    homes: dict[_Group, _Group] = {}
    longer = defaultdict(list)
    for group in sorted(named, key=lambda group: -len(group.name)):
        parts = words(group.name)
        if group.type == "Organization":
            parts = without_legal_form(parts)
            home = same.setdefault("".join(parts), group)
            if home is not group and not legal_forms_differ(home.name, group.name):
                homes[group] = home
                continue
            for length in range(1, len(parts)):
                longer["start", "".join(parts[:length])].append(group)
        for letters in acronyms(group.name):
            longer["acronym", letters].append(group)
    for group in named:
        key = name_key(group.name)
        fitting = [
            other for other in longer["start", key] if group.type == "Organization" and first[other] < first[group]
        ]
        if group.name.isupper():
            fitting += [other for other in longer["acronym", key] if other.type == group.type or len(key) > 2]
        if len(set(fitting)) == 1:
            homes.setdefault(group, fitting[0])
    return homes


def _merged(group: _Group) -> Entity:
    return Entity(
        id="",
        name=group.name,
        type=group.type,
        description=next((part.description for part in group.parts if part.description), ""),
        properties={key: value for part in reversed(group.parts) for key, value in part.properties.items()},
        mentions=sorted(group.mentions),
    )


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
    passed_over = [(span, owners[spelling][0]) for span, spelling in occurrences(spellings, text)]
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
