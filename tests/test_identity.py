"""Which mentions become one node, on a real Neo4j."""

import re
import unicodedata
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgbuilder import KnowledgeGraph
from kgbuilder.identity.keys import held_keys, sought_keys
from kgbuilder.identity.variants import Variant
from tests.helpers import marked, names, snapshot

IBM = "[O International Business Machines]"
ABC = ["[O Austral Bus Company] ([O ABC])", "[O Alpine Brick Corporation] ([O ABC])"]
SMITHS = ["[P John Smith] (born 4 May 1950)", "[P John Smith], born in 1990,"]


def clusters(graph):
    """For each document in order, the number of its first entity's node."""
    ids = [found.entities[0].id for found in graph.export()]
    return "".join(str(list(dict.fromkeys(ids)).index(one)) for one in ids)


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        ("000", [f"{IBM} ([O IBM])", "[O IBM]", "[O I.B.M.]"]),
        ("000", ["[O Norvane Shipping Ltd.]", "[O NORVANE SHIPPING LIMITED]", "[O Norvane Shipping]"]),
        ("000", ["[P Dr. Ingrid Halden]", "[P Halden, Ingrid]", "[P Ingrid Halden]"]),
        (
            "0011",
            ["[O Zürich Werke]", unicodedata.normalize("NFD", "[O Zürich Werke]"), "[O 한빛 물산]", "[O 한빛물산]"],
        ),
        ("0001", ["[L United States]", "[L U.S.]", "[L American]", "[L United Kingdom]"]),
        ("00", ["[P Ingrid M. Halden]", "[P Ingrid Halden]"]),
        ("000", ["[L Paris], Texas", "[L Paris, TX]", "[L Paris], USA"]),
        ("00", [f"{IBM} has its seat in [L Armonk].", "[O IBM] is hiring in [L Armonk]."]),
        ("01", ["[T Harbour Maintenance Order HM-7041]", "[T Harbour Maintenance Order HM-7042]"]),
        ("0123", ["[T Phase II]", "[T Phase III]", "[T C++]", "[T C#]"]),
        ("0123", ["[O 青川物流]", "[O 白山物流]", "[L North Korea]", "[L South Korea]"]),
        ("01", ["[P Jordan]", "[L Jordan]"]),
        ("01", ["[T Order HM-70-41]", "[T Order HM-704-1]"]),
        ("0011", ["[P Don Johnson]", "[P Don Johnson]", "[P Ingrid Halden, PhD]", "[P Ingrid Halden]"]),
        ("000", ["[L Oslo], American troops", "[L Oslo], France and Spain", "In [L Oslo], Japan signed"]),
        ("012", ["[P John Smith] (1890–1960)", "[P John Smith] was born in 1950", SMITHS[1]]),
        ("01", ["[L Paris], Texas", "[L Paris], France"]),
        ("012", ["[L Paris, Texas]", "[L Paris, France]", "[L Paris]"]),
        ("01", ["[L Lebanon], Ohio", "[L Lebanon]"]),
        ("012", [*SMITHS, "[P John Smith]"]),
        ("00", [SMITHS[0], "[P John Smith]"]),
        ("0123", ["[P Mr. Bennet]", "[P Mrs. Bennet]", "[P Mr. John Bennet]", "[P Mrs. John Bennet]"]),
        ("01", ["[P Daniel Fernandez]", "[P Daniela Fernandez]"]),
        ("012345", ["[O the Company]", "[O Service Provider]", "[P John]"] * 2),
        ("01", [f"{IBM} makes computers.", "[O IBM] bakes bread."]),
        ("012", [*ABC, "[O ABC]"]),
        ("012", [f"{IBM} in [L Armonk]", "[O Island Ballet Movement]", "[O IBM] in [L Armonk]"]),
        ("012", ["[O Norvane Ltd.]", "[O Norvane Inc.]", "[O Norvane]"]),
    ],
    ids=lambda value: value if isinstance(value, str) else re.sub(r"\W+", "-", value[0]),
)
def test_kinds_of_names_in_either_order_of_arrival(fresh, expected, texts):
    records = [marked(f"d{n}", text) for n, text in enumerate(texts)]
    for batches in ([records], [[r] for r in records], [[r] for r in reversed(records)]):
        graph = fresh()
        for batch in batches:
            graph.load(batch)
        assert clusters(graph) == expected


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize(("neighbours", "nodes"), [(10, 1), (0, 2)])
def test_a_match_that_only_vectors_find(project, together, neighbours, nodes):
    records = [marked(name, f"[O {name}]") for name in ("Norvane Shipping Lines", "Norvane Shiping Lines")]
    with KnowledgeGraph(identity_neighbours=neighbours) as graph:
        for batch in [records] if together else [records[:1], records[1:]]:
            graph.load(batch)
        assert len(names(graph)) == nodes


