"""What a record says of an entity that can tell it from a namesake."""

from collections import defaultdict

from kgbuilder.dates import iso_date
from kgbuilder.records import Record
from kgbuilder.schema import relation_type

_YEARS = {
    **dict.fromkeys(["BORN_ON", "BORN", "DATE_OF_BIRTH", "BIRTH_DATE", "BIRTHDATE", "BIRTH_YEAR"], "year of birth"),
    **dict.fromkeys(["DIED_ON", "DIED", "DATE_OF_DEATH", "DEATH_DATE", "DEATH_YEAR"], "year of death"),
}


def traits_of(record: Record) -> dict[str, dict[str, str]]:
    """By entity id. Years come from relations and from properties."""
    names = {entity.id: entity.name for entity in record.entities}
    stated = [(r.source, r.type, names[r.target]) for r in record.relations]
    stated += [(e.id, relation_type(key), str(value)) for e in record.entities for key, value in e.properties.items()]
    traits: dict[str, dict[str, str]] = defaultdict(dict)
    for entity, kind, value in stated:
        if kind in _YEARS and (date := iso_date(value)):
            traits[entity].setdefault(_YEARS[kind], date[:4])
    return traits
