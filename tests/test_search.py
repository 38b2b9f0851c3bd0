"""Retrieval, and answers with no chat model."""

import json

from hypothesis import example, given, settings
from hypothesis import strategies as st

from kgbuilder import KnowledgeGraph
from kgbuilder.terms import indexed, terms
from tests.helpers import record, run, write

BORN = "Where was the director of Salt Harbour born?"


def found(chunks):
    return [chunk.document for chunk in chunks]


def test_the_graph_leads_to_what_the_words_do_not(library):
    film, person, *_ = chunks = library.search(BORN)
    assert (film.document, person.document) == ("film", "varga")
    assert "varga" not in found(library.search(BORN, walk=False))[:3]
    assert person.entities == ["Ines Varga"]
    assert [(fact.source, fact.type, fact.document) for fact in person.facts] == [
        ("Salt Harbour", "CREATED_BY", "film"),
        ("Ines Varga", "BORN_IN", "varga"),
    ]
    assert [chunk.score for chunk in chunks] == sorted((chunk.score for chunk in chunks), reverse=True)
    library.reject_fact("Ines Varga", "BORN_IN", "Szeged")
    assert [fact.type for fact in library.search(BORN)[1].facts] == ["CREATED_BY"]


def test_a_hub_does_not_swamp_the_walk(library):
    kinds = {"Ines Varga": "Person"}
    library.load(
        record(f"gossip{n}", f"At party number {n}, late in the night, a guest spoke of Ines Varga.", kinds)
        for n in range(40)
    )
    ranked = found(library.search(BORN))
    assert not any(name.startswith("gossip") for name in ranked[: ranked.index("varga")])


def test_filters_hold_for_every_way_in(library):
    assert found(library.search(BORN, documents=["film", "town"])) == ["film", "town"]
    assert found(library.search(BORN, metadata={"year": 2020, "tags": "rent"})) == ["lease.pdf"]
    assert library.search(BORN, metadata={"year": 2021}) == []
    printed = json.loads(run("search", "rent", "--where", "year=2020", "--json").stdout)["chunks"]
    assert [(chunk["document"], chunk["page"], chunk["start"]) for chunk in printed] == [("lease.pdf", 1, 0)]


def test_a_project_finds_only_its_own_and_nothing_deleted(library):
    with KnowledgeGraph(project="empty") as other:
        assert (other.search(BORN), other.ask(BORN).text, bool(other.ask(BORN).gaps)) == ([], "", True)
    library.delete("varga")
    assert "varga" not in found(library.search("Ines Varga first saw the light"))


def test_no_question_is_a_parser_error(library):
    @settings(max_examples=25)
    @given(st.text() | st.lists(st.sampled_from([*'+-&|!(){}[]^"~*?:\\/ ', "AND", "OR", "TO", "film"])).map("".join))
    @example("R&D/QA (EU)?")
    @example("AND")
    @example("\ud800 film")
    @example(" ".join(f"word{n}" for n in range(50_000)))
    @example("x" * 100_000)
    def check(question):
        assert bool(library.search(question)) == bool(terms(question[:2000].encode(errors="replace").decode()))

    check()


@given(st.text())
def test_a_term_is_only_letters_and_digits(text):
    assert all(term.isalnum() for term in terms(text))
    assert all(f" {term} " in indexed(text) for term in terms(text))


def test_a_file_of_questions_gives_a_line_each(library):
    rows = [{"question": BORN, "answer": None, "supporting": ["film"]}, {"question": ""}]
    for path in (write("q.jsonl", "\r\n".join(map(json.dumps, rows)).encode("utf-16")), write("q.txt", f"{BORN}\n/\n")):
        first, second = map(json.loads, run("search", "--questions", path).stdout.splitlines())
        assert (first["question"], first["chunks"][0]["document"], second["chunks"]) == (BORN, "film", [])
    result = run("search", "--questions", write("q.jsonl", '{"question": "a"}\n{"question": "b", "suporting": []}'))
    assert (result.returncode, "q.jsonl:2: suporting: unknown key" in result.stderr) == (2, True)


def test_the_local_model_answers_with_a_span_or_a_gap(library):
    result = library.ask("Who directed Salt Harbour?")
    assert (result.answer, result.gaps) == ("Ines Varga", [])
    assert result.text == "Salt Harbour is a 1998 film directed by Ines Varga. [film]"
    assert "[lease.pdf, p. 2]" in run("ask", "How often must Kestrel pay the rent?").stdout
    for question in ("Who founded the Borealis Bank?", "What is the shoe size of Ines Varga?"):
        result = library.ask(question)
        assert (result.text, result.citations, bool(result.gaps)) == ("", [], True)


def test_the_local_model_checks_claims_and_coverage(library):
    text = "Ines Varga directed Salt Harbour. Kestrel Ltd shall pay the rent yearly. Ines Varga owns a yacht."
    result = library.assess(text)
    assert (result.labels, result.risk) == (["yes", "no", "unsure"], "high")
    assert [(item.kind, len(item.citations)) for item in result.items] == [
        ("claim", 1),
        ("obligation", 1),
        ("claim", 0),
    ]
    assert library.precheck("Kestrel must pay rent every month.").score >= 70
    assert library.precheck("Who directed Salt Harbour?").score >= 70
    uncovered = library.precheck("Backups must be encrypted at rest.")
    assert (uncovered.score < 20, "encrypted" in uncovered.gaps[0]) == (True, True)


def test_what_needs_a_chat_model_says_so(project):
    for arguments in (["draft", "x"], ["solve", "x"], ["chat"], ["ask", "x", "--mode", "agent"]):
        result = run(*arguments)
        assert (result.returncode, "needs a chat model. Set one with --model" in result.stderr) == (2, True)
