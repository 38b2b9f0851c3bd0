"""A rejection is kept with the documents that stated the fact. It must outlast them."""

from collections.abc import Collection

from kgbuilder.identity.decisions import Rejection, every
from kgbuilder.ingestion.readings import decisions_of, reading_of
from kgbuilder.store.transaction import StoredDocument, Transaction


def hand_over(leaving: Collection[str], graph: Transaction) -> list[StoredDocument]:
    """Reject the same facts in the other documents that have stated them since, and return those documents."""
    decided = [name for name, decisions in decisions_of(leaving, graph).items() if decisions.rejected]
    rows = graph.read("restated", ids=decided, leaving=list(leaving)) if decided else []
    positions = {row["document"]: row["positions"] for row in rows}
    heirs, decisions = graph.documents(positions), decisions_of(positions, graph)
    for heir in heirs:
        own = decisions[heir.record.id]
        reading = reading_of(heir.record, own)
        for fact in (reading.record.relations[position] for position in positions[heir.record.id]):
            ends = every(reading.anchors[fact.source]), every(reading.anchors[fact.target])
            own.rejected.append(Rejection(ends=ends, type=fact.type, symmetric=fact.type in heir.symmetric))
    graph.set_decisions({name: own.model_dump_json(exclude_defaults=True) for name, own in decisions.items()})
    return heirs
