"""The workflows, the agent and conversations, against a scripted chat model."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from uuid import UUID

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from langchain_core.tools import tool

from kgbuilder import KnowledgeGraph
from kgbuilder.answering.citations import Reference, Sources
from kgbuilder.answering.results import Chunk
from kgbuilder.models.masking.masker import Masker
from tests.endpoint import Calls, Fault
from tests.helpers import record, run, write

BORN = "Where was the director of Salt Harbour born?"


def citing(data, quote):
    return [{"source": next(s["source"] for s in data["sources"] if quote in s["text"]), "quote": quote}]


def says(quote, key="statements", **more):
    return lambda data: {key: [{"text": f"It says {quote}.", "citations": citing(data, quote)}], **more}


def in_turn(*replies):
    remaining = iter(replies)
    return lambda _: next(remaining, "done")


def ledger():
    with closing(sqlite3.connect(".kgbuilder/journal.sqlite")) as database:
        return database.execute("SELECT label, prompt FROM calls").fetchall()


def test_only_what_is_truly_cited_is_said(endpoint, library):
    def reply(data):
        true = citing(data, "saw the light in Szeged")
        return {
            "answer": 1987,
            "gaps": None,
            "statements": [
                {
                    "text": "In Szeged [S7] [a.pdf, p. 9].",
                    "citations": [*true, {"source": "S99", "quote": "Szeged"}],
                },
                {"text": "She won an Oscar.", "citations": [{**true[0], "quote": "won an Oscar"}]},
                {"text": "She is tall.", "citations": [{**true[0], "quote": "the"}]},
            ],
        }

    endpoint.answer(answer=reply)
    result = library.ask(BORN)
    assert (result.text, result.answer, result.removed_citations) == ("In Szeged (a.pdf, p. 9). [varga]", "", 3)
    assert [(c.document, c.start, c.end) for c in result.citations] == [("varga", 17, 40)]
    assert (len(result.gaps), result.prompt_version, ledger()) == (4, "answer@1", [("synthesize", "answer")])


@given(st.text(min_size=1), st.text(), st.integers(0, 99))
def test_a_citation_is_always_the_chunks_own_text(text, quote, start):
    chunk = Chunk(id="c", document="d", start=start, end=start + len(text), text=text)
    for citation in Sources([chunk]).checked(Reference(source="S1", quote=q) for q in (quote, text)):
        assert citation.quote == text[citation.start - start : citation.end - start]


@given(st.uuids(version=4))
@example(UUID("34a14d3f-8ac2-4773-80fb-1e2916d2b130"))
def test_ids_reach_the_agent_whole(name):
    ids = {"entity": str(name), "chunk": f"a{name.hex[1:]}"}
    assert Masker("identifiers", [], documents=1).mask(ids)[0] == ids


def test_with_no_evidence_nothing_is_called_or_said(endpoint, graph):
    results = [graph.ask("x"), graph.precheck("x"), graph.draft("x"), graph.solve("x")]
    assert all(result.gaps and result.prompt_version for result in results)
    assert (results[0].text, results[1].score, results[2].blocks, results[3].solutions) == ("", 0, [], [])
    assert endpoint.calls == []


def test_each_workflow_calls_under_its_own_label(endpoint, library, monkeypatch):
    monkeypatch.setenv("KGBUILDER_REWRITE", "true")
    monkeypatch.setenv("KGBUILDER_PROMPTS", str(write("p/draft_haiku.md", "version: 7\n\nWrite a haiku.").parent))
    quote = "pay the rent monthly"
    endpoint.answer(
        rewrite={"query": "Kestrel rent"},
        precheck=lambda data: {"score": 140, "citations": citing(data, quote)},
        solve=says(quote, "solutions"),
        draft=says(quote, "blocks"),
        draft_timeline=says(quote, "blocks"),
    )
    assert as_json("precheck", "rent?")["score"] == 100
    assert as_json("solve", "rent?")["solutions"][0]["citations"][0]["page"] == 2
    assert "[lease.pdf, p. 2] “pay the rent monthly”" in run("draft", "rent", "--type", "timeline").stdout
    assert as_json("draft", "rent", "--type", "haiku")["prompt_version"] == "rewrite@1, draft_haiku@7"
    assert "brief, entity-profile, haiku, timeline" in run("draft", "rent", "--type", "ode").stderr
    assert ledger()[::2] == [("simple-query", "rewrite")] * 4
    assert [label for label, _ in ledger()[1::2]] == ["analyze", "analyze", "draft", "draft"]


def as_json(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def test_assess_labels_each_item_by_checked_evidence(endpoint, library):
    def label(data):
        return {"label": "No", "citations": citing(data, "rent monthly") if "yearly" in data["item"] else []}

    claims = {"Kestrel pays yearly.": "pays yearly", "Szeged is dry.": "Szeged is dry", "Invented.": "not there"}
    endpoint.answer(
        assess_items={"items": [{"text": text, "quote": quote} for text, quote in claims.items()]},
        assess_label=label,
        assess_risk={"risk": "high", "reason": "One is false."},
    )
    result = as_json("assess", "--file", write("memo.txt", "Kestrel pays yearly, and Szeged is dry."))
    assert (result["labels"], result["risk"], len(result["gaps"])) == (["no", "unsure"], "high", 2)
    assert [label for label, _ in ledger()] == ["extract", "classify", "classify", "analyze"]


def test_a_context_that_is_too_long_is_halved(endpoint, library):
    endpoint.answer(answer=lambda d: Fault(400, "context length") if len(d["sources"]) > 2 else says("Szeged")(d))
    assert library.ask(BORN).text == "It says Szeged. [varga]"


def test_the_agent_gathers_with_tools_and_another_call_writes(endpoint, library):
    rounds = in_turn(
        Calls([("entity", {"name": "salt harbour"}), ("neighbours", {"entity": "Ines Varga"})]),
        Calls([("path", {"source": "Salt Harbour", "target": "Tisza"}), ("path", {"source": "Nobody"}), ("rm", {})]),
    )
    endpoint.answer(agent=rounds, answer=says("Tisza"))
    result = library.ask(BORN, mode="agent")
    entity, neighbours, path, *errors = endpoint.sent("agent")[-1]["results"]
    assert [found["id"] for found in entity["entities"]] == [library.show_entity("Salt Harbour")["id"]]
    assert sorted(fact["type"] for fact in neighbours["facts"]) == ["BORN_IN", "CREATED_BY"]
    assert [fact["target"]["name"] for fact in path["facts"]] == ["Ines Varga", "Szeged", "Tisza"]
    assert all("error" in error for error in errors)
    assert [chunk.document for chunk in result.chunks] == ["film", "varga", "town"]
    assert (result.text, result.gaps, '"tools"' in endpoint.bodies[-1]) == ("It says Tisza. [town]", [], False)


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini", "ollama"])
def test_tool_rounds_are_bounded_with_every_provider(endpoint, library, monkeypatch, provider):
    for name in ("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "OLLAMA_HOST", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.setenv(name, endpoint.url)
    endpoint.answer(agent=Calls([("search", {"query": "Szeged"})]), answer=says("Tisza"))
    with KnowledgeGraph(model=f"{provider}:scripted", agent_rounds=2) as graph:
        result = graph.ask(BORN, mode="agent")
    assert ([step for step, _ in endpoint.calls], len(result.chunks)) == (["agent", "agent", "answer"], 5)
    assert (result.text, "after 2 rounds" in result.gaps[0]) == ("It says Tisza. [town]", True)


def test_a_users_tool_is_cited_alike(endpoint, library):
    @tool
    def web(query: str):
        """Search the web."""
        return {"results": [{"url": "https://news.example/1", "content": f"{query} won a prize."}]}

    @tool
    def broken():
        """Fails."""
        raise OSError("down")

    endpoint.answer(agent=in_turn(Calls([("web", {"query": "Varga"}), ("broken", {})])), answer=says("won a prize"))
    result = library.ask("Any prizes?", mode="agent", tools=[web, broken])
    assert (result.text, result.gaps) == ("It says won a prize. [https://news.example/1]", ["The tool broken failed."])


def test_a_conversation_is_masked_kept_resumed_and_follows_deletion(endpoint, library):
    def plan(data):
        address = data["question"].split()[-1]
        return "done" if data["results"] else Calls([("search", {"query": f"lease {address}"})])

    endpoint.answer(agent=plan, answer=lambda data: says(f"Write to {data['question'].split()[-1]}")(data))
    first = json.loads(run("chat", "--json", stdin="Who is mira@kestrel.example\n").stdout)
    assert first["text"] == "It says Write to mira@kestrel.example. [lease.pdf, p. 3]"
    endpoint.answer(rewrite={"query": "Szeged"}, answer=says("Tisza"))
    arguments = "chat", "--resume", first["conversation"], "--mode", "rag", "--document", "town"
    assert "It says Tisza. [town]" in run(*arguments, stdin="\nAnd the river?\n").stdout
    assert endpoint.sent("rewrite")[0]["history"][0]["question"] == "Who is [EMAIL_1]"
    assert not any("mira@" in body for body in endpoint.bodies)

    (kept,) = library.conversations()
    assert kept["turns"][0]["chunks"] == [chunk["id"] for chunk in first["chunks"]]
    library.delete("lease.pdf")
    assert (len(kept["turns"]), library.conversations()) == (2, [])
    assert b"mira@" not in Path(".kgbuilder/journal.sqlite").read_bytes()
    assert run("chat", "--resume", "nope").returncode == 2


def test_what_is_secret_elsewhere_in_a_document_is_masked_in_its_chunks(endpoint, project):
    text = "Passport: X123456. " + "It rained. " * 60 + "\n\nThe holder of X123456 keeps bees."
    endpoint.answer(answer=says("keeps bees"), agent=in_turn(Calls([("entity", {"name": "holder"})])))
    with KnowledgeGraph(chunk_size=200, search_limit=1) as graph:
        graph.load([record("d", text, {"holder": "Person"})])
        assert all(graph.ask("Who keeps bees?", mode=mode).text for mode in ("rag", "agent"))
    assert not any("X123456" in body for body in endpoint.bodies)


def questions():
    rows = [
        {"question": BORN, "answer": ["the town of Szeged"], "supporting": ["film", "varga", "absent", "lost"]},
        {"question": "May mira@kestrel.example stay?", "answer": "yes"},
    ]
    return write("q.jsonl", "\n".join(map(json.dumps, rows)))


def test_eval_scores_answers_and_compares_runs(endpoint, library):
    def reply(claim):
        def answer(data):
            if data["question"] != BORN:
                return {"statements": []}
            citations = [*citing(data, "Szeged"), {"source": "S1", "quote": "never said"}]
            return {"answer": "Szeged", "statements": [{"text": claim, "citations": citations}]}

        return answer

    endpoint.answer(answer=reply("Salt Harbour was directed by Ines Varga."))
    saved = write("first.json", run("eval", questions(), "--full", "--json").stdout)
    wanted = {
        "recall": 0.5,
        "answered": 0.5,
        "exact_match": 0,
        "f1": 0.25,
        "citation_validity": 0.5,
        "hallucination": 0,
    }
    assert json.loads(saved.read_text())["answers"].items() >= wanted.items()

    endpoint.answer(answer=reply("Ines Varga won three Oscars."), judge={"supported": True})
    against = library.evaluate(questions(), against=saved)["answers"]["against"]
    assert against["hallucination"] == {"higher": 1, "same": 0, "lower": 0, "difference": 1}
    assert library.evaluate(questions(), judge="chat")["answers"]["hallucination"] == 0
    assert "Questions: 1 of 2" in run("eval", questions(), "--subset", "1", "--against", saved).stdout


def test_eval_refuses_an_empty_file():
    result = run("eval", write("none.jsonl", "\n"))
    assert (result.returncode, "none.jsonl is empty" in result.stderr) == (2, True)


@pytest.mark.parametrize("service", ["langsmith", "langfuse"])
def test_eval_sends_masked_results_where_it_is_told(endpoint, library, monkeypatch, service):
    endpoint.answer(answer={"statements": []})
    assert (run("eval", questions(), "--send", service).returncode, endpoint.calls) == (2, [])
    for name in ("API_KEY", "PUBLIC_KEY", "SECRET_KEY", "ENDPOINT", "BASE_URL"):
        monkeypatch.setenv(f"{service.upper()}_{name}", endpoint.url)
    result = run("eval", questions(), "--send", service)
    sent = b"".join(endpoint.traces)
    assert result.returncode == 0, result.stderr
    assert (b"[EMAIL_1] stay" in sent, b"recall_at_5" in sent, b"mira@" in sent) == (True, True, False)


def test_eval_scores_extraction(endpoint):
    text = "Ann Lee works for Acme Mills, as Bob Ek does."
    kinds = {"Ann Lee": "Person", "Acme Mills": "Organization", "Bob Ek": "Person"}
    gold = record("d", text, kinds, [(name, "WORKS_FOR", "Acme Mills") for name in ("Ann Lee", "Bob Ek")])
    scores = as_json("eval", write("gold.jsonl", json.dumps(gold)))["extraction"]
    assert (scores["entities"]["f1"], scores["relations"]["precision"], scores["relations"]["recall"]) == (0.8, 1, 0.5)
