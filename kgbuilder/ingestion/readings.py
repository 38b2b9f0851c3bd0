"""A record as the graph reads it: with people's decisions applied, and its spellings joined."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from kgbuilder.extraction.resolve import rejoin
from kgbuilder.identity.decisions import Anchors, Decisions, divided
from kgbuilder.identity.traits import stated_traits
from kgbuilder.identity.variants import Variant, variants_of
from kgbuilder.records import Record
from kgbuilder.store.transaction import Transaction


@dataclass(frozen=True)
class Reading:
    record: Record
    # By entity id.
    variants: dict[str, Variant]
    # Positions among the record's relations.
    rejected: set[int]


def decisions_of(ids: Collection[str], graph: Transaction) -> dict[str, Decisions]:
    stored = graph.decisions(ids)
    return {name: Decisions.model_validate_json(stored.get(name, "{}")) for name in ids}


def reading_of(record: Record, decisions: Decisions) -> Reading:
    """Anchors are costly, and only decisions need them."""
    if decisions.pins or decisions.rejected:
        return anchored(record, decisions)[0]
    read = record if record.fingerprint else _rejoined(record, {}, decisions)[0]
    return Reading(read, variants_of(read, {}), set())


def anchored(record: Record, decisions: Decisions) -> tuple[Reading, dict[str, Anchors]]:
    """With its entities' anchors, by id."""
    read, anchors = divided(record, decisions)
    if not record.fingerprint:  # The pipeline's own records have been through `resolve`.
        read, anchors = _rejoined(read, anchors, decisions)
    facts = list(enumerate(read.relations))
    rejected = {n for n, fact in facts if any(rejection.covers(fact, anchors) for rejection in decisions.rejected)}
    believed = read.model_copy(update={"relations": [fact for n, fact in facts if n not in rejected]})
    pins = {key: pin for key, own in anchors.items() if (pin := decisions.pin_of(own))}
    return Reading(read, variants_of(believed, pins), rejected), anchors


def _rejoined(record: Record, anchors: dict[str, Anchors], decisions: Decisions) -> tuple[Record, dict[str, Anchors]]:
    traits = stated_traits(record)
    for key, own in anchors.items():
        if pin := decisions.pin_of(own):
            traits[key]["pin"] = pin.entity
    entities, ids = rejoin(record, traits)
    if len(entities) == len(record.entities):
        return record, anchors
    relations = [r.model_copy(update={"source": ids[r.source], "target": ids[r.target]}) for r in record.relations]
    joined: dict[str, Anchors] = defaultdict(dict)
    for key, own in anchors.items():
        for spelling, found in own.items():
            joined[ids[key]].setdefault(spelling, []).extend(found)
    return record.model_copy(update={"entities": entities, "relations": relations}), joined
