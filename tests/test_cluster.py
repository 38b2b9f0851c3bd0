"""Extraction on a real Dask scheduler with worker processes."""

import os
import pickle
import shutil
import socket
from pathlib import Path

import pytest
from langchain_core.documents import Document
from langchain_core.language_models import FakeListChatModel

from kgbuilder import KGBuilderError, KnowledgeGraph
from kgbuilder.extraction.cluster import connection
from kgbuilder.extraction.cluster.job import Job
from kgbuilder.models.journal import Journal
from kgbuilder.models.reader.card import SHIPPED
from kgbuilder.workspace import Workspace
from tests.cluster import Cluster
from tests.endpoint import works_for_script
from tests.helpers import corpus, facts, run, snapshot, write


@pytest.fixture
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.close()


def after(calls, action, endpoint):
    """The action happens while that call is in flight."""
    count = iter(range(1, 10**6))

    def script(step, data):
        if next(count) == calls:
            action()
        return works_for_script(step, data)

    endpoint.script = script


def loaded_models():
    from kgbuilder.models import embeddings
    from kgbuilder.models.reader import reader

    return reader._reader.cache_info().misses, embeddings._model.cache_info().misses


def test_workers_load_a_users_model_once_and_give_the_local_graph(fresh, cluster):
    shutil.copytree(SHIPPED, "mine")
    notes = Path("notes")
    for number, town in enumerate(["Lisbon", "Bergen", "Porto", "Oslo", "Turku", "Riga"]):
        write(f"notes/{number}.md", f"Sigrid Aune works for Norvane in {town}.")
    with KnowledgeGraph(model="local:mine", cache=False) as graph:
        graph.ingest(notes)
        expected = snapshot(graph)
        assert ("Sigrid Aune", "WORKS_FOR", "Norvane") in facts(graph)
    cluster.add_workers(2)
    for command in ("ingest", "sync"):
        graph = fresh()
        assert run(command, notes, "--model", "local:mine", "--cluster", cluster.address).returncode == 0
        assert snapshot(graph) == expected
    with cluster.client() as client:
        assert max(count for counts in client.run(loaded_models).values() for count in counts) == 1
    assert not list(cluster.folder.rglob(".kgbuilder"))


def test_the_graph_is_the_same_when_a_worker_is_killed(endpoint, fresh, cluster):
    notes = corpus("notes", 24)
    with KnowledgeGraph(cache=False) as graph:
        graph.ingest(notes)
        expected = snapshot(graph)
    cluster.add_workers(2, threads=2)
    endpoint.latency = 0.02
    after(20, cluster.workers[0].kill, endpoint)
    fresh()
    with KnowledgeGraph(cluster=cluster.address) as graph:
        assert not graph.ingest(notes).failures
        assert not cluster.workers[0].is_alive()
        assert snapshot(graph) == expected


def test_prompts_schema_and_masking_travel_and_the_cache_and_ledger_come_back(endpoint, project, cluster, monkeypatch):
    cluster.add_workers(1)
    monkeypatch.delenv("OPENAI_API_KEY")  # Only workers need one.
    write("prompts/route.md", "version: 7\nMy own routing.")
    write("schema.yaml", "entities: {Person: , Organization: }\nrelations: {WORKS_FOR: }")
    note = write("notes/a.md", "Ann Lee works for Acme Mills. Write to ann@acme.example about K-17.")
    settings = {"prompts": "prompts", "schema_file": "schema.yaml", "mask_patterns": r"K-\d+"}
    with KnowledgeGraph(cluster=cluster.address, **settings) as graph:
        assert graph.sync("notes").usage["calls"] == graph.status()["usage"][0]["calls"] == 3
        assert facts(graph) == [("Ann Lee", "WORKS_FOR", "Acme Mills")]
        assert endpoint.prompts[0] == "My own routing."
        assert list(endpoint.sent("extract")[0]["types"]) == ["Person", "Organization"]
        assert not [body for body in endpoint.bodies if "ann@acme" in body or "K-17" in body]
        assert len(list(graph.extract(note))) == 1
        assert len(endpoint.calls) == 3
        graph.delete("notes/a.md")
        assert Journal(Path(".kgbuilder"), project).documents() == set()
        graph.sync("notes")
        assert len(endpoint.calls) == 6


