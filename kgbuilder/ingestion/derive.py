"""Entity nodes and fact edges, as functions of what the documents say."""

import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping

from kgbuilder.dates import iso_date
from kgbuilder.identity.clusters import Member
from kgbuilder.identity.places import is_demonym
from kgbuilder.identity.spellings import PERSON, PLACE, family_of
from kgbuilder.names import PersonName
from kgbuilder.store.database import Row
from kgbuilder.store.transaction import Pair

# The most quotes of a fact, and sources of a value, that are shown. What has more inputs also stores its *basis*: the
# documents that decide it. While those stay, it can be derived from them and the new ones alone.
SHOWN = 100


def entity_row(entity: str, members: list[Member], details: list[Row]) -> Row:
    names: Counter[str] = Counter()
    types: Counter[str] = Counter()
    for member in members:
        names[member.variant.name] += member.documents
        types[member.variant.type] += member.documents
    known = next((member.variant for member in members if member.variant.known), None)
    kind = known.type if known else max(sorted(types), key=lambda kind: types[kind])
    name = known.name if known else _fullest_common(names, kind)
    shown, basis = _details(details)
    return {
        "id": entity,
        "name": name,
        "type": kind,
        "aliases": sorted({*names, *(alias for member in members for alias in member.variant.aliases)} - {name}),
        "date": iso_date(name) if kind == "Date" else None,
        "kg_basis": sorted(basis) if names.total() > SHOWN else None,
        **shown,
    }


def fact_rows(pair: Pair, statements: list[Row], totals: Mapping[bool, int]) -> list[Row]:
    """One edge for each direction in which documents state the fact; one in all if it is symmetric. A fact that was
    rejected has none, even if further documents have stated it since. `totals` count the statements by direction."""
    statements = sorted(statements, key=_lot)
    symmetric = [statement for statement in statements if statement["symmetric"]]
    directions = defaultdict(list)
    for statement in statements:
        directions[None if symmetric else statement["forward"]].append(statement)
    rows, basis = [], {statement["document"] for statement in symmetric[:1]}
    for direction, group in directions.items():
        if rejected := next((statement for statement in group if statement.get("rejected")), None):
            basis.add(rejected["document"])
            continue
        shown = sorted(group, key=lambda statement: -statement["confidence"])[:SHOWN]
        shown.sort(key=lambda statement: (-statement["confidence"], statement["document"], statement["position"]))
        (details, describing), (period, dating) = _details(group), _period(group)
        basis |= describing | dating | {statement["document"] for statement in shown}
        properties = {
            "confidence": shown[0]["confidence"],
            "statements": sum(totals.values()) if direction is None else totals[direction],
            "quotes": [statement["quote"] for statement in shown],
            "sources": [statement["document"] for statement in shown],
        }
        source, target = (pair.first, pair.second) if shown[0]["forward"] else (pair.second, pair.first)
        rows.append((source, target, properties | period | details))
    stored = {"kg_basis": sorted(basis)} if sum(shown["statements"] for *_, shown in rows) > SHOWN else {}
    return [{"source": a, "type": pair.type, "target": b, "properties": shown | stored} for a, b, shown in rows]


def _lot(row: Row) -> tuple[int, str, int]:
    """Among equals a hash decides, so that the newest document is no likelier than any other to be in a basis."""
    return zlib.crc32(row["document"].encode()), row["document"], row["position"]


def _fullest_common(names: Counter[str], kind: str) -> str:
    if len(names) == 1:
        return next(iter(names))
    if family_of(kind) == PLACE:  # "French" is said more often than "France", but is not its name.
        names = Counter({name: count for name, count in names.items() if not is_demonym(name)}) or names
    most = max(names.values())
    common = sorted(name for name, count in names.items() if 2 * count >= most)

    def fullness(name: str) -> tuple[int, ...]:
        is_inverted = family_of(kind) == PERSON and "," in name and PersonName.parse(name).generation is None
        return not is_inverted, len(name.split()), not name.isupper(), names[name], len(name)

    return max(common, key=fullness)


def _period(statements: list[Row]) -> tuple[Row, set[str]]:
    """With the documents that decide it. Whether a fact still holds is for the newest statements to say."""
    starts = sorted((s for s in statements if "valid_from" in s), key=lambda s: s["valid_from"])
    ends = [s for s in statements if s["ended"] or "valid_to" in s]
    dated = [s for s in statements if "date" in s]
    newest = max(statements, key=_as_of)
    restart = starts[-1]["valid_from"] if starts else ""

    def stands(ending: Row) -> bool:
        """By prefixes, since 2020 may mean 2020-06."""
        as_of, end = _as_of(ending), ending.get("valid_to", "")
        return (_as_of(newest).startswith(as_of) if as_of else not dated) and restart[: len(end)] <= end

    endings = list(filter(stands, ends))
    period = {
        "valid_from": starts[0]["valid_from"] if starts else None,
        "valid_to": max((s["valid_to"] for s in endings if "valid_to" in s), default=None),
        "ended": any(statement["ended"] for statement in endings),
    }
    kinds_of_end = {(_as_of(s), s.get("valid_to"), s["ended"]): s for s in reversed(ends)}
    return period, {s["document"] for s in (newest, *starts[:1], *starts[-1:], *dated[:1], *kinds_of_end.values())}


def _as_of(statement: Row) -> str:
    # An end that a document only foresees must not outrank later news.
    is_plan = "date" in statement and not statement["ended"]
    dates: list[str] = [statement.get(key, "") for key in ("date", "valid_from", "valid_to")]
    return max(dates[:2] if is_plan else dates)


def _details(rows: list[Row]) -> tuple[Row, set[str]]:
    """One description, and every value of every property with documents that give it; and all those documents."""
    values: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    for row in sorted((row for row in rows if row.get("properties")), key=_lot):
        for key, value in json.loads(row["properties"]).items():
            values[key][json.dumps(value, sort_keys=True)][row["document"]] = None
    properties = {
        key: sorted(
            (
                {"value": json.loads(value), "sources": sorted(list(sources)[:SHOWN])}
                for value, sources in found.items()
            ),
            key=lambda item: item["sources"],
        )
        for key, found in sorted(values.items())
    }
    described = min((row for row in rows if row.get("description")), key=_lot, default=None)
    details = {
        "description": described["description"] if described else None,
        "properties": json.dumps(properties, ensure_ascii=False) if properties else None,
    }
    sources = {source for found in properties.values() for item in found for source in item["sources"]}
    return details, sources | ({described["document"]} if described else set())
