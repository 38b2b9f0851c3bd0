"""What can tell an entity from a namesake. Two that differ in a trait are two things."""

import re
from collections import defaultdict

from kgbuilder.dates import iso_date
from kgbuilder.identity.places import regions
from kgbuilder.identity.spellings import ORGANIZATION, PERSON, PLACE, Spelling, family_of, town_of
from kgbuilder.names import LEGAL_FORMS, PersonName, without_legal_form, words
from kgbuilder.records import Entity, Record
from kgbuilder.schema import relation_type

Traits = dict[str, str]
# A doubtful fact must not split an entity.
MIN_CONFIDENCE = 0.8
_YEARS = {
    **dict.fromkeys(["BORN_ON", "BORN", "DATE_OF_BIRTH", "BIRTH_DATE", "BIRTHDATE", "BIRTH_YEAR"], "year of birth"),
    **dict.fromkeys(["DIED_ON", "DIED", "DATE_OF_DEATH", "DEATH_DATE", "DEATH_YEAR"], "year of death"),
}
_BORN = re.compile(r"\s*[(,]\s*(?:born|b\.)[^()\d]{0,20}(?:\d\d?\b[^()\d]{1,15})?(\d{4})\b")
_AFTER_COMMA = re.compile(r",\s+((?:[A-Z][\w.]*\s?){1,3})")


def stated_traits(record: Record) -> dict[str, Traits]:
    """By entity id: from the record's relations and properties, and from the words right after a mention."""
    entities = {entity.id: entity for entity in record.entities}
    facts = [(r.source, r.type, entities[r.target].name) for r in record.relations if r.confidence >= MIN_CONFIDENCE]
    facts += [(e.id, relation_type(key), str(value)) for e in record.entities for key, value in e.properties.items()]
    facts += [
        (e.id, *fact) for e in record.entities for _, end in e.mentions if (fact := _apposed(e, record.text, end))
    ]
    traits: dict[str, Traits] = defaultdict(dict)
    for key, kind, value in facts:
        if kind in _YEARS and (date := iso_date(value)):
            traits[key].setdefault(_YEARS[kind], date[:4])
        elif kind == "LOCATED_IN" and family_of(entities[key].type) == PLACE and _may_lie_in(entities[key].name, value):
            traits[key] = _lying_in(value) | traits[key]
    return traits


def name_traits(name: Spelling) -> Traits:
    if name.family == PERSON:
        person = PersonName.parse(name.text)
        title = min(person.titles & {"mrs", "miss"}, default=None)
        given = {trait: value for trait, value in (("gender", person.gender), ("title", title)) if value}
        return {"generation": person.generation or "", **given}
    if name.family == ORGANIZATION:
        parts = words(name.text)
        forms = [LEGAL_FORMS.get(word, "co") for word in parts[len(without_legal_form(parts)) :]]
        telling = [form.replace("corp", "inc") for form in forms if form != "co"]
        return {"legal form": telling[-1]} if telling else {}
    if name.family == PLACE:
        own, within = town_of(name.text)
        found = regions(own)
        countries = {region.name for region in regions(within) if not region.is_state}
        if within and not any(region.country in countries for region in found):
            return _lying_in(within)
        return {"kind of place": "region"} if found else {}
    return {}


def clash(one: Traits, other: Traits) -> str | None:
    """The first trait in which they differ."""
    return next((trait for trait, value in one.items() if other.get(trait, value) != value), None)


def _apposed(entity: Entity, text: str, end: int) -> tuple[str, str] | None:
    if family_of(entity.type) == PERSON and (born := _BORN.match(text, end)):
        return "BORN_ON", born[1]
    if family_of(entity.type) == PLACE and (after := _AFTER_COMMA.match(text, end)):
        parts = after[1].split()
        return next((("LOCATED_IN", n) for k in (3, 2, 1) if regions(n := " ".join(parts[:k]))), None)
    return None


def _may_lie_in(name: str, other: str) -> bool:
    """Lebanon, Ohio is a town; Lebanon, Syria and Texas, Ohio are parts of lists."""
    own = regions(name)
    return not own or (not any(region.is_state for region in own) and {r.is_state for r in regions(other)} == {True})


def _lying_in(name: str) -> Traits:
    found = regions(name)
    if not found:
        return {}
    region = next(iter(found))
    where = {"country": region.country} | ({"state": region.name} if region.is_state else {})
    return {"kind of place": "local"} | (where if len(found) == 1 else {})
