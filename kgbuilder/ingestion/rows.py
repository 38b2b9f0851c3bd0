"""A record as the rows that store it."""

import json
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass

from kgbuilder.identity.context import contexts_of
from kgbuilder.ingestion.readings import Reading
from kgbuilder.reading.segments import chunks
from kgbuilder.records import Properties, Record, Span, digest, tags
from kgbuilder.store.database import Row
from kgbuilder.store.transaction import StoredDocument
from kgbuilder.terms import indexed


@dataclass(frozen=True)
class Prepared:
    document: StoredDocument
    row: Row

    @classmethod
    def of(cls, record: Record, chunk_size: int, symmetric: list[str]) -> "Prepared":
        parts = chunks(record, chunk_size)
        properties = {
            "id": record.id,
            "name": record.id,
            "text": record.text,
            "category": record.category,
            "date": record.date,
            "file": record.file,
            "metadata": tags(record.metadata) or None,
            "record": record.model_dump_json(exclude={"text"}),
            "symmetric": symmetric,
            "content_hash": record.content_hash(),
            "fingerprint": json.dumps(record.fingerprint),
            "record_hash": record_hash(record),
        }
        rows = [{"properties": {**vars(chunk), "document": record.id}, "terms": indexed(chunk.text)} for chunk in parts]
        document = StoredDocument(record, [(chunk.end, chunk.id) for chunk in parts], symmetric)
        return cls(document, {"properties": properties, "chunks": rows})


def record_hash(record: Record) -> str:
    return digest(record.model_dump(mode="json"))


def reading_row(reading: Reading, document: StoredDocument) -> Row:
    record, variants = reading.record, reading.variants
    ends = [end for end, _ in document.chunks[:-1]]

    def places(mentions: list[Span]) -> Row:
        """Its chunks, with the offset of its first mention and the number of its mentions in each."""
        starts = defaultdict(list)
        for start, _ in mentions:
            starts[document.chunks[bisect_right(ends, start)][1]].append(start)
        return {
            "chunks": list(starts),
            "starts": list(map(min, starts.values())),
            "counts": list(map(len, starts.values())),
        }

    contexts = contexts_of(record)
    entities = [
        {
            "variant": variants[entity.id].id,
            "properties": {
                "local_id": entity.id,
                **places(entity.mentions),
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
