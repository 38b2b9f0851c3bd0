"""Whole runs, through the API and the command line."""

import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from langchain_core.document_loaders import BaseLoader
from langchain_core.documents import Document

from kgbuilder import KGBuilderError, KnowledgeGraph
from tests.helpers import facts, run, snapshot, write

FACT = "Ann Lee works for Acme Mills."


def test_a_second_ingest_changes_nothing_and_calls_no_model(endpoint, graph):
    write("notes/a.md", FACT), write("notes/b.txt", "Bob Ek works for Acme Mills.")
    assert graph.ingest("notes").added == 2
    before, calls = snapshot(graph, exact=True), len(endpoint.calls)
    code = (
        "import sys, kgbuilder; report = kgbuilder.KnowledgeGraph().ingest('notes'); "
        "print(report.unchanged, 'sentence_transformers' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["2", "False"]
    assert (snapshot(graph, exact=True), len(endpoint.calls)) == (before, calls)


def test_a_changed_file_or_configuration_is_extracted_again(endpoint, graph):
    write("notes/a.md", FACT)
    graph.ingest("notes")
    write("notes/a.md", "Ann Lee works for Zenith Works.")
    assert graph.ingest("notes/a.md").replaced == 1
    assert facts(graph) == [("Ann Lee", "WORKS_FOR", "Zenith Works")]
    with KnowledgeGraph(model="openai:another") as other:
        assert other.ingest("notes").replaced == 1


def test_a_failure_keeps_the_old_version_and_shows_until_it_is_mended(endpoint, graph):
    write("notes/a.md", FACT)
    graph.ingest("notes")
    write("notes/a.md", b"\0\1\2")
    graph.ingest("notes")
    assert ([f["document"] for f in graph.status()["failures"]], len(facts(graph))) == (["notes/a.md"], 1)
    write("notes/a.md", FACT)
    graph.ingest("notes")
    assert graph.status()["failures"] == []


def test_a_moved_folder_is_the_same_corpus_and_a_namesake_is_not(endpoint, graph):
    write("old/notes/a.md", FACT), write("other/notes/a.md", "Bob Ek works for Zenith Works.")
    graph.ingest("old/notes")
    with pytest.raises(KGBuilderError, match="--source"):
        graph.ingest("other/notes")
    shutil.move("old", "new")
    assert graph.ingest("new/notes").unchanged == 1
    graph.ingest("other/notes", source="theirs")
    assert [found.id for found in graph.export()] == ["notes/a.md", "theirs/a.md"]


def ids(graph):
    return [found.id for found in graph.export()]


def test_a_line_cannot_take_the_id_of_another_files_line(endpoint, graph):
    write("j/a.jsonl", json.dumps({"id": 1, "text": FACT}))
    write("j/b.jsonl", json.dumps({"id": 1, "text": "Bob Ek works for Zenith Works."}))
    graph.ingest("j/a.jsonl")
    (failure,) = graph.ingest("j/b.jsonl").failures
    assert (failure.document, failure.message) == ("j/b.jsonl", "j/a.jsonl already has the id '1'. Give each its own.")
    assert facts(graph) == [("Ann Lee", "WORKS_FOR", "Acme Mills")]
    write("j/a.jsonl", json.dumps({"id": 2, "text": FACT}))
    assert (graph.ingest("j/b.jsonl").replaced, graph.status()["failures"]) == (1, [])


@pytest.mark.parametrize("loaded", [True, False])
@pytest.mark.parametrize(
    ("stored", "found", "edited", "is_same"),
    [("ab", "a", True, False), ("abc", "a", False, False), ("ab", "a", False, True), ("abcd", "abc", True, True)],
)
def test_only_the_same_corpus_takes_over_a_name(endpoint, graph, loaded, stored, found, edited, is_same):
    for name in stored:
        write(f"old/docs/{name}.md", FACT)
    for name in found:
        write(f"new/docs/{name}.md", FACT + " More." * edited)
    graph.load(graph.extract("old/docs")) if loaded else graph.ingest("old/docs")
    shutil.rmtree("old")
    if not is_same:
        with pytest.raises(KGBuilderError, match="--source docs if it is the same"):
            graph.ingest("new/docs")
    report = graph.ingest("new/docs", source=None if is_same else "docs")
    assert report.replaced + report.unchanged == len(found)


@pytest.mark.parametrize("outer", [[], ["corpus/b.md"]])
def test_a_source_moves_with_the_folder_around_it(endpoint, graph, outer):
    for name in ("corpus/sub/a.md", *outer):
        write(f"old/{name}", FACT)
    graph.ingest("old/corpus/sub/a.md"), graph.ingest("old/corpus")
    shutil.move("old", "new")
    graph.ingest("new/corpus")
    assert ids(graph) == [*outer, "sub/a.md"]


def test_a_known_folder_gets_no_second_name(endpoint, graph):
    write("r/sub/a.md", FACT)
    graph.ingest("r")
    for folder in ("r", "r/sub"):
        with pytest.raises(KGBuilderError, match="already belongs to the source 'r'"):
            graph.ingest(folder, source="zz")
    graph.ingest(write("r/new/b.md", FACT), source="zz")
    assert ids(graph) == ["r/sub/a.md", "zz/b.md"]


def test_failures_clear_under_what_is_read_again(endpoint, graph):
    write("f/gone.md", ""), write("f2/stays.md", "")
    graph.ingest("f", "f2"), graph.load(write("r.jsonl", '{"id": "a"}'))
    assert len(graph.status()["failures"]) == 3
    Path("f/gone.md").unlink()
    graph.ingest("f"), graph.load(write("r.jsonl", '{"id": "a", "text": "x"}'))
    assert [failure["document"] for failure in graph.status()["failures"]] == ["f2/stays.md"]


def test_a_loader_that_raises_is_one_failure(endpoint, graph):
    class Pages(BaseLoader):
        broken = True

        def lazy_load(self):
            yield Document(FACT, id="1")
            if self.broken:
                raise RuntimeError("bad page")

    (failure,) = graph.ingest(Pages(), Document(FACT, id="2")).failures
    assert (failure.document, "bad page" in failure.message, ids(graph)) == ("Pages", True, ["1", "2"])
    Pages.broken = False
    graph.ingest(Pages())
    assert graph.status()["failures"] == []


def test_langchain_documents_and_loaders(endpoint, graph):
    class Pages(BaseLoader):
        def lazy_load(self):
            for firm in ("Acme Mills", "Zenith Works"):
                yield Document(f"Bob Ek works for {firm}.", metadata={"source": "x.pdf", "path": Path("x.pdf")})

    assert graph.ingest([Document(FACT, id="a")], Pages()).added == 3
    assert len(facts(graph)) == 3


def test_extract_then_load_is_ingest(endpoint, graph):
    write("notes/a.md", FACT), write("notes/many.jsonl", json.dumps({"id": "x", "text": FACT, "lang": "en"}))
    loaded = run("load", "-", "--json", stdin=run("extract", "notes").stdout)
    assert (loaded.returncode, json.loads(loaded.stdout)["added"]) == (0, 2)
    assert graph.ingest("notes").unchanged == 2
    exported = [json.loads(line) for line in run("export", "--format", "jsonl").stdout.splitlines()]
    assert [(row["id"], row["metadata"]) for row in exported] == [("notes/a.md", {}), ("x", {"lang": "en"})]
    status = json.loads(run("status", "--json").stdout)
    assert (status["documents"], status["entities"], status["relations"]) == (2, 2, 1)


def test_one_bad_file_does_not_stop_the_others(endpoint, project):
    write("notes/b.md", "Ann Lee works for Acme Mills \x1b[2J.")
    Path("notes/a.md").symlink_to("nowhere")
    result = run("ingest", "notes", "-", stdin="Nothing to see.")
    assert result.returncode == 1
    assert "2 added" in result.stdout
    assert "(Ann Lee)-[WORKS_FOR]->(Acme Mills)" in result.stdout
    assert "notes/a.md: Cannot read it" in result.stderr
    assert "no entities were found" in result.stderr


def test_an_empty_folder_says_so(endpoint, project):
    assert "No documents were found" in run("ingest", ".").stderr


def test_query_output_holds_no_control_codes_or_markup(project):
    cypher = "RETURN '[red]\\u001b[2J\\u009b' AS text"
    assert "[red]\\u001b[2J\\u009b" in run("query", cypher).stdout
    assert json.loads(run("query", cypher, "--json").stdout) == [{"text": "[red]\x1b[2J\x9b"}]


def test_query_prints_only_what_json_allows(project):
    assert (
        run("query", "RETURN 0.0/0.0 AS x, [1.0/0.0, 1.5] AS y", "--json").stdout == '[{"x": null, "y": [null, 1.5]}]\n'
    )


@pytest.mark.parametrize(
    ("arguments", "variables", "message"),
    [
        (["ingest", "nowhere"], {}, "nowhere does not exist"),
        (["load", "nowhere"], {}, "nowhere does not exist"),
        (["ingest", ".", "--schema", "nowhere"], {}, "Cannot read the schema"),
        (["ingest", ".", "--model", "anthropic:x"], {}, "ANTHROPIC_API_KEY"),
        (["status"], {"NEO4J_PASSWORD": "wrong"}, "NEO4J_PASSWORD"),
        (["status"], {"NEO4J_DATABASE": "absent"}, "NEO4J_DATABASE"),
        (["status"], {"NEO4J_URI": "bolt://127.0.0.1:{closed}"}, "Cannot reach Neo4j"),
        (["status"], {"NEO4J_URI": "neo4j+s://127.0.0.1:{closed}"}, "Cannot reach Neo4j"),
        (["status"], {"NEO4J_URI": "http://127.0.0.1:{closed}"}, "neo4j://host:7687"),
    ],
)
def test_wrong_configuration_gives_one_message(project, monkeypatch, arguments, variables, message):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name, value in variables.items():
            monkeypatch.setenv(name, value.format(closed=closed.getsockname()[1]))
        result = run(*arguments)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert message in result.stderr


@pytest.mark.parametrize("arguments", [["--help"], ["status"], ["query", "RETURN 1"], ["sync", "notes"]])
def test_quick_commands_import_nothing_heavy(endpoint, graph, arguments):
    assert graph.sync(write("notes/a.md", "Ann Lee works for Acme Mills.").parent).added == 1
    command = [sys.executable, "-X", "importtime", "-m", "kgbuilder", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "kgbuilder.api" in imported
    assert [name for name in imported if name.startswith(("torch", "langchain", "langgraph"))] == []
