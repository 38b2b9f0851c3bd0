"""What can tell an entity from a namesake. Two that differ in a trait are two things."""

import re
from collections import defaultdict

from kgbuilder.dates import iso_date
from kgbuilder.identity.places import is_demonym, regions
from kgbuilder.identity.spellings import ORGANIZATION, PERSON, PLACE, Spelling, family_of, town_of
from kgbuilder.names import LEGAL_FORMS, PersonName, without_legal_form, words
from kgbuilder.records import Entity, Record, Span
from kgbuilder.schema import relation_type

Traits = dict[str, str]
# A doubtful fact must not split an entity.
MIN_CONFIDENCE = 0.8
_YEARS = {
    **dict.fromkeys(
        ["BORN_ON", "BORN_IN", "BORN", "DATE_OF_BIRTH", "BIRTH_DATE", "BIRTHDATE", "BIRTH_YEAR"], "year of birth"
    ),
    **dict.fromkeys(["DIED_ON", "DIED_IN", "DIED", "DATE_OF_DEATH", "DEATH_DATE", "DEATH_YEAR"], "year of death"),
}
_DAY = r"[^()\d]{0,20}(?:\d\d?\b[^()\d]{1,15})?"
_BORN = re.compile(
    rf"(?:\s*[(,]\s*|\s+was\s+)(?:born|b\.){_DAY}(\d{{4}})\b"
    # A span of years is a life only if it is longer than a term of office.
    rf"|\s*\({_DAY}(\d{{4}})\s*[-–—]{_DAY}(\d{{4}})\)"
)
MIN_LIFE = 30
_AFTER_COMMA = re.compile(r",\s+((?:[A-Z][\w.]*\s?){1,3})(?:(?:,?\s*\b(?:and|or)\s+)((?:[A-Z]\w*\s?){1,3}))?")
_OPENS_SENTENCE = re.compile(r"\b(?:In|At|From)\s$")


def stated_traits(record: Record) -> dict[str, Traits]:
    """By entity id: from the record's relations and properties, and from the words right after a mention."""
    entities = {entity.id: entity for entity in record.entities}
    facts = [(r.source, r.type, entities[r.target].name) for r in record.relations if r.confidence >= MIN_CONFIDENCE]
    facts += [(e.id, relation_type(key), str(value)) for e in record.entities for key, value in e.properties.items()]
    others = {start for e in record.entities if family_of(e.type) != PLACE for start, _ in e.mentions}
    for entity in record.entities:
        facts += [
            (entity.id, *fact) for span in entity.mentions if (fact := _apposed(entity, record.text, span, others))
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


def _apposed(entity: Entity, text: str, span: Span, not_places: set[int]) -> tuple[str, str] | None:
    start, end = span
    if family_of(entity.type) == PERSON and (born := _BORN.match(text, end)):
        is_life = born[1] or int(born[3]) - int(born[2]) >= MIN_LIFE
        return ("BORN_ON", born[1] or born[2]) if is_life else None
    after = _AFTER_COMMA.match(text, end) if family_of(entity.type) == PLACE else None
    if not after or after.start(1) in not_places or _region_at(after[2] or ""):  # "London, France and Spain"
        return None
    # "In Paris, Germany signed"
    is_subject = _OPENS_SENTENCE.search(text[max(start - 6, 0) : start]) and after[1][-1].isspace()
    return ("LOCATED_IN", within) if (within := _region_at(after[1])) and not is_subject else None


def _region_at(text: str) -> str | None:
    names = (" ".join(text.split()[:length]) for length in (3, 2, 1))
    return next((name for name in names if regions(name) and not is_demonym(name)), None)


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
