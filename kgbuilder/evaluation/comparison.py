"""Two configurations' results on the same documents, side by side."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kgbuilder.evaluation.extraction import Labelled, align, distinct_facts, extraction_scores
from kgbuilder.extraction.grounding import orphans_among
from kgbuilder.records import Failure, Record
from kgbuilder.schema import Schema

if TYPE_CHECKING:
    from kgbuilder.extraction.pipeline import Pipeline


@dataclass(frozen=True)
class Side:
    pipeline: "Pipeline"
    records: dict[str, Record]
    failures: list[Failure]

    @classmethod
    def of(cls, pipeline: "Pipeline", results: Iterable[Record | Failure]) -> "Side":
        found = list(results)
        records = {result.id: result for result in found if isinstance(result, Record)}
        return cls(pipeline, records, [result for result in found if isinstance(result, Failure)])


def comparison(first: Side, second: Side, labels: list[Labelled] | None = None) -> dict[str, Any]:
    """Facts are compared in the documents that both sides finished."""
    both = [(record, second.records[name]) for name, record in first.records.items() if name in second.records]
    differences = [row for pair in both for row in _differences(*pair, first.pipeline.schema)]
    return {
        "first": _summary(first, labels),
        "second": _summary(second, labels),
        **{f"only_{side}": sum(row["only"] == side for row in differences) for side in ("first", "second")},
        "differences": differences,
    }


def _summary(side: Side, labels: list[Labelled] | None) -> dict[str, Any]:
    records, schema, meter = side.records.values(), side.pipeline.schema, side.pipeline.meter
    audits = [orphans_among(record.entities, record.relations) for record in records]
    orphan_share = sum(len(orphans) for _, orphans in audits) / max(sum(len(counted) for counted, _ in audits), 1)
    return {
        "configuration": side.pipeline.fingerprint,
        "documents": len(records),
        "failed": len(side.failures),
        "entities": sum(len(record.entities) for record in records),
        "relations": sum(len(distinct_facts(record.relations, schema)) for record in records),
        "orphan_share": round(orphan_share, 3),
        **meter.totals,
        "seconds": round(meter.seconds, 2),
        **({"scores": extraction_scores(labels, side.records, schema)} if labels else {}),
    }


def _differences(one: Record, other: Record, schema: Schema) -> Iterator[dict[str, str]]:
    """Entities are matched by their mentions, so a fact under another name is the same fact."""
    ours, theirs = distinct_facts(one.relations, schema), distinct_facts(other.relations, schema, align(other, one))
    for side, record, facts, rest in (("first", one, ours, theirs), ("second", other, theirs, ours)):
        names = {entity.id: entity.name for entity in record.entities}
        for relation in (relation for fact, relation in facts.items() if fact not in rest):
            ends = {"source": names[relation.source], "type": relation.type, "target": names[relation.target]}
            yield {"document": record.id, "only": side, **ends, "quote": record.quote(*relation.evidence)}
