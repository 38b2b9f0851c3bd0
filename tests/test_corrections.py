"""What people can see and change of identity and facts."""

import json
import os
import pty
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgbuilder import KGBuilderError, KnowledgeGraph
from kgbuilder.models.embeddings import Embedder
from tests.helpers import facts, marked, names, run, stated, visible, write


def job(name, person, firm, **more):
    return marked(name, f"[P {person}] works for [O {firm}].", [(0, "WORKS_FOR", 1)], **more)


@pytest.fixture
def firms(graph):
    graph.load(
        [job("a", "Ann Lee", "Corvo Paints"), job("b", "Ann Lee", "Astra Mills"), job("c", "Bo Ek", "Astra Mills")]
    )
    return graph


def test_show_gives_the_reason_for_each_merge(graph):
    first = marked("a", "[O Austral Bus Company] ([O ABC]) is in [L Perth].", [(0, "LOCATED_IN", 2)])
    graph.load([first, marked("b", "[O ABC]")])
    shown = graph.show_entity("abc")
    assert (shown["name"], shown["aliases"]) == ("Austral Bus Company", ["ABC"])
    assert [(source["document"], source["mentions"]) for source in shown["sources"]] == [("a", 2), ("b", 1)]
    assert [(merge["document"], merge["reason"]) for merge in shown["merges"]] == [
        (None, "a document gives one as the other's alias (+6.0)"),
        ("a", "the text gives it in brackets"),
    ]
    assert [(fact["type"], fact["target"]) for fact in shown["facts"]] == [("LOCATED_IN", "Perth")]


def test_a_merge_moves_facts_outlasts_new_records_and_is_undone(firms):
    before, corvo, astra = visible(firms), *(firms.show_entity(name)["id"] for name in ("Corvo Paints", "Astra Mills"))
    assert firms.merge_entities("Corvo Paints", "Astra Mills") == astra
    firms.load([job("a", "Ann Lee", "CORVO PAINTS", date="2020"), job("d", "Cy Ng", "Corvo Paints Ltd.")])
    assert facts(firms) == [(person, "WORKS_FOR", "Corvo Paints Ltd.") for person in ("Ann Lee", "Bo Ek", "Cy Ng")]
    assert firms.split_entity(astra) == (astra, corvo)
    assert ("Cy Ng", "WORKS_FOR", "Corvo Paints Ltd.") in facts(firms)
    firms.load([job("a", "Ann Lee", "Corvo Paints"), {"id": "d", "text": "Gone."}])
    assert visible(firms) == before


def test_a_split_by_document_outlasts_new_records_and_is_undone(firms):
    before = visible(firms)
    ids = firms.split_entity("Ann Lee", documents="b")
    firms.load([job("b", "Dr. Ann Lee", "Astra Mills", date="2020")])
    assert [[fact["target"] for fact in firms.show_entity(one)["facts"]] for one in ids] == [
        ["Corvo Paints"],
        ["Astra Mills"],
    ]
    assert firms.review_entities() == []
    firms.load([job("b", "Ann Lee", "Astra Mills")])
    with pytest.raises(KGBuilderError, match=f"(?s)2 entities are called.*{ids[0]}"):
        firms.show_entity("Ann Lee")
    firms.merge_entities(*ids)
    assert visible(firms) == before


@pytest.mark.parametrize("by_extractor", [True, False])
def test_a_split_by_name_parts_one_documents_mentions_and_facts(graph, by_extractor):
    text = "[O Corvo Music] is in [L Oslo]. [O Corvo] is in [L Lima]."
    given = marked(
        "a", text, [(0, "LOCATED_IN", 1, {"evidence": [[0, 23]]}), (2, "LOCATED_IN", 3, {"evidence": [[24, 41]]})]
    )
    if by_extractor:
        given["entities"][0]["mentions"] += given["entities"].pop(2)["mentions"]
        given["relations"][1]["source"] = "0"
    graph.load([given])
    before = visible(graph)
    assert facts(graph) == [("Corvo Music", "LOCATED_IN", "Lima"), ("Corvo Music", "LOCATED_IN", "Oslo")]
    ids = graph.split_entity("Corvo Music", names="Corvo")
    expected = [("Corvo", "LOCATED_IN", "Lima"), ("Corvo Music", "LOCATED_IN", "Oslo")]
    assert facts(graph) == sorted(stated(next(graph.export()))) == expected
    graph.merge_entities(*ids)
    assert visible(graph) == before


