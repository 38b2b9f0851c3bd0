"""Records into a real Neo4j and back."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgbuilder import KGBuilderError, KnowledgeGraph
from kgbuilder.ingestion import derive, refresh
from tests.helpers import facts, names, record, snapshot

ORG, PERSON = "Organization", "Person"


def job(name, person, firm, **fields):
    relations = [(person, "works for", firm, fields.pop("relation", {}))]
    return record(name, f"{person} works for {firm}", {person: PERSON, firm: ORG}, relations, **fields)


def edge(graph):
    (row,) = graph.query("MATCH (:Entity {kg_project: $project})-[r]->(:Entity) RETURN r")
    return row["r"]


def entity_ids(graph):
    return {entity.name: entity.id for found in graph.export() for entity in found.entities}


def test_one_node_a_thing_and_one_edge_a_fact(graph):
    graph.load([job("a", "Ann Lee", "Acme Mills Ltd.", relation={"confidence": 0.7})])
    graph.load([job("b", "Dr. Ann Lee", "ACME MILLS", relation={"confidence": 0.9})])
    assert facts(graph) == [("Dr. Ann Lee", "WORKS_FOR", "Acme Mills Ltd.")]
    fact = edge(graph)
    assert (fact["confidence"], fact["sources"]) == (0.9, ["b", "a"])
    assert fact["quotes"] == ["Dr. Ann Lee works for ACME MILLS", "Ann Lee works for Acme Mills Ltd."]
    path = "(d:Document {kg_project: $project})-[:HAS_CHUNK]->(:Chunk)-[:MENTIONS]->(:Entity:Person)"
    assert graph.query(f"MATCH {path} RETURN d.id AS id ORDER BY id") == [{"id": "a"}, {"id": "b"}]
    assert len(set(entity_ids(graph).values())) == 2


def test_namesakes_born_in_different_years_are_two(graph):
    for year in ("1950", "1990"):
        entities = {"John Smith": PERSON, year: "Date"}
        graph.load([record(year, f"John Smith, born {year}", entities, [("John Smith", "BORN_ON", year)])])
    assert names(graph) == ["1950", "1990", "John Smith", "John Smith"]


def test_namesakes_that_a_record_relates_are_two(graph):
    fact = ("Norvane Ltd", "OWNED_BY", "NORVANE")
    graph.load([record("a", "Norvane Ltd belongs to NORVANE.", {"Norvane Ltd": ORG, "NORVANE": ORG}, [fact])])
    assert facts(graph) == [fact]


def test_a_symmetric_fact_is_one_edge(graph):
    couple = {"Ann Lee": PERSON, "Bob Ek": PERSON}
    ways = [("Ann Lee", "SPOUSE_OF", "Bob Ek"), ("Bob Ek", "SPOUSE_OF", "Ann Lee")]
    graph.load(record(str(n), "Ann Lee and Bob Ek", couple, [way]) for n, way in enumerate(ways))
    assert (facts(graph), edge(graph)["statements"]) == (ways[:1], 2)


def test_the_newest_document_says_whether_a_fact_has_ended(graph):
    graph.load([job("a", "Ann Lee", "Acme", date="2015", relation={"valid_from": "2012"})])
    graph.load([job("b", "Ann Lee", "Acme", date="2020", relation={"valid_to": "2019", "ended": True})])
    assert [edge(graph).get(key) for key in ("valid_from", "valid_to", "ended")] == ["2012", "2019", True]
    graph.load([job("c", "Ann Lee", "Acme", date="2024")])
    assert [edge(graph).get(key) for key in ("valid_to", "ended")] == [None, False]


LEFT = {"valid_from": "2001", "valid_to": "2005", "ended": True}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ((None, LEFT), (None, {"valid_from": "2015"}), [None, False]),
        (("2020", LEFT), ("2020", {"valid_from": "2015"}), [None, False]),
        (("2010", {}), (None, {"valid_to": "2020", "ended": True}), ["2020", True]),
        ((None, {"valid_from": "2005-03"}), (None, LEFT), ["2005", True]),
        ((None, {"valid_from": "2001"}), (None, {"ended": True}), [None, True]),
        (("2002", {"valid_to": "2030"}), ("2006", LEFT), ["2005", True]),
    ],
)
def test_statements_are_ordered_by_their_own_dates_too(graph, first, second, expected):
    graph.load(job(n, "Ann Lee", "Acme", date=date, relation=r) for n, (date, r) in (("a", first), ("b", second)))
    assert [edge(graph).get(key) for key in ("valid_to", "ended")] == expected


def test_awkward_names_types_and_properties_stay_data(graph):
    entities = {'O`Neil "x" \'}) DETACH DELETE n //': "Spare Part", "b\\u0060": "3rd Party", "cc": "Document", "dd": ""}
    a, b, c, d = entities
    relations = [(a, "MENTIONS", b), (b, "`]->() DELETE n //", c), (a, "", c), (a, "has chunk", c), (a, "R", d)]
    given = record("a`'", " ".join(entities), entities, relations)
    properties = {"size": {"w": 4}, "tags": [1, "a", None], "name": None, "`": 10**30}
    given["entities"][0]["properties"] = given["relations"][0]["properties"] = properties
    report = graph.load([given])
    assert report.dropped == {
        "entity without a usable type": 1,
        "relation without a usable type": 1,
        "relation to an unknown entity": 1,
    }
    assert facts(graph) == [(a, "HAS_CHUNK_", c), (a, "MENTIONS_", b), (b, "DELETE_N", c)]
    labels = graph.query(
        "MATCH (e:Entity {kg_project: $project}) UNWIND labels(e) AS l RETURN collect(DISTINCT l) AS l"
    )
    assert set(labels[0]["l"]) == {"Entity", "SparePart", "3rdParty", "Document_"}
    (back,) = graph.export()
    assert back.entities[0].properties == back.relations[0].properties == properties
    assert graph.status()["documents"] == 1


def test_documents_that_disagree_both_stay_visible(graph):
    records = [record(name, "Acme", {"Acme": ORG}) for name in "abc"]
    for one, staff in zip(records, (5, 9, 5), strict=True):
        one["entities"][0]["properties"] = {"staff": staff}
    graph.load(records)
    (row,) = graph.query("MATCH (e:Entity {kg_project: $project}) RETURN e.properties AS p")
    assert json.loads(row["p"]) == {"staff": [{"value": 5, "sources": ["a", "c"]}, {"value": 9, "sources": ["b"]}]}


def test_a_replaced_document_leaves_no_residue_and_entities_keep_their_ids(graph):
    graph.load([job("a", "Ann Lee", "Kestrel Dock")])
    before = entity_ids(graph)
    assert graph.load([job("a", "Dr. Ann Lee", "Acme")]).replaced == 1
    assert "Kestrel" not in repr(snapshot(graph))
    assert entity_ids(graph)["Dr. Ann Lee"] == before["Ann Lee"]


def test_when_a_link_goes_the_larger_part_keeps_the_id(graph):
    bridge = record("bridge", "Acme Mills or Zenith", {"Acme Mills": ORG})
    bridge["entities"][0]["mentions"].append((14, 20))
    graph.load(
        [job("a", "Ann Lee", "Acme Mills"), job("b", "Bob Ek", "Acme Mills"), job("c", "Cy Oh", "Zenith"), bridge]
    )
    joined = entity_ids(graph)["Zenith"]
    assert {target for _, _, target in facts(graph)} == {"Acme Mills"}
    graph.load([record("bridge", "Nothing.", {})])
    assert ("Cy Oh", "WORKS_FOR", "Zenith") in facts(graph)
    assert entity_ids(graph)["Acme Mills"] == joined != entity_ids(graph)["Zenith"]


persons = st.sampled_from(["Ann Lee", "Mr. Ann Lee", "Mrs. Ann Lee", "Bob"])
firms = st.sampled_from(["Acme Mills", "Acme Mills Ltd", "Zenith"])


@settings(max_examples=10)
@given(st.lists(st.tuples(st.sampled_from("abc"), persons, firms), min_size=3, max_size=7))
def test_any_history_gives_the_graph_of_a_fresh_build(fresh, history):
    graph = fresh()
    for step in history:
        graph.load([job(*step)])
    grown = snapshot(graph)
    fresh().load({step[0]: job(*step) for step in history}.values())
    assert snapshot(graph) == grown


said = st.fixed_dictionaries(
    {"confidence": st.sampled_from([0.6, 0.9])},
    optional={
        "description": st.sampled_from(["a clerk", "a cook"]),
        "properties": st.sampled_from([{"grade": 1}, {"grade": 2}]),
        "valid_from": st.sampled_from(["2001", "2010"]),
        "valid_to": st.sampled_from(["2005", "2015"]),
        "ended": st.just(True),
    },
)
versions = st.tuples(st.sampled_from(["Acme Mills", "Acme Mills Ltd"]), said, st.sampled_from(["", "2008", "2020"]))


@settings(max_examples=6)
@given(st.lists(st.tuples(st.sampled_from("abcdefgh"), st.none() | versions | versions), min_size=14, max_size=18))
def test_a_hub_that_is_derived_from_its_basis_equals_a_fresh_build(fresh, monkeypatch, history):
    for module in (derive, refresh):
        monkeypatch.setattr(module, "SHOWN", 1)

    def version(name, firm, fact, date):
        found = job(name, "Ann Lee", firm, relation=fact, metadata={"date": date} if date else {})
        found["entities"][0] |= {key: fact[key] for key in ("description", "properties") if key in fact}
        return found

    graph, stored = fresh(), {name: version(name, "Acme Mills", {"confidence": 0.6}, "") for name in "xyz"}
    graph.load(stored.values())
    for name, given_now in history:
        if given_now:
            stored[name] = version(name, *given_now)
            graph.load([stored[name]])
        elif stored.pop(name, None):
            graph.delete(name)
    grown = snapshot(graph)
    assert graph.query("MATCH ()-[r:WORKS_FOR]->() RETURN r.kg_basis AS basis")[0]["basis"]
    fresh().load(stored.values())
    assert snapshot(graph) == grown


def test_an_export_loads_into_an_equal_graph(graph, project):
    graph.load([job(f"d{n:03}", f"Ann Lee{n % 7}", "Acme Mills") for n in range(120)])
    with KnowledgeGraph(project=f"{project}-other") as copy:
        assert copy.load(graph.export()).added == 120
        assert facts(copy) == facts(graph)


def test_writers_take_turns(project):
    def load(writer):
        with KnowledgeGraph() as graph:
            for n in range(4)[:: 1 if writer % 2 else -1]:
                assert not graph.load([job(f"{writer}-{n}", "Ann Lee", f"Firm {n}" + " Ltd" * (writer % 2))]).failures

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(load, range(4)))
    with KnowledgeGraph() as graph:
        assert [graph.status()[key] for key in ("documents", "entities", "relations")] == [16, 5, 4]


def test_projects_and_strangers_are_left_alone(graph, project, admin):
    admin(
        "CREATE (:Document {id: 'a', owner: $p})-[:HAS_CHUNK]->(:Chunk)-[:MENTIONS]->(:Entity {name: 'Acme'})",
        p=project,
    )
    with KnowledgeGraph(project=f"{project}-other") as other:
        other.load([job("a", "Ann Lee", "Acme")])
        before = snapshot(other, exact=True)
        graph.load([job("a", "Ann Lee", "Acme")])
        graph.load([job("a", "Bob Ek", "Zenith")])
        assert snapshot(other, exact=True) == before
    assert len(admin("MATCH (:Document {owner: $p})-->(:Chunk)-->(e:Entity) RETURN e", p=project)) == 1
    assert graph.status()["entities"] == 2


def test_a_document_that_the_database_refuses_is_not_half_stored(graph, admin):
    admin("CREATE CONSTRAINT theirs FOR (n:Gadget) REQUIRE n.name IS UNIQUE")
    admin("CREATE (:Gadget {name: 'Widget'})")
    report = graph.load(
        [record("bad", "Widget Oslo", {"Widget": "Gadget", "Oslo": "Location"}), job("ok", "Al Bo", "Acme")]
    )
    assert ([failure.document for failure in report.failures], names(graph)) == (["bad"], ["Acme", "Al Bo"])


def test_a_newer_format_is_refused(graph, admin):
    graph.load([job("a", "Ann Lee", "Acme")])
    admin("MATCH (f:KgFormat) SET f.version = f.version + 1")
    try:
        with pytest.raises(KGBuilderError, match="Upgrade kgbuilder"):
            KnowledgeGraph().status()
    finally:
        admin("MATCH (f:KgFormat) SET f.version = f.version - 1")


def test_another_embedding_model_is_refused_before_any_work(graph, endpoint):
    graph.load([job("a", "Ann Lee", "Acme")])
    with (
        KnowledgeGraph(embedding_model="other") as other,
        pytest.raises(KGBuilderError, match="embedded with sentence"),
    ):
        other.ingest(".")
    assert not endpoint.calls


@pytest.mark.parametrize(
    "cypher", ["CREATE (:X)", "CREATE INDEX x FOR (n:X) ON n.y", "CREATE USER x SET PASSWORD 'abcdefgh1'", "MATCH (n"]
)
def test_query_only_reads(graph, cypher):
    with pytest.raises(KGBuilderError, match=r"only reads|rejected"):
        graph.query(cypher)
    assert graph.query("RETURN COUNT { (:X) } AS n, date('2020-01-02') AS d") == [{"n": 0, "d": "2020-01-02"}]