def test_failures_budgets_and_work_in_flight(endpoint, project, cluster):
    cluster.add_workers(1)
    read = []

    class Loader:
        def lazy_load(self):
            for number in range(80):
                read.append(number)
                yield Document(f"Ann Lee works for Acme Mills. Note {number}.", id=str(number))

    endpoint.answer(extract=lambda data: "no JSON" if "Note 3." in data["text"] else works_for_script("extract", data))
    failures = []
    records = KnowledgeGraph(cluster=cluster.address).extract(Loader(), on_failure=failures.append)
    ahead = [len(read) - done for done, _ in enumerate(records)]
    assert (len(ahead), [failure.document for failure in failures]) == (79, ["3"])
    assert max(ahead) <= 33

    with KnowledgeGraph(cluster=cluster.address, max_tokens=4000) as graph:
        report = graph.ingest(corpus("notes", 24))
    assert "limit of 4,000 tokens" in report.stopped
    assert 0 < report.added < 24
    assert report.usage["input_tokens"] + report.usage["output_tokens"] <= 4000


def test_a_document_larger_than_the_budget_gets_further_with_each_run(endpoint, project, cluster):
    cluster.add_workers(1)
    long = write("notes/long.md", "\n\n".join(f"Ann Lee works for Acme Mills. {n} {'word ' * 35}" for n in range(6)))
    with KnowledgeGraph(cluster=cluster.address, chunk_size=250, max_tokens=2000) as graph:
        assert graph.ingest(long).stopped
        assert any(graph.ingest(long).added for _ in range(5))
    assert len(endpoint.bodies) == len(set(endpoint.bodies))


def test_an_interrupt_stops_the_workers_and_keeps_what_was_paid_for(endpoint, project, cluster):
    cluster.add_workers(1)
    endpoint.latency = 0.1
    long = write("notes/long.md", "\n\n".join(f"Ann Lee works for Acme Mills. {n} {'word ' * 35}" for n in range(40)))
    after(3, lambda: os.kill(os.getpid(), 2), endpoint)
    with KnowledgeGraph(cluster=cluster.address, chunk_size=250, concurrency=1) as graph:
        with pytest.raises(KeyboardInterrupt):
            graph.ingest(long)
        assert len(endpoint.calls) < 40
        endpoint.latency = 0
        assert graph.ingest(long).added == 1
    assert len(endpoint.bodies) == len(set(endpoint.bodies)) == 81


@pytest.mark.parametrize(("lost", "message"), [("scheduler", "has gone"), ("worker", "no workers")])
def test_a_lost_cluster_ends_the_run_and_what_was_done_is_kept(endpoint, graph, cluster, monkeypatch, lost, message):
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 1)
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 2)
    cluster.add_workers(1)
    after(20, (cluster.scheduler if lost == "scheduler" else cluster.workers[0]).kill, endpoint)
    result = run("ingest", corpus("notes", 24), "--cluster", cluster.address)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert message in result.stderr
    assert 0 < graph.status()["documents"] < 24
    assert not graph.status()["failures"]


def test_a_cluster_that_cannot_serve_is_refused_with_the_remedy(endpoint, cluster, monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 1)

    def refusal(address, **settings):
        with pytest.raises(KGBuilderError) as error:
            list(KnowledgeGraph(cluster=address, **settings).extract(Document("A text.")))
        return str(error.value)

    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "Cannot reach a Dask scheduler" in refusal(f"tcp://127.0.0.1:{unused.getsockname()[1]}")
    assert "Cannot reach a Dask scheduler" in refusal("pigeon://127.0.0.1:1")
    assert "dask worker" in refusal(cluster.address)
    cluster.add_workers(1, keys=False)
    assert "On a worker of the cluster: openai:scripted needs an API key" in refusal(cluster.address)
    assert "Name the model" in refusal(cluster.address, model=FakeListChatModel(responses=["{}"]))
    monkeypatch.setattr("kgbuilder.extraction.cluster.job.version", lambda _: "0.0.1")
    assert "Install the same on every machine" in refusal(cluster.address, model="local")


def test_workers_are_sent_no_credentials_and_no_paths(endpoint):
    database = {"neo4j_uri": "bolt://secret-host", "neo4j_username": "secret-user", "neo4j_password": "secret-word"}
    space = Workspace({**database, "home": "secret-home"})
    assert b"secret-" not in pickle.dumps(Job.of(space.choice, space.schema, workers=1, cache=True))
