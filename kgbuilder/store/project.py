"""One project's part of the database: its indexes, its bookkeeping, and the way into a write."""

import json
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from neo4j import ManagedTransaction

from kgbuilder.errors import ConfigurationError
from kgbuilder.records import Failure, Record
from kgbuilder.store.database import Database, Row
from kgbuilder.store.statements import statement
from kgbuilder.store.transaction import Transaction, embedding_property, vector_index

T = TypeVar("T")
PAGE = 50


@dataclass(frozen=True)
class Version:
    """What tells whether a stored document needs work."""

    content_hash: str
    fingerprint: dict[str, str]
    record_hash: str
    file: str | None


class Project:
    def __init__(self, database: Database, name: str, embedding_model: str) -> None:
        self._database = database
        self._embedding_model = embedding_model
        self.name = name

    def check_embedding_model(self) -> None:
        self._require_our_model(self._read("project"))

    def create(self, dimensions: int) -> None:
        self._write("project", embedding_model=self._embedding_model)
        self.check_embedding_model()
        for label, suffix in (("Chunk", "chunks"), ("KgVariant", "names")):
            index = vector_index(self.name, suffix)
            cypher = statement("writes/vector_index", index=index, label=label, property=embedding_property(self.name))
            self._database.define(cypher, dimensions=dimensions)
            self._read("await_index", index=index)

    def change(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` in one transaction, as the project's only writer."""

        def locked(inner: ManagedTransaction) -> T:
            self._require_our_model(inner.run(statement("writes/lock"), project=self.name).data())
            return work(Transaction(inner, self.name))

        return self._database.transact(locked)

    def versions(self, ids: list[str]) -> dict[str, Version]:
        return {
            row["id"]: Version(row["content_hash"], json.loads(row["fingerprint"]), row["record_hash"], row["file"])
            for row in self._read("versions", ids=ids)
        }

    def records(self) -> Iterator[tuple[Record, dict[str, str]]]:
        """Each record, with the graph's id for each of its own entity ids."""
        after = ""
        while rows := self._read("records", after=after, limit=PAGE):
            for row in rows:
                record = Record.model_validate({**json.loads(row["record"]), "text": row["text"]})
                after = record.id
                yield record, dict(row["entity_ids"])

    def sources(self) -> dict[str, Path]:
        return {row["name"]: Path(json.loads(row["folder"])) for row in self._read("sources")}

    def source_files(self, name: str) -> dict[str, set[str]]:
        """The content hashes of each stored file's documents."""
        return {row["file"]: set(row["hashes"]) for row in self._read("source_files", prefix=f"{name}/")}

    def claim_source(self, name: str, folder: Path, previous: Path | None) -> Path:
        """The folder that has the name afterwards: another process may have claimed it first."""
        # As JSON, because a path need not be valid Unicode.
        rows = self._write("source", name=name, folder=json.dumps(str(folder)), previous=json.dumps(str(previous)))
        return Path(json.loads(rows[0]["folder"]))

    def counts(self) -> dict[str, int]:
        return self._read("counts")[0]

    def failures(self) -> list[Failure]:
        return [Failure(**row) for row in self._read("failures")]

    def update_failures(self, *, cleared: list[str], added: list[Failure]) -> None:
        self._write("clear_failures", ids=cleared)
        self._write("failures", rows=[{"document": f.document[:1100], "message": f.message} for f in added])

    def runs(self) -> list[Row]:
        return [row["run"] for row in self._read("runs")]

    def add_run(self, **values: str | int) -> None:
        self._write("run", id=str(uuid.uuid4()), values=values)

    def _require_our_model(self, rows: list[Row]) -> None:
        if rows and (stored := rows[0]["embedding_model"]) != self._embedding_model:
            raise ConfigurationError(
                f"The project {self.name!r} was embedded with {stored}, not {self._embedding_model}. Set "
                f"KGBUILDER_EMBEDDING_MODEL={stored}, or `export` it and `load` it into a new project."
            )

    def _read(self, name: str, /, **parameters: Any) -> list[Row]:
        return self._database.read(statement(f"reads/{name}"), project=self.name, **parameters)

    def _write(self, name: str, /, **parameters: Any) -> list[Row]:
        return self._database.write(statement(f"writes/{name}"), project=self.name, **parameters)
