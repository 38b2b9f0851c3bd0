"""Short names that can stand for only one fuller name in their document."""

from collections import Counter, defaultdict
from collections.abc import Callable

from kgbuilder.extraction.resolve.groups import Group, Homes
from kgbuilder.names import (
    Gender,
    PersonName,
    acronyms,
    is_numbered,
    legal_forms_differ,
    name_key,
    without_legal_form,
    words,
)
from kgbuilder.schema import THEME, VALUE_TYPES

# A short name that fits several people goes to one of them only if that one is named this many times as often.
DOMINANCE = 3


def fuller_people(groups: list[Group]) -> Homes:
    """Fullest names first: each shorter one joins the one person it can stand for."""
    people = [group for group in groups if group.type == "Person"]
    names = {person: PersonName.parse(person.name) for person in people}
    homes: Homes = {}
    spellings: dict[Group, list[PersonName]] = {}
    weights: Counter[Group] = Counter()
    by_word: dict[str, list[Group]] = defaultdict(list)
    for person in sorted(people, key=lambda p: (names[p].fullness, len(p.mentions), p.name), reverse=True):
        name = names[person]
        fitting = [
            other
            for other in by_word[max(name.words, key=len, default="")]
            if name.shortens(spellings[other][0]) and not any(map(name.conflicts_with, spellings[other]))
        ]
        home = _choose(fitting, name, spellings, weights.__getitem__)
        if home:
            homes[person] = home, "it is a short form of this name"
        else:
            for word in set(name.words):
                by_word[word].append(person)
        if name not in spellings.setdefault(home or person, []):
            spellings[home or person].append(name)
        weights[home or person] += len(person.mentions)
    return homes


def _choose(
    fitting: list[Group], name: PersonName, spellings: dict[Group, list[PersonName]], weight: Callable[[Group], int]
) -> Group | None:
    def gender(person: Group) -> Gender | None:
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


def fuller_names(groups: list[Group]) -> Homes:
    """An acronym joins the one name that it spells, and "Lund" the one "Lund, Scania". "Norvane" and "the Navy" join
    the one earlier organization that starts or ends so."""
    named = [group for group in groups if group.type not in {THEME, "Person", *VALUE_TYPES}]
    first = {group: min(group.mentions) for group in named}
    same: dict[str, Group] = {}
    homes: Homes = {}
    longer = defaultdict(list)
    for group in sorted(named, key=lambda group: -len(group.name)):
        parts = words(group.name)
        if group.type == "Organization":
            parts = without_legal_form(parts)
            home = same.setdefault("".join(parts), group)
            if home is not group and not legal_forms_differ(home.name, group.name):
                homes[group] = home, "it differs only in its legal form"
                continue
            # "Norvane Fund" is not short for "Norvane Fund II".
            last_number = max((n for n, word in enumerate(parts) if is_numbered(word)), default=0)
            for length in range(last_number + 1, len(parts)):
                longer["part", "".join(parts[:length])].append(group)
            if len(parts) > 1 and not any(word.islower() for word in group.name.split()[1:]):
                longer["part", parts[-1]].append(group)
        if "," in group.name:
            longer["glossed", name_key(group.name.partition(",")[0])].append(group)
        for letters in acronyms(group.name):
            longer["acronym", letters].append(group)
    for group in named:
        key = name_key(group.name)
        fitting = [
            other for other in longer["part", key] if group.type == "Organization" and first[other] < first[group]
        ]
        fitting += [other for other in longer["glossed", key] if other.type == group.type]
        if group.name.isupper():
            fitting += [other for other in longer["acronym", key] if other.type == group.type or len(key) > 2]
        if len(set(fitting)) == 1:
            homes.setdefault(group, (fitting[0], "it abbreviates this name and no other"))
    return homes
