"""The second half of the pipeline: link, then write, in one transaction under the project's lock."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any

from kgbuilder.identity.clusters import Member, Rules, assign_ids, cluster
from kgbuilder.identity.linking import Linked, link, linked_members
from kgbuilder.identity.variants import Variant
from kgbuilder.ingestion.readings import decisions_of, reading_of
from kgbuilder.ingestion.refresh import Refresh
from kgbuilder.ingestion.rejections import hand_over, rejected_in
from kgbuilder.ingestion.rows import Prepared, reading_row
from kgbuilder.store.database import Row
from kgbuilder.store.transaction import NamedFact, StoredDocument, Transaction

if TYPE_CHECKING:
    from langgraph.graph.state import CompiledStateGraph


@dataclass(frozen=True)
class Change:
    """A change to the inputs from which the graph is derived."""

    added: list[Prepared] = field(default_factory=list)
    removed: Collection[str] = ()
    # For added documents that were stored under another id, that id.
    renamed: Mapping[str, str] = field(default_factory=dict)
    # Stored documents whose decisions have changed.
    revised: list[StoredDocument] = field(default_factory=list)
    known: list[Variant] = field(default_factory=list)
    # The variants of known entities that have been changed or removed.
    forgotten: Collection[str] = ()
    # Variants whose links are to be decided again.
    regrouped: Collection[str] = ()


@dataclass(frozen=True)
class Outcome:
    # Of the added and the removed documents, those that were stored before.
    replaced: set[str]
    removed: set[str]
    added_facts: list[NamedFact]
    retracted_facts: list[NamedFact]


@dataclass(frozen=True)
class Writer:
    rules: Rules

    def apply(self, change: Change, graph: Transaction) -> Outcome:
        rejected = rejected_in([*change.removed, *(item.document.record.id for item in change.added)], graph)
        outcome = self._derive(change, graph)
        if heirs := hand_over(rejected, graph):
            gone = self._derive(Change(revised=heirs), graph).retracted_facts
            return replace(outcome, retracted_facts=outcome.retracted_facts + gone)
        return outcome

    def _derive(self, change: Change, graph: Transaction) -> Outcome:
        from langsmith import tracing_context

        with tracing_context(enabled=False):  # LangSmith would be sent the documents.
            outcome: Outcome = _pipeline().invoke(_State(change, graph, self))["outcome"]
        return outcome


@dataclass
class _State:
    change: Change
    graph: Transaction
    writer: Writer
    readings: list[Row] = field(default_factory=list)
    variants: list[Variant] = field(default_factory=list)
    linked: Linked = field(default_factory=Linked)
    outcome: Outcome | None = None


@cache
def _pipeline() -> "CompiledStateGraph[_State]":
    from langgraph.graph import START, StateGraph  # A sync with nothing to do would spend most of its time on this.

    return StateGraph(_State).add_sequence([("link", _link), ("write", _write)]).add_edge(START, "link").compile()


def _link(state: _State) -> dict[str, Any]:
    change, graph = state.change, state.graph
    documents = [item.document for item in change.added] + change.revised
    moved = graph.decisions(list(change.renamed.values()))
    graph.set_decisions(dict.fromkeys([*change.removed, *moved], "{}"))
    graph.set_decisions({new: moved[old] for new, old in change.renamed.items() if old in moved})
    decisions = decisions_of([document.record.id for document in documents], graph)
    readings = [reading_of(document.record, decisions[document.record.id]) for document in documents]
    variants = [variant for reading in readings for variant in reading.variants.values()] + change.known
    return {
        "readings": list(map(reading_row, readings, documents)),
        "variants": variants,
        "linked": link(variants, graph, state.writer.rules.neighbours),
    }


def _write(state: _State) -> dict[str, Any]:
    """Change the inputs, then derive again whatever they touch."""
    graph, change, linked = state.graph, state.change, state.linked
    added = {item.document.record.id for item in change.added}
    leaving = {*change.removed, *change.renamed.values()} - added
    ids = leaving | {row["id"] for row in state.readings}
    heirs = _renamed_variants(state)
    formerly_named = graph.variants_of_documents(ids)
    stored = formerly_named.keys()
    unstated = graph.facts_of_documents(stored)
    graph.remove_readings(stored)
    graph.remove_chunks(stored & (added | leaving))
    graph.remove_documents(leaving)
    graph.add_variants([_variant_row(variant, linked) for variant in linked.variants])
    graph.add_links(linked.links)
    graph.add_documents([item.row for item in change.added])
    graph.add_readings(state.readings)

    named = {variant.id for variant in state.variants}
    unnamed = set(change.forgotten).union(*formerly_named.values()) - named
    gone = graph.remove_unused_variants(unnamed)
    heirs = {heir: row["entity"] for row in gone for heir in row["linked"]} | heirs
    # Whoever holds a pinned id now must be in view, to give it up.
    holders = graph.variants_of_entities({variant.pin for variant in linked.variants if variant.pin})
    members, entity_of = _regroup({*named, *unnamed, *heirs, *holders, *change.regrouped}, heirs, state)

    refresh = Refresh(graph, ids, state.readings, members, entity_of)
    bereft = {row["entity"] for row in gone}
    entities = refresh.entities(bereft | {entity_of[name] for name in named | unnamed if name in entity_of})
    others = graph.documents_of_variants(refresh.moved) - ids
    moved = set(graph.facts_of_documents(others))
    graph.assign_variants({name: entity for name, entity in entity_of.items() if entity != members[name].entity})
    facts, before = refresh.facts(unstated, moved | graph.facts_of_documents(others).keys())
    graph.remove_entities({*bereft, *(m.entity for m in members.values() if m.entity)} - {*entity_of.values()})
    graph.set_entities(entities)  # Only now: retracted facts are reported by the names that they had.
    graph.derive_mentions(ids - leaving | others)
    after = graph.add_facts(facts)
    changes = ([one[key] for key in one.keys() - other.keys()] for one, other in ((after, before), (before, after)))
    return {"outcome": Outcome(stored & added, stored & leaving, *changes)}


def _renamed_variants(state: _State) -> dict[str, str]:
    """The entity that each variant of a renamed document had: some variants carry their document's id."""
    renamed = state.change.renamed
    entities = state.graph.entities_of_documents(list(renamed.values()))
    return {
        named["variant"]: entity
        for row in state.readings
        if row["id"] in renamed
        for named in row["entities"]
        if (entity := entities.get((renamed[row["id"]], named["properties"]["local_id"])))
    }


def _regroup(seeds: set[str], heirs: dict[str, str], state: _State) -> tuple[dict[str, Member], dict[str, str]]:
    """The variants that the change can move, and the entity of each."""
    alone = {variant.id: variant for variant in state.linked.variants}
    for end in (end for ends in state.linked.links for end in ends):
        alone.pop(end, None)
    members, stored = linked_members(seeds - alone.keys(), state.graph)
    documents = Counter(named["variant"] for row in state.readings for named in row["entities"])
    members |= {name: Member(variant, None, documents[name]) for name, variant in alone.items()}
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
    return {"properties": properties, "keys": linked.keys[variant.id], "vector": linked.vectors.get(variant.id)}