def test_an_acronym_beside_two_owners_is_queued_for_both(graph):
    graph.load(marked(f"d{n}", text) for n, text in enumerate([*ABC, "We rang [O ABC] today."]))
    pairs = graph.review_entities()
    assert sorted(sorted(entity["name"] for entity in pair["entities"]) for pair in pairs) == [
        ["ABC", "Alpine Brick Corporation"],
        ["ABC", "Austral Bus Company"],
    ]
    assert {"document": "d2", "text": "We rang ABC today."} in [entity["example"] for entity in pairs[0]["entities"]]


def test_a_join_is_undone_when_its_rival_arrives_and_made_again_when_that_goes(graph):
    graph.load([marked("d0", ABC[0]), marked("d1", "[O ABC]")])
    before, entity = snapshot(graph), graph.show_entity("ABC")["id"]
    graph.load([marked("d2", ABC[1])])
    assert clusters(graph) == "012"
    graph.load([marked("d2", "Nobody.")])
    assert graph.show_entity("ABC")["id"] == entity
    assert set(before) < set(snapshot(graph))


def test_later_context_can_settle_a_doubtful_pair(graph):
    graph.load([marked("d0", f"{IBM} of [L Armonk]"), marked("d1", "[O IBM]")])
    assert len(graph.review_entities()) == 1
    graph.load([marked("d2", "[O IBM] of [L Armonk]")])
    assert (clusters(graph), graph.review_entities()) == ("000", [])


def test_the_name_is_the_fullest_common_spelling(graph):
    texts = ["[P Halden, Ingrid]", "[P Ingrid Halden]", "[P INGRID HALDEN]", *["[L French]"] * 3, "[L France]"]
    graph.load(marked(f"d{n}", text) for n, text in enumerate(texts))
    assert names(graph) == ["France", "Ingrid Halden"]


def test_thresholds_are_settings(graph):
    graph.load([marked("d0", "[P John Smith]"), marked("d1", "[P John A. Smith]")])
    assert (clusters(graph), len(graph.review_entities())) == ("01", 1)
    with KnowledgeGraph(identity_same=0.6) as lenient:
        lenient.regroup_entities()
        assert clusters(graph) == "00"
    with KnowledgeGraph(identity_review=0.8) as strict:
        strict.regroup_entities()
        assert (clusters(graph), graph.review_entities()) == ("01", [])


POOL = [
    *ABC,
    *SMITHS,
    "[O ABC]",
    "[O A.B.C.]",
    "[P John Smith]",
    "[P J. Smith] of [O ABC]",
    "[P John A. Smith] of [O ABC]",
]


@settings(max_examples=10)
@given(st.lists(st.sampled_from(POOL), min_size=3, max_size=6), st.randoms(use_true_random=False))
def test_the_same_documents_in_any_order_give_the_same_graph(fresh, texts, rng):
    records = [marked(f"d{n}", text) for n, text in enumerate(texts)]
    graph = fresh()
    graph.load(records)
    expected = clusters(graph), names(graph)
    graph = fresh()
    for one in rng.sample(records, len(records)):
        graph.load([one])
    assert (clusters(graph), names(graph)) == expected


NAMES = st.lists(
    st.sampled_from(["Norvane", "Bus", "Group", "of", "NB", "Ltd", "J.", "Ann", "ú"]), min_size=1, max_size=3
)
VARIANTS = st.builds(
    Variant,
    type=st.sampled_from(["Person", "Organization", "Location"]),
    name=NAMES.map(" ".join),
    aliases=st.lists(NAMES.map(" ".join), max_size=2).map(tuple),
    known=st.booleans(),
)


@settings(max_examples=500)
@given(VARIANTS, VARIANTS)
def test_two_variants_find_each_other_whichever_came_first(one, other):
    finds = {bool({*sought_keys(a)} & {*held_keys(b)}) for a, b in permutations((one, other))}
    assert len(finds) == 1


def test_the_public_set_meets_its_target(project, shared):
    from benchmarks.identity import measure

    plain = measure(shared, "knowledgenet", project)
    assert plain["b3"]["precision"] >= 0.975
    assert plain["b3"]["f1"] >= 0.95
    assert plain["aliases"]["precision"] >= 0.85
    assert plain["aliases"]["f1"] >= 0.55
    assert plain["eval"] == pytest.approx(plain["b3"], abs=0.002)
