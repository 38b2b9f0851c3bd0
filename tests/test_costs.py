"""The cache, the ledger, the budget and the pace of chat calls."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kgbuilder import KGBuilderError, KnowledgeGraph
from tests.helpers import extract, facts, run, spawn, write

FACT = "Ann Lee works for Acme Mills."


@pytest.fixture
def notes():
    for n in range(8):
        write(f"notes/{n}.md", f"Ann Lee{n} works for Acme Mills.")
    return "notes"


def test_the_cache_is_keyed_by_model_prompt_and_input(endpoint):
    def calls(text=FACT, **settings):
        endpoint.calls.clear()
        assert extract(text, **settings).relations
        return [step for step, _ in endpoint.calls]

    every = ["route", "extract", "relate"]
    assert [calls(), calls(), calls(cache=False), calls(FACT + "!"), calls(model="openai:other")] == [
        every,
        [],
        *[every] * 3,
    ]
    assert calls(prompts=write("mine/route.md", "version: 2\nMy own.").parent) == ["route"]


def test_processes_share_the_cache(endpoint, notes):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: spawn("extract", notes), range(3)))
    assert {(result.returncode, result.stdout) for result in results} == {(0, results[0].stdout)}
    endpoint.calls.clear()
    assert (len(list(KnowledgeGraph().extract(notes))), endpoint.calls) == (8, [])


def test_a_damaged_cache_is_named(endpoint):
    write(".kgbuilder/journal.sqlite", "This is no database. " * 99)
    with pytest.raises(KGBuilderError, match=r"journal\.sqlite.*may be deleted"):
        extract(FACT)


def test_each_label_has_its_model_unless_an_argument_overrules_it(endpoint, monkeypatch):
    monkeypatch.setenv("KGBUILDER_MODEL_CLASSIFY", "openai:small")
    extract(FACT)
    extract(FACT, model="openai:large")
    models = [json.loads(body)["model"] for body in endpoint.bodies]
    assert models == ["small", "scripted", "scripted", "large", "large", "large"]


def test_a_budget_stops_the_run_and_another_goes_on(graph, endpoint, notes, monkeypatch):
    monkeypatch.setenv("KGBUILDER_CONCURRENCY", "1")  # Else so small a budget may be spread over unfinished documents.
    first = run("ingest", notes, "--max-tokens", 2000, "--json")
    report = json.loads(first.stdout)
    assert (first.returncode, report["failures"]) == (1, [])
    assert "Run the same command again" in first.stderr
    assert 0 < report["added"] == len(facts(graph)) < 8
    assert 120 * len(endpoint.calls) <= 2000
    with KnowledgeGraph() as again:
        assert again.ingest(notes).stopped is None
        usage = again.status()["usage"]
    assert (len(facts(graph)), len(endpoint.calls)) == (8, 24)
    assert [sum(row[key] for row in usage) for key in ("calls", "input_tokens", "output_tokens")] == [24, 2400, 480]
    assert (len(usage), usage[1]["calls"]) == (2, report["usage"]["calls"])


def test_a_dry_run_needs_no_key_and_comes_near(graph, endpoint, notes, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delenv("OPENAI_API_KEY")
        estimate = json.loads(run("ingest", notes, "--dry-run", "--json").stdout)
    assert (endpoint.calls, graph.query("MATCH (n {kg_project: $project}) RETURN n")) == ([], [])
    with KnowledgeGraph() as own:
        own.ingest(notes)
        assert (own.estimate(notes)["unchanged"], own.estimate(notes)["calls"]) == (8, 0)
    assert (estimate["documents"], estimate["calls"]) == (8, len(endpoint.calls))
    assert estimate["input_tokens"] == pytest.approx(sum(map(len, endpoint.bodies)) / 4, rel=0.25)


def test_requests_a_minute(endpoint, notes):
    times, script = [], endpoint.script
    endpoint.script = lambda step, data: times.append(time.monotonic()) or script(step, data)
    assert len(list(KnowledgeGraph(requests_per_minute=600).extract(notes))) == 8
    assert times[-1] - times[0] > 2
