"""A record as the rows that store it."""

import json
from bisect import bisect_right
from dataclasses import dataclass

from kgbuilder.identity.context import contexts_of
from kgbuilder.ingestion.readings import Reading
from kgbuilder.models.embeddings import Embedder
from kgbuilder.reading.segments import chunks
from kgbuilder.records import Properties, Record, digest
from kgbuilder.schema import Schema
from kgbuilder.store.database import Row
from kgbuilder.store.transaction import StoredDocument


@dataclass(frozen=True)
class Prepared:
    document: StoredDocument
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
    parts = chunks(record, chunk_size)
    symmetric = sorted({relation.type for relation in record.relations if schema.is_symmetric(relation.type)})
    properties = {
        "id": record.id,
        "name": record.id,
        "text": record.text,
        "category": record.category,
        "date": record.date,
        "file": record.file,
        "record": record.model_dump_json(exclude={"text"}),
        "symmetric": symmetric,
        "content_hash": record.content_hash(),
        "fingerprint": json.dumps(record.fingerprint),
        "record_hash": record_hash(record),
    }
    row = {"properties": properties, "chunks": [{"properties": {**vars(c), "document": record.id}} for c in parts]}
    return Prepared(StoredDocument(record, [(chunk.end, chunk.id) for chunk in parts], symmetric), row)


def reading_row(reading: Reading, document: StoredDocument) -> Row:
    record, variants = reading.record, reading.variants
    ends = [end for end, _ in document.chunks[:-1]]
    contexts = contexts_of(record)
    entities = [
        {
            "variant": variants[entity.id].id,
            "properties": {
                "local_id": entity.id,
                "chunks": sorted({document.chunks[bisect_right(ends, start)][1] for start, _ in entity.mentions}),
                "start": entity.mentions[0][0],
                "mentions": len(entity.mentions),
                "joins": _json({**entity.joins}),
                "neighbours": sorted(contexts[entity.id].neighbours),
                "words": sorted(contexts[entity.id].words),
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
                "symmetric": relation.type in document.symmetric,
                "rejected": position in reading.rejected or None,
                "quote": record.quote(*relation.evidence),
                "evidence": [offset for span in relation.evidence for offset in span],
                "description": relation.description or None,
                "properties": _json(relation.properties),
                "date": record.date,
            },
        }
        for position, relation in enumerate(record.relations)
    ]
    # Kept, so that `export` does not depend on a later release reading the record in the same way.
    as_read = None if record == document.record else record.model_dump_json(exclude={"text"})
    return {"id": record.id, "reading": as_read, "entities": entities, "statements": statements}


def _json(properties: Properties) -> str | None:
    # Neo4j's properties hold no maps and no mixed lists.
    return json.dumps(properties, ensure_ascii=False) if properties else None
