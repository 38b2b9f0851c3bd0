"""One project's part of the database: its indexes, its bookkeeping, and the way into a write."""

import json
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from neo4j import ManagedTransaction

from kgbuilder.errors import ConfigurationError
from kgbuilder.records import Document, Failure, Record
from kgbuilder.store.database import Database, Row
from kgbuilder.store.search import Finder
from kgbuilder.store.statements import edge_for, statement
from kgbuilder.store.transaction import (
    NAME_DIMENSIONS,
    StoredDocument,
    Transaction,
    embedding_property,
    index_name,
    stored_record,
    terms_property,
)

T = TypeVar("T")
PAGE = 50
KEPT_RUNS = 1000
RESTORE = "load --restore"
DEFAULT_EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Version:
    """What tells whether a stored document needs work."""

    content_hash: str
    fingerprint: dict[str, str]
    record_hash: str
    file: str | None

    def is_of(self, document: Document, fingerprint: dict[str, str]) -> bool:
        return (self.content_hash, self.fingerprint, self.file) == (document.content_hash(), fingerprint, document.file)


@dataclass(frozen=True)
class Exported:
    record: Record
    # The graph's id for each of the record's own.
    entity_ids: dict[str, str]
    # The positions of the relations that have an edge: the others were rejected, or their ends merged.
    facts: set[int]