def test_a_split_by_name_takes_every_entity_of_that_name(graph):
    graph.load([marked("a", "[P Ingrid Halden] came. [P Halden] sat. [P Halden] left.")])
    ids = graph.split_entity("Ingrid Halden", names="Halden")
    assert [sum(source["mentions"] for source in graph.show_entity(one)["sources"]) for one in ids] == [1, 2]


def test_a_decision_does_not_pass_to_a_namesake_of_another_type(graph):
    graph.load([marked("a", "[P Jordan] went to [L Jordan]."), marked("b", "[P Ida Jordan]")])
    graph.merge_entities("Ida Jordan", next(graph.export()).entities[0].id)
    graph.load([marked("a", "In [L Jordan], [P Jordan] ate.")])
    assert [len(graph.show_entity(name)["sources"]) for name in ("Ida Jordan", "Jordan")] == [2, 1]


def test_a_document_that_came_between_two_merges_follows_its_name_when_both_are_undone(firms):
    merged = firms.merge_entities("Astra Mills", "Corvo Paints")
    firms.load([job("d", "Cy Ng", "Corvo Paints"), job("e", "Di Wu", "Zeta Foods")])
    firms.merge_entities(merged, "Zeta Foods")
    firms.split_entity(merged)
    firms.split_entity(merged)
    assert [source["document"] for source in firms.show_entity("Corvo Paints")["sources"]] == ["a", "d"]


def test_an_undone_merge_joins_nothing_else(graph):
    graph.load(marked(name, f"[P {name}]") for name in ("John Smith", "Mr. John Smith", "Mrs. John Smith"))
    before = visible(graph)
    graph.split_entity(graph.merge_entities("John Smith", "Mr. John Smith"))
    assert visible(graph) == before


PEOPLE = ["John Smith", "John A. Smith", "Mr. John Smith", "Mrs. John Smith", "John", "Ann Lee"]
FIRMS = ["Norvane", "Norvane Ltd", "Norvane Inc", "ABC", "Austral Bus Company"]


@settings(max_examples=12)
@given(st.lists(st.tuples(st.sampled_from(PEOPLE), st.sampled_from(FIRMS)), min_size=2, max_size=5), st.data())
def test_merges_then_splits_restore_the_graph(fresh, jobs, data):
    graph = fresh()
    graph.load(job(str(n), *pair) for n, pair in enumerate(jobs))
    states, merged = [], []
    for _ in range(2):
        ids = list(dict.fromkeys(entity.id for found in graph.export() for entity in found.entities))
        if len(ids) > 1:
            states.append((visible(graph), sorted(ids)))
            merged.append(graph.merge_entities(*(ids[n] for n in data.draw(st.permutations(range(len(ids))))[:2])))
    while merged:
        graph.split_entity(merged.pop())
        assert (visible(graph), sorted({e.id for found in graph.export() for e in found.entities})) == states.pop()


def test_a_rejected_fact_stays_away_until_that_is_undone(firms):
    before, fact = visible(firms), ("Ann Lee", "WORKS_FOR", "Astra Mills")
    assert firms.reject_fact("Ann Lee", "works for", "Astra Mills") == 1
    firms.load([job("b", "Ann Lee", "Astra Mills Ltd", date="2020"), job("d", "Dr. Ann Lee", "ASTRA MILLS")])
    assert [target for source, _, target in facts(firms) if "Ann" in source] == ["Corvo Paints"]
    assert [len(found.relations) for found in firms.export()] == [1, 0, 1, 0]
    firms.reject_fact(*fact, undo=True)
    firms.load([job("b", "Ann Lee", "Astra Mills"), {"id": "d", "text": "Gone."}])
    assert visible(firms) == before


