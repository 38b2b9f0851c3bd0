"""The one-call mode, and trying a configuration without risk."""

import json
from pathlib import Path

import pytest
from langchain_core.documents import Document

from kgbuilder import KnowledgeGraph
from tests.endpoint import Fault, works_for_script
from tests.helpers import extract, record, run, snapshot, stated, write

TEXT = "Ann Lee works for Acme Mills. Bob Ek works for Zenith Works."


def forgets_bob(data):
    reply = works_for_script("single_pass", data)
    return {**reply, "relations": reply["relations"][:1]}


def test_single_pass_makes_one_call_and_is_grounded_alike(endpoint):
    text = "Acme Mills Ltd (the Seller) hired Ann Lee. Ms Lee founded Zenith."
    kinds = {"Acme Mills Ltd": "Organization", "Ann Lee": "Person", "Ms Lee": "Person", "Zenith": "Organization"}
    claims = [
        ("Ann Lee", "WORKS_FOR", "Acme Mills", "hired Ann Lee"),
        ("Zenith", "FOUNDED_BY", "Ms Lee", "Ms Lee founded Zenith"),
        ("Ann Lee", "WORKS_FOR", "Zenith", "words that are not there"),
        ("Ann Lee", "BORN_IN", "Atlantis", "hired Ann Lee"),
    ]
    reply = {
        "category": "Legal",
        "entities": [{"name": name, "type": kind} for name, kind in {**kinds, "Atlantis": "Location"}.items()],
        "relations": [dict(zip(("source", "type", "target", "quote"), claim, strict=True)) for claim in claims],
    }
    endpoint.answer(single_pass=reply)
    found = extract(text, pipeline_mode="single_pass", cache=False)
    assert (len(endpoint.calls), found.category, found.fingerprint["mode"]) == (1, "legal", "single_pass")
    assert stated(found) == {("Ann Lee", "WORKS_FOR", "Acme Mills Ltd"), ("Zenith", "FOUNDED_BY", "Ann Lee")}
    assert found.dropped == {
        "entity not found in the text": 1,
        "relation to an unknown entity": 1,
        "relation's quote not found in the text": 1,
    }


def test_mode_and_model_are_set_per_project(endpoint, monkeypatch):
    monkeypatch.delenv("KGBUILDER_MODEL")
    write("kgbuilder.toml", 'model = "openai:old"\n[projects.b]\npipeline_mode = "single_pass"\nmodel = "openai:new"')
    prints = [extract(TEXT, project=name).fingerprint for name in "ab"]
    assert [(p["mode"], p["model"]) for p in prints] == [("langgraph", "openai:old"), ("single_pass", "openai:new")]


def test_compare_needs_no_database_and_caches_nothing(endpoint):
    endpoint.answer(single_pass=forgets_bob)
    kinds = {"Ann Lee": "Person", "Acme Mills": "Organization", "Bob Ek": "Person", "Zenith Works": "Organization"}
    gold = record("d", TEXT, kinds, [("Ann Lee", "WORKS_FOR", "Acme Mills"), ("Bob Ek", "WORKS_FOR", "Zenith Works")])
    result = json.loads(run("compare", "--labels", write("gold.jsonl", json.dumps(gold)), "--json").stdout)
    keys = ("entities", "relations", "orphan_share", "calls", "input_tokens")
    assert [[result[side][key] for key in keys] for side in ("first", "second")] == [
        [4, 2, 0, 3, 300],
        [4, 1, 0.5, 1, 100],
    ]
    assert [result[side]["scores"]["relations"]["f1"] for side in ("first", "second")] == [1, 0.667]
    assert [(fact["only"], fact["source"]) for fact in result["differences"]] == [("first", "Bob Ek")]
    assert [path.name for path in Path(".kgbuilder").iterdir()] == ["journal.sqlite"]
    assert b"Zenith" not in Path(".kgbuilder/journal.sqlite").read_bytes()

    printed = run("compare", write("a.md", TEXT), "--first", "single_pass", "--second", "model=openai:other").stdout
    assert "second  (Bob Ek)-[WORKS_FOR]->(Zenith Works)" in printed
    assert "openai:other" in printed


@pytest.mark.parametrize("wrong", ["one_pass", "modle=local", "project=b"])
def test_a_wrong_configuration_is_refused_before_any_call(endpoint, wrong):
    path = write("a.md", TEXT)
    codes = [
        run(command, path, flag, wrong).returncode for command, flag in (("compare", "--second"), ("sync", "--shadow"))
    ]
    assert (codes, endpoint.calls) == ([2, 2], [])


def test_a_shadow_is_recorded_and_never_touches_the_graph(endpoint, graph, fresh):
    endpoint.answer(single_pass=forgets_bob)
    write("n/a.md", TEXT)
    result = run("ingest", "n", "--shadow", "single_pass")
    shadowed, (recorded,) = snapshot(graph), graph.status()["shadows"]
    assert (result.returncode, "only in the first: 1" in result.stdout) == (0, True)
    assert (recorded["first"]["calls"], recorded["second"]["calls"]) == (3, 1)
    assert [(fact["document"], fact["source"]) for fact in recorded["differences"]] == [("n/a.md", "Bob Ek")]
    assert "(Bob Ek)" in run("status").stdout
    fresh().ingest("n")
    assert snapshot(graph) == shadowed


@pytest.mark.parametrize(
    ("shadow", "reply"),
    [("single_pass", Fault(401)), ("single_pass", "no JSON"), ({"model": "anthropic:keyless"}, None)],
)
def test_a_failing_shadow_does_not_fail_the_run(endpoint, graph, shadow, reply):
    endpoint.answer(single_pass=reply)
    report = graph.ingest(Document(TEXT), shadow=shadow)
    assert (report.added, report.failures, "shadow run failed" in report.warnings[0]) == (1, [], True)


def test_a_shadow_shares_the_runs_budget(endpoint, project):
    endpoint.answer(single_pass=forgets_bob)
    asked = KnowledgeGraph(pipeline_mode="single_pass").estimate(Document(TEXT))["input_tokens"]
    with KnowledgeGraph(pipeline_mode="single_pass", max_tokens=round(1.3 * asked) + 60) as graph:
        report = graph.ingest(Document(TEXT), shadow={"model": "openai:other"})
    assert (report.added, len(endpoint.calls), "limit" in report.warnings[0]) == (1, 1, True)
