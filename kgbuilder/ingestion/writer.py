"""The second half of the pipeline: link, then write, in one transaction under the project's lock."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any

from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langsmith import tracing_context

from kgbuilder.identity.clusters import Member, Rules, assign_ids, cluster
from kgbuilder.identity.decisions import Decisions
from kgbuilder.identity.keys import held_keys
from kgbuilder.identity.linking import Linked, link, linked_members
from kgbuilder.identity.variants import Variant
from kgbuilder.ingestion.derive import entity_row, fact_rows
from kgbuilder.ingestion.readings import reading_of
from kgbuilder.ingestion.rows import Prepared, reading_row
from kgbuilder.models.embeddings import Embedder
from kgbuilder.store.database import Row
from kgbuilder.store.transaction import StoredDocument, Transaction


@dataclass(frozen=True)
class Change:
    """A change to the inputs from which the graph is derived."""

    added: list[Prepared] = field(default_factory=list)
    # Stored documents whose decisions have changed.
    revised: list[StoredDocument] = field(default_factory=list)
    known: list[Variant] = field(default_factory=list)
    # The variants of known entities that have been changed or removed.
    forgotten: Collection[str] = ()
    # Variants whose links are to be decided again.
    regrouped: Collection[str] = ()


@dataclass(frozen=True)
class Writer:
    embedder: Embedder
    rules: Rules

    def apply(self, change: Change, graph: Transaction) -> set[str]:
        """Returns the ids of the added documents that replaced an earlier version."""
        with tracing_context(enabled=False):  # LangSmith would be sent the documents.
            return set(_pipeline().invoke(_State(change, graph, self))["replaced"])


@dataclass
class _State:
    change: Change
    graph: Transaction
    writer: Writer
    readings: list[Row] = field(default_factory=list)
    variants: list[Variant] = field(default_factory=list)
    linked: Linked = field(default_factory=Linked)
    replaced: set[str] = field(default_factory=set)


@cache
def _pipeline() -> CompiledStateGraph[_State]:
    return StateGraph(_State).add_sequence([("link", _link), ("write", _write)]).add_edge(START, "link").compile()


def decisions_of(ids: Collection[str], graph: Transaction) -> dict[str, Decisions]:
    stored = graph.decisions(ids)
    return {name: Decisions.model_validate_json(stored.get(name, "{}")) for name in ids}


def _link(state: _State) -> dict[str, Any]:
    documents = [item.document for item in state.change.added] + state.change.revised
    decisions = decisions_of([document.record.id for document in documents], state.graph)
    readings = [reading_of(document.record, decisions[document.record.id]) for document in documents]
    variants = [variant for reading in readings for variant in reading.variants.values()] + state.change.known
    return {
        "readings": list(map(reading_row, readings, documents)),
        "variants": variants,
        "linked": link(variants, state.graph, state.writer.embedder, state.writer.rules.neighbours),
    }


def _write(state: _State) -> dict[str, Any]:
    """Change the inputs, then derive again whatever they touch."""
    graph, change, linked = state.graph, state.change, state.linked
    ids = {row["id"] for row in state.readings}
    facts = graph.facts_of_documents(ids)
    formerly_named = graph.remove_readings(ids) | {*change.forgotten}
    replaced = graph.remove_documents([item.document.record.id for item in change.added])
    graph.add_variants([_variant_row(variant, linked) for variant in linked.variants])
    graph.add_links(linked.links)
    graph.add_documents([item.row for item in change.added])
    graph.add_readings(state.readings)

    named = {variant.id for variant in state.variants}
    gone = graph.remove_unused_variants(formerly_named - named)
    heirs = {heir: row["entity"] for row in gone for heir in row["linked"]}
    # Whoever holds a pinned id now must be in view, to give it up.
    holders = graph.variants_of_entities({variant.pin for variant in linked.variants if variant.pin})
    members, entities = _regroup({*named, *formerly_named, *heirs, *holders, *change.regrouped}, heirs, state)
    changed = {name: entity for name, entity in entities.items() if entity != members[name].entity}

    affected = ids | graph.documents_of_variants([name for name in changed if members[name].entity])
    facts |= graph.facts_of_documents(affected - ids)
    graph.assign_variants(changed)
    facts |= graph.facts_of_documents(affected)

    previous = {member.entity for member in members.values() if member.entity} | {row["entity"] for row in gone}
    inputs = graph.entity_inputs(previous | set(entities.values()))
    graph.remove_entities([row["id"] for row in inputs if not row["variants"]])
    graph.set_entities([entity_row(row) for row in inputs if row["variants"]])
    graph.derive_mentions(affected)
    graph.replace_facts(facts, [fact for row in graph.statements(facts) for fact in fact_rows(row)])
    return {"replaced": replaced}


def _regroup(seeds: set[str], heirs: dict[str, str], state: _State) -> tuple[dict[str, Member], dict[str, str]]:
    """The variants that the change can move, and the entity of each."""
    members, stored = linked_members(seeds, state.graph)
    groups, verdicts = cluster(members, stored, state.writer.rules)
    state.graph.set_links([{"ends": ends, "verdict": asdict(v)} for ends, v in verdicts.items() if v != stored[ends]])
    return members, assign_ids(groups, members, heirs)


def _variant_row(variant: Variant, linked: Linked) -> Row:
    properties = {
        "id": variant.id,
        "name": variant.name,
        "profile": variant.model_dump_json(exclude_defaults=True),
        "known": variant.pin if variant.known else None,
    }
    return {"properties": properties, "keys": held_keys(variant), "vector": linked.vectors.get(variant.id)}
