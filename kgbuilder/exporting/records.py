"""Stored records, with the graph's entity ids in place of their own."""

from collections.abc import Iterator

from kgbuilder.records import Entity, Record
from kgbuilder.store.project import Project


def export_records(project: Project) -> Iterator[Record]:
    for stored in project.records():
        record, ids = stored.record, stored.entity_ids
        entities: dict[str, Entity] = {}
        for entity in record.entities:
            # Linking may have found two of the record's entities to be one.
            kept = entities.setdefault(ids[entity.id], entity.model_copy(update={"id": ids[entity.id]}))
            kept.mentions = sorted({*kept.mentions, *entity.mentions})
            kept.local_aliases = sorted({*kept.local_aliases, *entity.local_aliases})
            kept.joins = entity.joins | kept.joins
            kept.properties = entity.properties | kept.properties
        relations = [
            relation.model_copy(update={"source": ids[relation.source], "target": ids[relation.target]})
            for position, relation in enumerate(record.relations)
            if position in stored.facts
        ]
        yield record.model_copy(update={"entities": list(entities.values()), "relations": relations})
