"""The statements that a project's writer may run, one method each."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from neo4j import ManagedTransaction

from kgbuilder.records import Record
from kgbuilder.store.database import Row
from kgbuilder.store.statements import edge_for, label_for, statement

NAME_DIMENSIONS = 64
# A source, a type and a target: by the entities' names, or by their ids.
NamedFact = tuple[str, str, str]


class Pair(NamedTuple):
    """Two entities and a relation type, in either direction: the unit in which facts are derived."""

    first: str
    type: str
    second: str


# How often each is stated, by whether the statement goes from its first entity to its second.
Tally = dict[Pair, Counter[bool]]


def oriented(source: str, kind: str, target: str) -> tuple[Pair, bool]:
    return Pair(min(source, target), kind, max(source, target)), source < target


@dataclass(frozen=True)
class StoredDocument:
    record: Record
    # The end and the id of each, in order.
    chunks: list[tuple[int, str]]
    # Those of its relation types that its schema calls symmetric.
    symmetric: list[str]

    @classmethod
    def of(cls, row: Row) -> "StoredDocument":
        return cls(stored_record(row), sorted(map(tuple, row["chunks"])), row["symmetric"])


def stored_record(row: Row) -> Record:
    return Record.model_validate({**json.loads(row["record"]), "text": row["text"]})


def embedding_property(project: str) -> str:
    return f"kg_embedding_{project}"


def terms_property(project: str) -> str:
    return f"kg_terms_{project}"


def index_name(project: str, kind: str) -> str:
    return f"kgbuilder_{project}_{kind}"


class Transaction:
    def __init__(self, inner: ManagedTransaction, project: str) -> None:
        self._inner = inner
        self._project = project

    def stored_variants(self, ids: Collection[str]) -> set[str]:
        return {row["id"] for row in self._run("reads/stored_variants", ids=ids)}

    def variants_by_key(self, keys: Collection[str], *, limit: int) -> list[Row]:
        return self._run("reads/variants_by_key", {"limit": limit}, keys=keys)

    def variants_by_vector(self, vectors: list[list[float]], *, neighbours: int, min_cosine: float) -> list[Row]:
        options = {"index": index_name(self._project, "names"), "neighbours": neighbours, "min_cosine": min_cosine}
        return self._run("reads/variants_by_vector", options, vectors=vectors)

    def linked_variants(self, ids: Collection[str], *, documents: int) -> list[Row]:
        return self._run("reads/linked_variants", {"documents": documents}, ids=ids)

    def variants_of_entities(self, ids: Collection[str]) -> set[str]:
        return {row["id"] for row in self._run("reads/variants_of_entities", ids=ids)}

    def documents(self, ids: Collection[str]) -> list[StoredDocument]:
        return list(map(StoredDocument.of, self._run("reads/documents", ids=ids)))

    def entities_of_documents(self, ids: Collection[str]) -> dict[tuple[str, str], str]:
        """By document and local id."""
        return {
            (row["id"], row["local_id"]): row["entity"] for row in self._run("reads/entities_of_documents", ids=ids)
        }

    def decisions(self, ids: Collection[str]) -> dict[str, str]:
        """As JSON, for those of the documents that have any."""
        return {row["id"]: row["decisions"] for row in self._run("reads/decisions", ids=ids)}

    def read(self, name: str, /, **parameters: Any) -> list[Row]:
        """As `Project.read`, but seeing this transaction's writes."""
        return self._inner.run(statement(f"reads/{name}"), project=self._project, **parameters).data()

    def documents_of_variants(self, ids: Collection[str]) -> set[str]:
        return {row["id"] for row in self._run("reads/documents_of_variants", ids=ids)}

    def variants_of_documents(self, ids: Collection[str]) -> dict[str, list[str]]:
        """For those of the documents that are stored."""
        return {row["id"]: row["variants"] for row in self._run("reads/variants_of_documents", ids=ids)}

    def facts_of_documents(self, ids: Collection[str]) -> Tally:
        tally: Tally = defaultdict(Counter)
        for row in self._run("reads/facts_of_documents", ids=ids):
            if row["source"] != row["target"]:
                pair, forward = oriented(row["source"], row["type"], row["target"])
                tally[pair][forward] += row["statements"]
        return tally

    def bases(self, entities: Collection[str]) -> dict[str, list[str] | None]:
        return {row["id"]: row["basis"] for row in self._run("reads/bases", ids=entities)}

    def details(self, variants: Collection[str]) -> list[Row]:
        """The descriptions and properties that documents give them."""
        return self._run("reads/details", ids=variants)

    def details_in(self, documents: Mapping[str, list[str] | None]) -> list[Row]:
        """The same for entities, each in some documents only."""
        return self._run("reads/details_in", rows=[{"id": key, "documents": ids} for key, ids in documents.items()])

    def statements(self, pairs: Iterable[Pair]) -> dict[Pair, list[Row]]:
        return _by_pair(self._run("reads/statements", rows=[pair._asdict() for pair in pairs]))

    def statements_in(self, documents: Mapping[Pair, list[str]]) -> dict[Pair, list[Row]]:
        rows = [{**pair._asdict(), "documents": ids} for pair, ids in documents.items()]
        return _by_pair(self._run("reads/statements_in", rows=rows))

    def add_variants(self, rows: list[Row]) -> None:
        self._run("writes/variants", {"property": embedding_property(self._project)}, rows=rows)

    def add_links(self, ends: Collection[tuple[str, str]]) -> None:
        self._run("writes/links", rows=ends)

    def set_links(self, rows: list[Row]) -> None:
        self._run("writes/verdicts", rows=rows)

    def set_decisions(self, decisions: dict[str, str]) -> None:
        self._run("writes/decisions", rows=[{"id": name, "decisions": text} for name, text in decisions.items()])

    def add_documents(self, rows: list[Row]) -> None:
        terms = {"terms": terms_property(self._project)}
        self._run("writes/documents", {"property": embedding_property(self._project)}, terms, rows=rows)

    def add_readings(self, rows: list[Row]) -> None:
        self._run("writes/readings", rows=rows)

    def remove_readings(self, ids: Collection[str]) -> None:
        """What was derived from them is left for the caller to derive again."""
        self._run("writes/remove_readings", ids=ids)

    def remove_chunks(self, ids: Collection[str]) -> None:
        self._run("writes/remove_chunks", ids=ids)

    def remove_documents(self, ids: Collection[str]) -> None:
        """Their readings and chunks must have gone first."""
        self._run("writes/remove_documents", ids=ids)

    def remove_unused_variants(self, ids: Collection[str]) -> list[Row]:
        return self._run("writes/remove_unused_variants", ids=ids)

    def assign_variants(self, entities: dict[str, str]) -> None:
        self._run("writes/assign_variants", rows=[{"variant": key, "entity": value} for key, value in entities.items()])

    def set_entities(self, rows: list[Row]) -> None:
        for kind, group in _by_type(rows).items():
            label = label_for(kind)
            self._run("writes/entities", {"label": label}, {"label": label}, rows=group)

    def remove_entities(self, ids: Collection[str]) -> None:
        self._run("writes/remove_entities", ids=ids)

    def derive_mentions(self, document_ids: Collection[str]) -> None:
        self._run("writes/mentions", ids=document_ids)

    def remove_facts(self, pairs: Iterable[Pair]) -> list[Row]:
        return self._run_by_edge("writes/remove_facts", [pair._asdict() for pair in pairs])

    def add_facts(self, rows: list[Row]) -> dict[NamedFact, NamedFact]:
        """Returns each edge's names, by its ids."""
        return {tuple(row["ids"]): tuple(row["names"]) for row in self._run_by_edge("writes/facts", rows)}

    def _run_by_edge(self, name: str, rows: list[Row]) -> list[Row]:
        # One statement a type: early 5.26 releases cache the first value of a dynamic relationship type.
        groups = _by_type(rows).items()
        return [row for kind, group in groups for row in self._run(name, None, {"edge": edge_for(kind)}, rows=group)]

    def _run(
        self, name: str, options: Row | None = None, identifiers: dict[str, str] | None = None, **batch: Collection[Any]
    ) -> list[Row]:
        """Every statement unwinds one list, so an empty one saves the round trip."""
        ((key, items),) = batch.items()
        if not items:
            return []
        parameters = {"project": self._project, key: list(items), **(options or {})}
        result = self._inner.run(statement(name, **(identifiers or {})), parameters)
        columns = result.keys()
        return [dict(zip(columns, record, strict=True)) for record in result]  # `data()` would copy every value.


def _by_pair(rows: list[Row]) -> dict[Pair, list[Row]]:
    return {Pair(row["first"], row["type"], row["second"]): row["statements"] for row in rows}


def _by_type(rows: list[Row]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row["type"]].append(row)
    return groups
