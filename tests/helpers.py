import io
import logging
import re
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
from langchain_core.documents import Document

from kgbuilder import KnowledgeGraph
from kgbuilder.cli import main

ROOT = Path(__file__).parents[1]
TYPES = {"P": "Person", "O": "Organization", "L": "Location", "T": "Thing", "D": "Date"}


def record(name, text, entities, relations=(), **more):
    """Entities as {spelling: type}; relations as (source, type, target) and perhaps further fields."""
    return {
        "id": name,
        "text": text,
        "entities": [
            {"id": spelling, "type": kind, "mentions": [m.span() for m in re.finditer(re.escape(spelling), text)]}
            for spelling, kind in entities.items()
        ],
        "relations": [
            {"source": s, "type": k, "target": t, **(rest[0] if rest else {})} for s, k, t, *rest in relations
        ],
        **more,
    }


def marked(name, markup, relations=(), **more):
    """Each `[O Acme]` is an entity of its own; relations give their ends by position."""
    text, entities = "", []
    pieces = re.split(r"\[([POLTD]) (.+?)\]", markup)
    for before, letter, spelling in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
        text += before + spelling
        mentions = [(len(text) - len(spelling), len(text))]
        entities.append({"id": str(len(entities)), "type": TYPES[letter], "mentions": mentions})
    return {**record(name, text + pieces[-1], {}, relations, **more), "entities": entities}


def extract(text, **settings):
    (found,) = KnowledgeGraph(**settings).extract(Document(text, id="d"))
    return found


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def corpus(folder, size):
    """Documents for the scripted endpoint, each with one person at two of three firms."""
    people = [f"{first} {last}" for last in ("Berg", "Holm", "Lund", "Moe") for first in "Al Bo Cy Ed Fi Gus".split()]
    firms = ["Acme Mills", "Zenith Works", "Kestrel Docks"]
    for n, person in enumerate(people[:size]):
        write(f"{folder}/{n}.md", f"{person} works for {firms[n % 3]}. {person} works for {firms[n % 3 - 1]}.")
    return Path(folder)


def run(*arguments, stdin=""):
    """The command line, in this process: a new one would spend most of its time importing PyTorch."""
    out, err, log = io.StringIO(), io.StringIO(), logging.getLogger("kgbuilder")
    streams = {"stdin": io.TextIOWrapper(io.BytesIO(stdin.encode())), "stdout": out, "stderr": err}
    with (
        patch.multiple(sys, argv=["kgbuilder", *map(str, arguments)], excepthook=sys.excepthook, **streams),
        patch.multiple(log, handlers=[], propagate=True),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    log.setLevel(logging.NOTSET)
    return subprocess.CompletedProcess(arguments, ended.value.code, out.getvalue(), err.getvalue())


def spawn(*arguments):
    """The command line, in a process of its own."""
    command = [sys.executable, "-m", "kgbuilder", *map(str, arguments)]
    result = subprocess.run(command, input="", capture_output=True, encoding="utf-8", timeout=600)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def names(graph):
    return sorted(row["n"] for row in graph.query("MATCH (e:Entity {kg_project: $project}) RETURN e.name AS n"))


def facts(graph):
    rows = graph.query("MATCH (a:Entity {kg_project: $project})-[r]->(b:Entity) RETURN [a.name, type(r), b.name] AS f")
    return sorted(tuple(row["f"]) for row in rows)


def stated(found):
    """A record's facts by name."""
    named = {entity.id: entity.name for entity in found.entities}
    return {(named[relation.source], relation.type, named[relation.target]) for relation in found.relations}


def visible(graph):
    """Entities, facts and mentions: the graph without its inputs."""
    return [row for row in snapshot(graph) if "'Entity'" in row[0] or "'MENTIONS'" in row[1]]


def snapshot(graph, *, exact=False):
    """The project's whole graph. Unless `exact`, entities go by their name, and runs are left out."""

    def node(labels, properties):
        if not exact and "Entity" in labels:
            properties = {key: value for key, value in properties.items() if key != "id"}
        return repr((sorted(labels), sorted((k, v) for k, v in properties.items() if k != "kg_project")))

    rows = graph.query(
        "MATCH (a {kg_project: $project}) WHERE $exact OR NOT (a:KgRun OR a:KgSource) OPTIONAL MATCH (a)-[r]->(b) "
        "RETURN labels(a) AS la, a, r, labels(b) AS lb, b, elementId(a) + coalesce(elementId(r), '') AS element",
        {"exact": exact},
    )
    return sorted(
        (node(r["la"], r["a"]), node([], r["r"] or {}), node(r["lb"] or [], r["b"] or {}), r["element"] * exact)
        for r in rows
    )
