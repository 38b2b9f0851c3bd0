"""A record as the rows that store it."""

import json
from bisect import bisect_right
from dataclasses import dataclass

from kgbuilder.identity.variants import Variant, variants_of
from kgbuilder.models.embeddings import Embedder
from kgbuilder.reading.segments import chunks
from kgbuilder.records import Properties, Record, digest
from kgbuilder.schema import Schema
from kgbuilder.store.database import Row


@dataclass(frozen=True)
class Prepared:
    record: Record
    variants: list[Variant]
    row: Row


def record_hash(record: Record) -> str:
    return digest(record.model_dump(mode="json"))


def prepare(records: list[Record], *, schema: Schema, chunk_size: int, embedder: Embedder) -> list[Prepared]:
    """Everything that needs no database, so that the lock is held for less."""
    prepared = [_prepare(record, schema, chunk_size) for record in records]
    parts = [part for item in prepared for part in item.row["chunks"]]
    for part, vector in zip(parts, embedder.embed([part["properties"]["text"] for part in parts]), strict=True):
        part["vector"] = vector
    return prepared


def _prepare(record: Record, schema: Schema, chunk_size: int) -> Prepared:
    variants = variants_of(record)
    parts = chunks(record, chunk_size)
    ends = [chunk.end for chunk in parts[:-1]]
    document = {
        "id": record.id,
        "name": record.id,
        "text": record.text,
        "category": record.category,
        "date": record.date,
        "file": record.file,
        "record": record.model_dump_json(exclude={"text"}),
        "content_hash": record.content_hash(),
        "fingerprint": json.dumps(record.fingerprint),
        "record_hash": record_hash(record),
    }
    entities = [
        {
            "variant": variants[entity.id].id,
            "properties": {
                "local_id": entity.id,
                "chunks": sorted({parts[bisect_right(ends, start)].id for start, _ in entity.mentions}),
                "description": entity.description or None,
                "properties": _json(entity.properties),
            },
        }
        for entity in record.entities
    ]
    statements = [
        {
            "source": variants[relation.source].id,
            "target": variants[relation.target].id,
            "properties": {
                **relation.model_dump(include={"type", "confidence", "valid_from", "valid_to", "ended"}),
                "position": position,
                "symmetric": schema.is_symmetric(relation.type),
                "quote": record.quote(*relation.evidence),
                "evidence": [offset for span in relation.evidence for offset in span],
                "description": relation.description or None,
                "properties": _json(relation.properties),
                "date": record.date,
            },
        }
        for position, relation in enumerate(record.relations)
    ]
    chunk_rows = [{"properties": {**vars(chunk), "document": record.id}} for chunk in parts]
    row = {"properties": document, "chunks": chunk_rows, "entities": entities, "statements": statements}
    return Prepared(record, list(variants.values()), row)


def _json(properties: Properties) -> str | None:
    # Neo4j's properties hold no maps and no mixed lists.
    return json.dumps(properties, ensure_ascii=False) if properties else None