def test_a_rejected_birth_date_no_longer_parts_namesakes(graph):
    graph.load(marked(year, f"[P Ann Lee]: [D {year}]", [(0, "BORN_ON", 1)]) for year in ("1950", "1905"))
    graph.reject_fact(graph.show_entity("1905")["facts"][0]["source_id"], "BORN_ON", "1905")
    assert names(graph) == ["1905", "1950", "Ann Lee"]


@pytest.mark.parametrize(
    ("method", "arguments", "options", "message"),
    [
        ("merge_entities", ["Ann Lee", "ann lee"], {}, "Name two different"),
        ("merge_entities", ["Ann Lee", "Nobody"], {}, "No entity has the id or name 'Nobody'"),
        ("split_entity", ["Ann Lee"], {}, "no merge of yours to undo"),
        ("split_entity", ["Ann Lee"], {"names": ["Ann Lee"]}, "That is all of Ann Lee"),
        ("split_entity", ["Ann Lee"], {"names": ["Annie"]}, "is not called 'Annie'"),
        ("split_entity", ["Ann Lee"], {"documents": ["c"]}, "'c' does not mention"),
        ("reject_fact", ["Astra Mills", "WORKS_FOR", "Ann Lee"], {}, "stated by no document"),
        ("reject_fact", ["Ann Lee", "WORKS_FOR", "Astra Mills"], {"undo": True}, "is not rejected"),
    ],
)
def test_a_correction_that_cannot_be_made_says_why(firms, method, arguments, options, message):
    with pytest.raises(KGBuilderError, match=message):
        getattr(firms, method)(*arguments, **options)


KNOWN = (
    "id,name,type,aliases\nC-1,Müller Group,Organization,Corvo Paints|the Mills|Astra Mills\nP-1,Bo Ek,Person,Bosse\n"
)


@pytest.mark.parametrize("first", [True, False])
def test_known_entities_win_whenever_they_come(graph, first):
    steps = [
        lambda: graph.import_entities(write("known.csv", KNOWN)),
        lambda: graph.load([job("a", "Bosse", "Corvo Paints"), job("b", "Bo Ek", "ASTRA MILLS")]),
    ]
    for step in steps if first else steps[::-1]:
        step()
    assert facts(graph) == [("Bo Ek", "WORKS_FOR", "Müller Group")]
    assert {entity.id for found in graph.export() for entity in found.entities} == {"C-1", "P-1"}
    assert graph.split_entity("C-1", documents="a")[0] == "C-1"
    assert names(graph) == ["Bo Ek", "Corvo Paints", "Müller Group"]
    assert graph.merge_entities("Corvo Paints", "C-1") == "C-1"
    graph.import_entities(write("known.csv", "id,name,type\nP-1,Bo Eklund,Person"), replace=True)
    assert names(graph) == ["Bo Ek", "Bo Eklund", "Bosse", "Corvo Paints"]
    assert graph.show_entity("P-1")["name"] == "Bo Eklund"
    assert not graph.show_entity("C-1")["known"]


def test_a_known_alias_does_not_take_in_another_full_name(graph):
    graph.import_entities(write("known.csv", "id,name,type,aliases\nC-1,Austral Bus Company,Organization,ABC"))
    graph.load([marked("a", "[O Alpine Brick Corporation] ([O ABC])"), marked("b", "[O ABC]")])
    assert [source["document"] for source in graph.show_entity("C-1")["sources"]] == ["b"]


