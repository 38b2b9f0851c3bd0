"""The second half of the pipeline: link, then write, in one transaction under the project's lock."""

from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any

from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from kgbuilder.identity.clusters import assign_ids, cluster, linked_members
from kgbuilder.identity.linking import Linked, link
from kgbuilder.ingestion.derive import entity_row, fact_rows
from kgbuilder.ingestion.rows import Prepared
from kgbuilder.models.embeddings import Embedder
from kgbuilder.store.project import Project
from kgbuilder.store.transaction import Transaction


@dataclass
class Batch:
    documents: list[Prepared]
    graph: Transaction
    embedder: Embedder
    linked: Linked = field(default_factory=lambda: Linked([], {}, []))
    replaced: set[str] = field(default_factory=set)


def store(documents: list[Prepared], project: Project, embedder: Embedder) -> set[str]:
    """Store all of the documents or none. Returns the ids of those that replaced an earlier version."""
    return set(project.change(lambda graph: _pipeline().invoke(Batch(documents, graph, embedder)))["replaced"])


@cache
def _pipeline() -> CompiledStateGraph[Batch]:
    return StateGraph(Batch).add_sequence([("link", _link), ("write", _write)]).add_edge(START, "link").compile()


def _link(state: Batch) -> dict[str, Any]:
    variants = [variant for document in state.documents for variant in document.variants]
    return {"linked": link(variants, state.graph, state.embedder)}


def _write(state: Batch) -> dict[str, Any]:
    """Change the inputs, then derive again whatever they touch."""
    graph, linked = state.graph, state.linked
    ids = {document.record.id for document in state.documents}
    facts = graph.facts_of_documents(ids)
    replaced = graph.remove_documents(ids)
    graph.add_variants(
        [
            {
                "id": v.id,
                "name": v.name,
                "profile": v.model_dump_json(),
                "keys": v.keys,
                "vector": linked.vectors.get(v.id),
            }
            for v in linked.variants
        ]
    )
    graph.add_links([asdict(found) for found in linked.links])
    graph.add_documents([document.row for document in state.documents])

    formerly_named = set().union(*replaced.values())
    gone = graph.remove_unused_variants(formerly_named)
    heirs = {heir: row["entity"] for row in gone for heir in row["linked"]}
    named = {variant.id for document in state.documents for variant in document.variants}
    members, links = linked_members(named | formerly_named | heirs.keys(), graph)
    entities = assign_ids(cluster({name: member.variant for name, member in members.items()}, links), members, heirs)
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
    return {"replaced": set(replaced)}
