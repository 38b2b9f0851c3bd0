"""How well extracted records agree with labelled ones."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal

from kgbuilder.errors import ConfigurationError
from kgbuilder.names import name_key
from kgbuilder.records import Entity, Failure, Record, Relation
from kgbuilder.schema import THEME, Schema, entity_type, relation_type

Fact = tuple[str, str, str]


class LabelledEntity(Entity):
    type: str = ""


class Labelled(Record):
    """A record that may say how complete its labels are."""

    entities: list[LabelledEntity] = []  # type: ignore[assignment]
    # The relation types that were looked for, if not all.
    checked: list[str] | None = None
    # Facts that are neither demanded nor wrong.
    allowed: list[Relation] = []
    # `facts`: only entities that have a fact are marked. `pair`: only the marked entities were looked at.
    coverage: Literal["all", "facts", "pair"] = "all"


def usable(given: Iterable[Labelled | Failure]) -> list[Labelled]:
    """A bad line stops the work before it starts: that is cheaper than finding out afterwards."""
    records = []
    for record in given:
        if isinstance(record, Failure):
            raise ConfigurationError(f"{record.document}: {record.message}")
        for entity in record.entities:
            entity.type = entity_type(entity.type)
        for relation in (*record.relations, *record.allowed):
            relation.type = relation_type(relation.type)
        ids = {entity.id for entity in record.entities}
        record.relations = [r for r in record.relations if r.type and {r.source, r.target} <= ids]
        record.checked = record.checked and [relation_type(kind) for kind in record.checked]
        records.append(record)
    return records


def align(found: Record, reference: Record) -> dict[str, str]:
    """For each found entity, the reference's that shares a mention with it, or else a spelling."""
    at = {span: entity.id for entity in reference.entities for span in entity.mentions}
    spelt = {name_key(reference.quote(span)): owner for span, owner in at.items()}

    def partner(entity: Entity) -> str:
        shared = Counter(at[span] for span in entity.mentions if span in at)
        shared = shared or Counter(filter(None, (spelt.get(name_key(found.quote(span))) for span in entity.mentions)))
        return shared.most_common(1)[0][0] if shared else f"?{entity.id}"

    return {entity.id: partner(entity) for entity in found.entities}


def distinct_facts(
    relations: Iterable[Relation], schema: Schema, ids: Mapping[str, str] | None = None
) -> dict[Fact, Relation]:
    """The first statement of each."""
    facts: dict[Fact, Relation] = {}
    for relation in relations:
        ends = [(ids or {}).get(end, end) for end in (relation.source, relation.target)]
        source, target = sorted(ends) if schema.is_symmetric(relation.type) else ends
        facts.setdefault((source, relation.type, target), relation)
    return facts


def extraction_scores(
    labels: Iterable[Labelled], records: Mapping[str, Record], schema: Schema, *, types: Collection[str] | None = None
) -> dict[str, Any]:
    """An entity is right if it is a labelled one, of that type; a relation, if its ends and type are. A document that
    has no record counts as empty."""
    entities: Counter[str] = Counter()
    relations: dict[str, Counter[str]] = defaultdict(Counter)
    for gold in (record for record in labels if record.coverage != "pair"):
        found = records.get(gold.id) or Record(id=gold.id, text=gold.text)
        if found.text != gold.text:
            raise ConfigurationError(f"The labels of {gold.id!r} are for another text. Label the document as it is.")
        ids = align(found, gold)
        if gold.coverage == "all" and all(entity.type for entity in gold.entities):
            named = {(e.id, e.type) for e in gold.entities if e.type != THEME}
            _tally(entities, named, {(ids[e.id], e.type) for e in found.entities if e.type != THEME})
        wanted = set(distinct_facts(gold.relations, schema))
        stated = distinct_facts(found.relations, schema, ids).keys() - (
            distinct_facts(gold.allowed, schema).keys() - wanted
        )
        for kind in {kind for _, kind, _ in wanted | stated}:
            if all(kinds is None or kind in kinds for kinds in (types, gold.checked)):
                _tally(relations[kind], *({fact for fact in facts if fact[1] == kind} for facts in (wanted, stated)))
    return {
        "entities": _scores(entities),
        "relations": _scores(sum(relations.values(), Counter())),
        "relation_types": {kind: _scores(counts) for kind, counts in sorted(relations.items())},
    }


def _tally(counts: Counter[str], wanted: set[Any], found: set[Any]) -> None:
    counts.update(right=len(wanted & found), found=len(found), wanted=len(wanted))


def _scores(counts: Counter[str]) -> dict[str, float]:
    right, found, wanted = counts["right"], counts["found"], counts["wanted"]
    shares = {
        "precision": right / max(found, 1),
        "recall": right / max(wanted, 1),
        "f1": 2 * right / max(found + wanted, 1),
    }
    return {**{name: round(share, 3) for name, share in shares.items()}, "labelled": wanted}