class Project:
    def __init__(self, database: Database, name: str, embedding_model: str | None) -> None:
        self._database = database
        self._chosen_model = embedding_model
        self.name = name

    @cached_property
    def embedding_model(self) -> str:
        """The one that was chosen, or else the project's own."""
        stored = self.read("project")
        return self._chosen_model or (stored[0]["embedding_model"] if stored else DEFAULT_EMBEDDING_MODEL)

    @property
    def is_reachable(self) -> bool:
        return not self._database.is_down

    def check_usable(self) -> None:
        self._require_our_model(self.read("project"))

    def create(self, dimensions: int) -> None:
        self._write("project", embedding_model=self.embedding_model)
        self.check_usable()
        self._create_indexes(dimensions)

    def reembed(self, embed: Callable[[list[str]], list[list[float]]], dimensions: int) -> int:
        """Replace every chunk's vector, and return their number. Until the last is done, other writers are refused."""
        for row in self.read("project"):
            self.require_whole(row, but="reembed")
        self._mark_unfinished("reembed")
        self._remove_chunk_index()
        vectors, after, count = embedding_property(self.name), "", 0
        while rows := self.read("chunk_texts", after=after, limit=10 * PAGE):
            embedded = zip(rows, embed([row["text"] for row in rows]), strict=True)
            self._write("vectors", property=vectors, rows=[{"id": row["id"], "vector": v} for row, v in embedded])
            after, count = rows[-1]["id"], count + len(rows)
        self._create_indexes(dimensions)
        self._mark_unfinished(None)
        return count

    def begin_restore(self) -> None:
        """What an interrupted restore left may be overwritten."""

        def begin(inner: ManagedTransaction) -> None:
            inner.run(statement("writes/project"), project=self.name, embedding_model=self.embedding_model)
            state = inner.run(statement("writes/lock"), project=self.name).data()[0]
            counts = Transaction(inner, self.name).read("counts")[0]
            if state["unfinished"] != RESTORE and (counts["documents"] or counts["entities"]):
                raise ConfigurationError(
                    f"The project {self.name!r} is not empty. Restore under another name, with --project NAME."
                )
            mark = {"project": self.name, "embedding_model": self.embedding_model, "command": RESTORE}
            inner.run(statement("writes/unfinished"), mark)

        self._database.transact(begin)
        self._remove_chunk_index()  # It may be of another model's size.

    def finish_restore(self, dimensions: int) -> None:
        if dimensions:
            self._create_indexes(dimensions)
        self._mark_unfinished(None)

    def change(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` in one transaction, as the project's only writer."""

        def locked(inner: ManagedTransaction) -> T:
            self._require_our_model(inner.run(statement("writes/lock"), project=self.name).data())
            return work(Transaction(inner, self.name))

        return self._database.transact(locked)

    def is_empty(self) -> bool:
        """For a search, which needs whole indexes of this model's vectors."""
        self.check_usable()
        return not self.read("any_chunk")[0]["found"]

    def stream(self, *names: str) -> Iterator[tuple[str, Row]]:
        """The `item`s of these statements in `cypher/reads/`, as they are read. Writers wait until the last."""
        with self._database.streaming() as rows:
            list(rows(statement("writes/lock"), project=self.name))
            for name in names:
                yield from ((name, row["item"]) for row in rows(statement(f"reads/{name}"), project=self.name))

    def search(self, work: Callable[[Finder], T]) -> T:
        return self._database.reading(lambda run: work(Finder(run, self.name)))

    def versions(self, ids: list[str]) -> dict[str, Version]:
        return _versions(self.read("versions", ids=ids)) if ids else {}

    def versions_in(self, source: str) -> dict[str, Version]:
        """Of the documents that came from its files."""
        return _versions(self.read("versions_in", prefix=f"{source}/"))

    def documents(self, ids: list[str]) -> Iterator[StoredDocument]:
        for start in range(0, len(ids), PAGE):
            yield from map(StoredDocument.of, self.read("documents", ids=ids[start : start + PAGE]))

    def chunk_vectors(self, ids: list[str]) -> dict[str, list[float]]:
        """Of these documents' chunks, by text."""
        rows = self.read("chunk_vectors", ids=ids, property=embedding_property(self.name))
        return {row["text"]: row["vector"] for row in rows if row["vector"]}

    def records(self) -> Iterator[Exported]:
        def page(inner: ManagedTransaction) -> list[Row]:
            # Neo4j has no snapshots, so a long read could meet both sides of a commit.
            inner.run(statement("writes/lock"), project=self.name)
            return Transaction(inner, self.name).read("records", after=after, limit=PAGE)

        after = ""
        while rows := self._database.transact(page):
            for row in rows:
                record = stored_record(row)
                after = record.id
                facts = {position for position, kind, edges in row["statements"] if edge_for(kind) in edges}
                yield Exported(record, dict(row["entity_ids"]), facts)

    def sources(self) -> dict[str, Path]:
        return {row["name"]: Path(json.loads(row["folder"])) for row in self.read("sources")}

    def claim_source(self, name: str, folder: Path, previous: Path | None) -> Path:
        """The folder that has the name afterwards: another process may have claimed it first."""
        # As JSON, because a path need not be valid Unicode.
        rows = self._write("source", name=name, folder=json.dumps(str(folder)), previous=json.dumps(str(previous)))
        return Path(json.loads(rows[0]["folder"]))

    def counts(self) -> dict[str, int]:
        return self.read("counts")[0]

    def failures(self) -> list[Failure]:
        return [Failure(**row) for row in self.read("failures")]

    def update_failures(self, *, cleared: list[str], added: list[Failure]) -> None:
        self._write("clear_failures", ids=cleared)
        self._write("failures", rows=[{**dict(failure), "document": failure.document[:1100]} for failure in added])

    def runs(self) -> list[Row]:
        return self.read("runs")

    def add_run(self, **values: str | int | None) -> None:
        self._write("run", id=str(uuid.uuid4()), values=values, kept=KEPT_RUNS)

    def read(self, name: str, /, **parameters: Any) -> list[Row]:
        """The rows of a statement in `cypher/reads/`."""
        return self._database.read(statement(f"reads/{name}"), project=self.name, **parameters)

    def require_whole(self, state: Row, *, but: str | None = None) -> None:
        if state["unfinished"] not in {None, but}:
            raise ConfigurationError(
                f"`kgbuilder {state['unfinished']}` has not finished in the project {self.name!r}. If it is not "
                "running, run it again."
            )

    def _create_indexes(self, dimensions: int) -> None:
        for label, suffix, size in (("Chunk", "chunks", dimensions), ("KgVariant", "names", NAME_DIMENSIONS)):
            index = index_name(self.name, suffix)
            cypher = statement("writes/vector_index", index=index, label=label, property=embedding_property(self.name))
            self._database.define(cypher, dimensions=size)
            self.read("await_index", index=index)
        index = index_name(self.name, "text")
        self._database.define(statement("writes/text_index", index=index, property=terms_property(self.name)))
        self.read("await_index", index=index)

    def _remove_chunk_index(self) -> None:
        self._database.define(statement("writes/remove_index", index=index_name(self.name, "chunks")))

    def _mark_unfinished(self, command: str | None) -> None:
        self._write("unfinished", embedding_model=self.embedding_model, command=command)

    def _require_our_model(self, rows: list[Row]) -> None:
        for row in rows:
            self.require_whole(row)
        if rows and (stored := rows[0]["embedding_model"]) != self.embedding_model:
            raise ConfigurationError(
                f"The project {self.name!r} was embedded with {stored}, not {self.embedding_model}. Unset "
                "KGBUILDER_EMBEDDING_MODEL to keep that, or change the project's with `kgbuilder reembed`."
            )

    def _write(self, name: str, /, **parameters: Any) -> list[Row]:
        return self._database.write(statement(f"writes/{name}"), project=self.name, **parameters)


def _versions(rows: list[Row]) -> dict[str, Version]:
    return {
        row["id"]: Version(row["content_hash"], json.loads(row["fingerprint"]), row["record_hash"], row["file"])
        for row in rows
    }
