"""A project's nodes and edges as lines of JSON, and back. Nothing is linked again, so nothing can differ."""

import base64
import hashlib
import json
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter, ValidationError

from kgbuilder.errors import ConfigurationError, KGBuilderError
from kgbuilder.store.database import Database, Row
from kgbuilder.store.migrations import FORMAT_VERSION, migrate
from kgbuilder.store.project import Project
from kgbuilder.store.statements import statement
from kgbuilder.store.transaction import embedding_property, terms_property
from kgbuilder.terms import indexed

BACKUP_FORMAT = 1
BATCH = 500
# Each of these has a unique id within a project.
Keyed = Literal["Document", "Chunk", "Entity", "KgVariant", "KgKey", "KgDecision", "KgSource", "KgRun", "KgFailure"]
_KEYED: tuple[str, ...] = Keyed.__args__  # type: ignore[attr-defined]


class _Header(BaseModel):
    kgbuilder_backup: int
    graph_format: int
    project: str
    embedding_model: str


class _Node(BaseModel):
    node: Keyed
    labels: list[str]
    properties: Row
    # Little-endian 32-bit floats, in base 64.
    vector: str | None = None


class _Edge(BaseModel):
    edge: str
    source: tuple[Keyed, str]
    target: tuple[Keyed, str]
    properties: Row


_ITEM: TypeAdapter[_Node | _Edge] = TypeAdapter(_Node | _Edge)


def backup_lines(database: Database, project: Project) -> Iterator[str]:
    """A header, the nodes, the edges and a checksum. Writers wait until the last line has been taken."""
    checksum = hashlib.sha256()
    for item in _items(database, project):
        line = json.dumps(item, default=str)
        checksum.update(line.encode())
        yield line
    yield json.dumps({"sha256": checksum.hexdigest()})


def restore(lines: Iterable[bytes], name: str, database: Database, project_name: str) -> None:
    """Into a project that has no documents or entities. Until it is done, other writers are refused."""
    verified = _verified(lines, name)
    header = _header(next(verified, b""), name)
    migrate(database)
    project = Project(database, project_name, header.embedding_model)
    project.begin_restore()
    try:
        _wipe(database, project)
        dimensions = 0
        while batch := [_ITEM.validate_json(line) for line in islice(verified, BATCH)]:
            dimensions = (
                _write_nodes([item for item in batch if isinstance(item, _Node)], database, project) or dimensions
            )
            _write_edges([item for item in batch if isinstance(item, _Edge)], database, project)
        migrate(database, since=header.graph_format)
        project.finish_restore(dimensions)
    except (KGBuilderError, ValueError, struct.error) as error:
        with suppress(KGBuilderError):
            if project.is_reachable:
                _wipe(database, project)
                project.finish_restore(0)
        raise error if isinstance(error, KGBuilderError) else _damaged(name) from None


def _items(database: Database, project: Project) -> Iterator[Row]:
    with database.streaming() as rows:
        locked = list(rows(statement("writes/lock"), project=project.name))
        if not locked:
            raise ConfigurationError(f"The project {project.name!r} holds nothing to back up. Check --project.")
        project.require_whole(locked[0])
        versions = {"kgbuilder_backup": BACKUP_FORMAT, "graph_format": FORMAT_VERSION}
        yield {**versions, "project": project.name, "embedding_model": locked[0]["embedding_model"]}
        for label in _KEYED:
            for row in rows(statement("reads/backup_nodes", label=label), project=project.name):
                vector = row["properties"].pop(embedding_property(project.name), None)
                row["properties"].pop(terms_property(project.name), None)
                packed = vector and base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
                yield {"node": label, **row, **({"vector": packed} if packed else {})}
        for label in _KEYED:
            for row in rows(statement("reads/backup_edges", label=label), project=project.name, keyed=_KEYED):
                yield {**row, "source": [label, row["source"]]}


def _verified(lines: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Every line but the last, which must be their checksum."""
    checksum = hashlib.sha256()
    remaining = filter(None, (line.removeprefix(b"\xef\xbb\xbf").strip() for line in lines))
    line = next(remaining, b"")
    while line and not line.startswith(b'{"sha256"'):
        checksum.update(line)
        yield line
        line = next(remaining, b"")
    if line != json.dumps({"sha256": checksum.hexdigest()}).encode() or next(remaining, None):
        raise _damaged(name)


def _header(line: bytes, name: str) -> _Header:
    try:
        header = _Header.model_validate_json(line)
    except ValidationError:
        raise ConfigurationError(
            f"{name} is no backup in UTF-8. Make one with `export --format backup`, or load records without --restore."
        ) from None
    if header.kgbuilder_backup > BACKUP_FORMAT or header.graph_format > FORMAT_VERSION:
        raise ConfigurationError(f"{name} was written by a newer kgbuilder. Upgrade kgbuilder.")
    return header


def _damaged(name: str) -> ConfigurationError:
    return ConfigurationError(f"{name} is cut short or damaged, so nothing was restored. Use another copy of it.")


def _wipe(database: Database, project: Project) -> None:
    for label in _KEYED:
        while database.write(statement("writes/wipe", label=label), project=project.name, limit=BATCH)[0]["nodes"]:
            pass


def _write_nodes(nodes: list[_Node], database: Database, project: Project) -> int:
    """Returns the size of their chunks' vectors, if they have any."""
    groups: dict[str, list[Row]] = defaultdict(list)
    dimensions = 0
    for node in nodes:
        packed = base64.b64decode(node.vector or "")
        vector = list(struct.unpack(f"<{len(packed) // 4}f", packed))
        properties = _ours(node, project)
        if node.node == "Chunk":
            dimensions = len(vector)
            properties[terms_property(project.name)] = indexed(str(properties.get("text")))
        groups[node.node].append({"labels": node.labels, "properties": properties, "vector": vector or None})
    for label, rows in groups.items():
        cypher = statement("writes/restore_nodes", label=label)
        database.write(cypher, project=project.name, property=embedding_property(project.name), rows=rows)
    return dimensions


def _write_edges(edges: list[_Edge], database: Database, project: Project) -> None:
    groups: dict[tuple[str, str, str], list[Row]] = defaultdict(list)
    for edge in edges:
        row = {"source": edge.source[1], "target": edge.target[1], "properties": _ours(edge, project)}
        groups[edge.source[0], edge.edge, edge.target[0]].append(row)
    for (source, kind, target), rows in groups.items():
        cypher = statement("writes/restore_edges", source=source, edge=kind, target=target)
        database.write(cypher, project=project.name, rows=rows)


def _ours(item: _Node | _Edge, project: Project) -> dict[str, Any]:
    """The backup may come from a project of another name."""
    return {key: project.name if key == "kg_project" else value for key, value in item.properties.items()}
