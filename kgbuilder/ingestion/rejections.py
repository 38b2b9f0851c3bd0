"""A rejection is kept with the documents that stated the fact. It must outlast them."""

from collections.abc import Collection

from kgbuilder.identity.decisions import Rejection, every
from kgbuilder.ingestion.readings import anchored, decisions_of
from kgbuilder.store.database import Row
from kgbuilder.store.transaction import StoredDocument, Transaction


def rejected_in(ids: Collection[str], graph: Transaction) -> list[Row]:
    """The facts that were rejected in these documents, by their entities."""
    decided = list(graph.decisions(ids))
    return graph.read("rejected_facts", ids=decided) if decided else []


def hand_over(rejected: list[Row], graph: Transaction) -> list[StoredDocument]:
    """Reject these facts in the documents that state them now, and return those documents."""
    rows = graph.read("restated", rows=rejected) if rejected else []
    positions = {row["document"]: row["positions"] for row in rows}
    heirs, decisions = graph.documents(positions), decisions_of(positions, graph)
    for heir in heirs:
        own = decisions[heir.record.id]
        reading, anchors = anchored(heir.record, own)
        for fact in (reading.record.relations[position] for position in positions[heir.record.id]):
            ends = every(anchors[fact.source]), every(anchors[fact.target])
            own.rejected.append(Rejection(ends=ends, type=fact.type, symmetric=fact.type in heir.symmetric))
    graph.set_decisions({name: own.model_dump_json(exclude_defaults=True) for name, own in decisions.items()})
    return heirs