@pytest.mark.parametrize(
    "saved",
    [
        KNOWN.encode("utf-8-sig"),
        KNOWN.replace(",", "\t").encode("utf-16"),
        ("Our customers;;;\n\n" + KNOWN.replace(",", ";").replace("id;name", "ID;Name") + ";;;\n").encode("cp1252"),
        KNOWN.replace("\n", "\r\n").replace(",", ", ").encode(),
    ],
)
def test_a_list_as_people_save_it(saved):
    from kgbuilder.curation.known import read_known

    assert read_known(write("saved.csv", saved)) == read_known(write("clean.csv", KNOWN))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,name,type,alias\n", "csv:1: 'alias' is not a column"),
        ("id,name\n1,a\n", "csv:1: A column is missing"),
        ("1,Ann,Person\n", "has no header row"),
        ("id,name,type\n1,Ann,Person\n1,Bo,Person", "csv:3: The id '1' is used twice"),
        ("id,name,type\n1,Lee, Ann,Person", "csv:2: It has a cell under no heading"),
        ("id,name,type\n1,,Person", "csv:2: Its id, name or type is empty"),
        ('id,name,type\n1,"Ann,Person', "quotation marks"),
    ],
)
def test_a_bad_list_is_refused_with_its_line(text, message):
    with pytest.raises(KGBuilderError, match=message):
        KnowledgeGraph().import_entities(write("known.csv", text))


def small_model(folder):
    """The usual model, with its vectors cut to 64 numbers."""
    from sentence_transformers import SentenceTransformer

    SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", truncate_dim=64).save(str(folder))
    return str(folder)


@pytest.fixture
def own_project(project, monkeypatch):
    """Other tests need the indexes of theirs."""
    monkeypatch.setenv("KGBUILDER_PROJECT", "small")


def test_reembedding_changes_only_vectors_and_survives_interruption(own_project, firms, tmp_path, monkeypatch):
    model, before = small_model(tmp_path / "small"), visible(firms)
    with pytest.raises(KGBuilderError, match="Cannot load the model"):
        firms.reembed(str(tmp_path / "missing"))
    embed = Embedder.embed
    with monkeypatch.context() as patch:
        patch.setattr(Embedder, "embed", lambda self, texts: embed(self, texts) if texts == ["a"] else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            firms.reembed(model)
    with pytest.raises(KGBuilderError, match="reembed` has not finished"):
        firms.load([job("d", "Cy Ng", "Acme")])
    assert firms.reembed() == firms.status()["chunks"]
    assert visible(firms) == before
    sizes = firms.query(
        "MATCH (n:Chunk {kg_project: $project}) RETURN collect(DISTINCT size(n.kg_embedding_small)) AS s"
    )
    assert sizes == [{"s": [64]}]
    firms.load([job("d", "Bo Ek", "Corvo Paimts")])
    assert len(names(firms)) == 4


def test_the_commands(firms):
    assert "Ann Lee" in run("entities", "show", "Astra Mills").stdout
    merged = json.loads(run("entities", "merge", "Astra Mills", "Corvo Paints", "--json").stdout)["id"]
    assert run("entities", "split", merged, "--name", "Corvo Paints").returncode == 0
    assert run("facts", "reject", "Bo Ek", "WORKS_FOR", "Astra Mills").returncode == 0
    assert facts(firms) == [("Ann Lee", "WORKS_FOR", "Astra Mills"), ("Ann Lee", "WORKS_FOR", "Corvo Paints")]
    assert run("entities", "show", "Nobody").returncode == 2
    labels = [
        {"id": name, "text": f"Ann Lee works for {firm}.", "mentions": [{"start": 0, "end": 7, "entity": name}]}
        for name, firm in (("a", "Corvo Paints"), ("b", "Astra Mills"))
    ]
    scores = json.loads(run("eval", write("gold.jsonl", "\n".join(map(json.dumps, labels))), "--json").stdout)
    assert scores["identity"]["b_cubed"] == {"precision": 0.5, "recall": 1.0, "f1": 0.667}


def test_review_walks_through_pairs_at_a_terminal(graph):
    graph.load(
        [job("a", "John Smith", "Austral Bus Company"), marked("b", "[P John A. Smith]"), marked("c", "[O ABC]")]
    )
    assert run("entities", "review").stdout.count("(b)") == 1
    ours, theirs = pty.openpty()
    os.write(ours, b"what\ny\nn\n")
    command = [sys.executable, "-m", "kgbuilder", "entities", "review"]
    assert subprocess.run(command, stdin=theirs, stdout=theirs, timeout=300, check=False).returncode == 0
    os.close(ours)
    os.close(theirs)
    assert (names(graph), graph.review_entities()) == (["Austral Bus Company", "John A. Smith", "John Smith"], [])
