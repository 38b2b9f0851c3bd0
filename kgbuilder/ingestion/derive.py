"""Entity nodes and fact edges, as functions of what the documents say."""

import json
from collections import Counter, defaultdict

from kgbuilder.dates import iso_date
from kgbuilder.identity.places import is_demonym
from kgbuilder.identity.spellings import PERSON, PLACE, family_of
from kgbuilder.identity.variants import Variant
from kgbuilder.names import PersonName
from kgbuilder.store.database import Row

MAX_QUOTES = 100


def entity_row(inputs: Row) -> Row:
    names: Counter[str] = Counter()
    types: Counter[str] = Counter()
    spellings: set[str] = set()
    known = None
    for profile, documents in inputs["variants"]:
        variant = Variant.model_validate_json(profile)
        names[variant.name] += documents
        types[variant.type] += documents
        spellings |= {variant.name, *variant.aliases}
        known = variant if variant.known else known
    kind = known.type if known else max(sorted(types), key=lambda kind: types[kind])
    name = known.name if known else _fullest_common(names, kind)
    return {
        "id": inputs["id"],
        "name": name,
        "type": kind,
        "aliases": sorted(spellings - {name}),
        "date": iso_date(name) if kind == "Date" else None,
        **_details(inputs["details"]),
    }


def fact_rows(inputs: Row) -> list[Row]:
    """One edge for each direction in which documents state the fact; one in all if it is symmetric. A fact that was
    rejected has none, even if further documents have stated it since."""
    statements = sorted(inputs["statements"], key=lambda statement: (statement["document"], statement["position"]))
    symmetric = any(statement["symmetric"] for statement in statements)
    directions = defaultdict(list)
    for statement in statements:
        directions[(statements[0] if symmetric else statement)["forward"]].append(statement)
    return [
        {
            "source": inputs["first" if forward else "second"],
            "type": inputs["type"],
            "target": inputs["second" if forward else "first"],
            "properties": _fact(group),
        }
        for forward, group in directions.items()
        if not any(statement.get("rejected") for statement in group)
    ]


def _fullest_common(names: Counter[str], kind: str) -> str:
    if family_of(kind) == PLACE:  # "French" is said more often than "France", but is not its name.
        names = Counter({name: count for name, count in names.items() if not is_demonym(name)}) or names
    most = max(names.values())
    common = sorted(name for name, count in names.items() if 2 * count >= most)

    def fullness(name: str) -> tuple[int, ...]:
        is_inverted = family_of(kind) == PERSON and "," in name and PersonName.parse(name).generation is None
        return not is_inverted, len(name.split()), not name.isupper(), names[name], len(name)

    return max(common, key=fullness)


def _fact(statements: list[Row]) -> Row:
    endings = _endings(statements)
    shown = sorted(statements, key=lambda statement: -statement["confidence"])[:MAX_QUOTES]
    return {
        "confidence": shown[0]["confidence"],
        "statements": len(statements),
        "quotes": [statement["quote"] for statement in shown],
        "sources": [statement["document"] for statement in shown],
        "valid_from": min((s["valid_from"] for s in statements if "valid_from" in s), default=None),
        "valid_to": max((s["valid_to"] for s in endings if "valid_to" in s), default=None),
        "ended": any(statement["ended"] for statement in endings),
        **_details(statements),
    }


def _endings(statements: list[Row]) -> list[Row]:
    """Whether a fact still holds is for the newest statements to say. Prefixes, since 2020 may mean 2020-06."""
    newest = max(map(_as_of, statements))
    restart = max(s.get("valid_from", "") for s in statements)
    is_dated = any("date" in s for s in statements)

    def stands(ending: Row) -> bool:
        as_of, end = _as_of(ending), ending.get("valid_to", "")
        return (newest.startswith(as_of) if as_of else not is_dated) and restart[: len(end)] <= end

    return [s for s in statements if (s["ended"] or "valid_to" in s) and stands(s)]


def _as_of(statement: Row) -> str:
    # An end that a document only foresees must not outrank later news.
    is_plan = "date" in statement and not statement["ended"]
    dates: list[str] = [statement.get(key, "") for key in ("date", "valid_from", "valid_to")]
    return max(dates[:2] if is_plan else dates)


def _details(rows: list[Row]) -> Row:
    """The first description, and every value of every property with the documents that give it."""
    values: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for row in rows:
        for key, value in json.loads(row.get("properties") or "{}").items():
            values[key][json.dumps(value, sort_keys=True)].add(row["document"])
    properties = {
        key: [{"value": json.loads(value), "sources": sorted(sources)} for value, sources in found.items()]
        for key, found in values.items()
    }
    return {
        "description": next((row["description"] for row in rows if row.get("description")), None),
        "properties": json.dumps(properties, ensure_ascii=False) if properties else None,
    }
