"""`export --format backup` and `load --restore`."""

import subprocess
import sys
from pathlib import Path

import pytest

from kgbuilder import KGBuilderError, KnowledgeGraph
from kgbuilder.store import backup
from tests.helpers import corpus, facts, names, run, write

EVERYTHING = """
MATCH (a {kg_project: $project}) WHERE NOT a:KgProject OPTIONAL MATCH (a)-[r]->(b)
RETURN labels(a) AS labels, a, a['kg_embedding_' + $project] AS vector, r, b.id AS b
"""


def everything(graph):
    """With ids and vectors."""

    def plain(properties):
        return sorted((key, value) for key, value in (properties or {}).items() if key != "kg_project")

    rows = graph.query(EVERYTHING)
    return sorted(repr((sorted(r["labels"]), plain(r["a"]), r["vector"], plain(r["r"]), r["b"])) for r in rows)


@pytest.fixture
def saved(endpoint, graph):
    graph.sync(corpus("n", 3))
    return run("export", "--format", "backup").stdout


def test_a_backup_comes_back_whole(endpoint, graph):
    graph.import_entities(write("known.csv", "id,name,type\nF1,Acme Mills,Organization\nF2,Unnamed AS,Organization"))
    write("n/odd.md", "Di Roe works for Old Forge. \u2028 “😀” \x85 \x1b"), write("n/empty.md", "")
    graph.sync(corpus("n", 3))
    graph.merge_entities("Al Berg", "Bo Berg"), graph.reject_fact("Di Roe", "WORKS_FOR", "Old Forge")
    text = run("export", "--format", "backup").stdout
    write("saved.jsonl", "\ufeff" + text.replace("\n", "\r\n"))
    assert run("load", "--restore", "saved.jsonl", "--project", "copy").returncode == 0
    with KnowledgeGraph(project="copy") as copy:
        assert everything(copy) == everything(graph)
        nearest = "MATCH (c:Chunk {kg_project: $project, document: 'n/odd.md'}) CALL db.index.vector.queryNodes("
        nearest += "'kgbuilder_copy_chunks', 1, c.kg_embedding_copy) YIELD node RETURN node.document AS id"
        assert copy.query(nearest) == [{"id": "n/odd.md"}]
        assert copy.sync("n").unchanged == 4
    with KnowledgeGraph(project="copy", pipeline_mode="single_pass") as copy:
        assert copy.sync("n").replaced == 4
        assert (names(copy), facts(copy)) == (names(graph), facts(graph))


def test_a_restore_overwrites_nothing_and_takes_no_damaged_file(saved, graph, fresh):
    before = everything(graph)
    assert "is not empty" in run("load", "--restore", "-", stdin=saved).stderr
    assert everything(graph) == before
    assert "--restore" in run("load", "-", stdin=saved).stderr
    fresh()
    for text, message in [
        (saved[: saved.rindex('{"sha')], "cut short"),
        (saved[: len(saved) // 2], "cut short"),
        (saved.replace("Acme", "Acne"), "damaged"),
        (saved.replace('"kgbuilder_backup": 1', '"kgbuilder_backup": 2'), "newer"),
        ('{"id": "a", "text": "x"}', "no backup"),
    ]:
        result = run("load", "--restore", "-", stdin=text)
        assert (result.returncode, message in result.stderr, everything(graph)) == (2, True, [])


def test_an_interrupted_restore_stops_writers_until_it_is_run_again(saved, graph, fresh, monkeypatch):
    before, _ = everything(graph), fresh()

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(backup, "_write_edges", interrupt)
        graph.restore(write("saved.jsonl", saved))
    with pytest.raises(KGBuilderError, match="load --restore` has not finished"):
        graph.ingest("n")
    graph.restore("saved.jsonl")
    assert everything(graph) == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_backup_to_a_full_disk_says_so(saved):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "kgbuilder", "export", "--format", "backup"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, len(result.stderr.splitlines()), "free some space" in result.stderr) == (1, 1, True)
