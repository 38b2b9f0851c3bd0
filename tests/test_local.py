"""The shipped model on texts of each category, and the code around it."""

import json
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.documents import Document

from kgbuilder import KGBuilderError, KnowledgeGraph
from kgbuilder.extraction.local.facts import consistent
from kgbuilder.extraction.local.mentions import whole
from kgbuilder.models.hub import load_tokenizer
from kgbuilder.models.reader.card import SHIPPED
from kgbuilder.models.reader.reader import Mention
from kgbuilder.models.reader.storage import read_card
from kgbuilder.models.reader.windows import windows
from kgbuilder.reading.segments import sentences
from kgbuilder.records import Relation
from kgbuilder.schema import built_in_schema
from tests.helpers import ROOT, extract, stated, write


@pytest.fixture(scope="module")
def examples():
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT / "examples")
        graph = KnowledgeGraph(model="local")
        return {found.category: found for found in graph.extract(".")}


@pytest.fixture(scope="module")
def tokenizer():
    return load_tokenizer(read_card(SHIPPED).encoder)


def test_a_story(examples):
    found = stated(examples["narrative"])
    assert ("Marit Eldevik", "BORN_IN", "Tromsø") in found
    assert ("Marit Eldevik", "CHILD_OF", "Anton Eldevik") in found
    assert ("Marit Eldevik", "MENTIONED_WITH", "Erik Eldevik") in found


def test_characters_keep_company_only_within_three_sentences():
    text = "“Come in, Tilda,” said Oskar. It was dark. Mrs. Reed lit the lamp. Nobody spoke. I wept. At last Hugh came."
    pairs = {frozenset((a, b)) for a, kind, b in stated(extract(text)) if kind == "MENTIONED_WITH"}
    assert pairs == set(map(frozenset, combinations(["Tilda", "Oskar", "Mrs. Reed"], 2)))


def test_a_contract(examples):
    contract = examples["legal"]
    agreement = next(entity.name for entity in contract.entities if entity.type == "Agreement")
    parties = {source for source, kind, _ in stated(contract) if kind == "PARTY_TO"}
    assert {e.name: e.local_aliases for e in contract.entities if e.name in parties} == {
        "Fjordline Instruments AS": ["Licensor"],
        "Skarven Marine Ltd.": ["Licensee"],
    }
    assert stated(contract) >= {
        (agreement, "DATED", "3 March 2025"),
        (agreement, "EFFECTIVE_ON", "1 April 2025"),
        (agreement, "GOVERNED_BY", "Norway"),
        (agreement, "DEFINES", "Territory"),
    }


def test_a_technical_note(examples):
    assert stated(examples["technical"]) >= {
        ("Tidewatch", "DEPENDS_ON", "PostgreSQL"),
        ("Gaugelink", "IMPLEMENTS", "MQTT 5.0"),
        ("Gaugelink", "REPLACES", "Buoyscan"),
    }
    assert {"version": "5.0"} in [entity.properties for entity in examples["technical"].entities]


def test_the_entailment_model_settles_what_a_verb_suggests():
    found = extract(
        "The Quillet compiler is written for embedded targets. "
        "Quillet no longer depends on libxml2. The old parser, Yacc, was superseded by Bison."
    )
    assert found.category == "technical"
    assert ("Bison", "REPLACES", "Yacc") in stated(found)
    assert [fact.type for fact in found.relations if not fact.ended] == ["REPLACES"]


@pytest.mark.parametrize(("part", "name"), [("toml", "pyproject.toml"), ("build", "build_wheel"), ("Oslo", "Oslo")])
def test_a_part_of_an_identifier_stands_for_all_of_it(part, name):
    text = "See ``pyproject.toml``, _Oslo_.Then build_wheel."
    start, end = whole(Mention((text.index(part), text.index(part) + len(part)), "Thing", 1), text).span
    assert text[start:end] == name


def test_a_pronoun_stands_for_its_entity_even_across_chunks():
    text = "The hall was full. " * 8 + "Rosa Kemeny is a violinist.\n\nShe was born in Szeged, in the middle of winter."
    found = extract(text, chunk_size=200)
    assert stated(found) == {("Rosa Kemeny", "BORN_IN", "Szeged")}
    assert found.quote(*found.relations[0].evidence).startswith("Rosa Kemeny is a violinist. … She was born")


@pytest.mark.parametrize(
    "text", ["Hugo Brandl has never been employed by Astra Mills.", "Astra Mills is thinking of buying Corvo Paints."]
)
def test_denials_and_plans_are_not_facts(text):
    found = extract(text)
    assert (len(found.entities), found.relations) == (2, [])


def test_a_fact_that_has_ended_says_so():
    found = extract("Hugo Brandl worked for Astra Mills until 2019. He now works for Corvo Paints.")
    assert [(r.type, r.ended, r.valid_to) for r in found.relations] == [
        ("WORKS_FOR", True, "2019"),
        ("WORKS_FOR", False, None),
    ]


@pytest.mark.parametrize(
    ("likelier", "other", "both_stand"),
    [
        ("a CHILD_OF b", "b CHILD_OF a", False),
        ("a SIBLING_OF b", "b SPOUSE_OF a", False),
        ("a BORN_ON b", "a BORN_ON c", False),
        ("a HEADQUARTERED_IN b", "a LOCATED_IN b", False),
        ("a SPOUSE_OF b", "b SPOUSE_OF a", True),
        ("a SUPPLIES b", "b SUPPLIES a", True),
    ],
)
def test_of_two_facts_that_contradict_each_other_the_likelier_stands(likelier, other, both_stand):
    def fact(words, confidence):
        source, kind, target = words.split()
        return Relation(source=source, type=kind, target=target, confidence=confidence, evidence=[(0, 1)])

    weak, strong = fact(other, 0.8), fact(likelier, 0.9)
    assert consistent([weak, strong], built_in_schema()) == [strong] + [weak] * both_stand


def test_the_minimum_confidence_moves_the_cut():
    story = (ROOT / "examples/the-harbour-light.md").read_text()
    loose, strict = (extract(story, min_confidence=cut) for cut in (0.1, 0.97))
    assert stated(strict) < stated(loose)
    assert min(relation.confidence for relation in strict.relations) >= 0.97


def test_another_language_is_reported():
    found = extract("Die Firma wurde im Jahr 1950 von Karl Weber gegründet und hat ihren Sitz seit langem in Bremen.")
    assert found.entities == []
    assert "(de)" in found.gaps[0]


def test_a_pattern_works_untrained_and_what_cannot_be_served_is_reported(graph):
    schema = """
    entities: [Organization, Spare Part]
    relations:
      SUPPLIES: {source: Organization, target: Organization, pattern: "{source} supplies {target}"}
      RIVAL_OF: {}
    """
    text = "Corvo Paints is the main supplier of Astra Mills. Lind Freight does not supply Astra Mills."
    with KnowledgeGraph(schema_file=write("schema.yaml", schema)) as own:
        report = own.ingest(Document(text))
    assert stated(next(graph.export())) == {("Corvo Paints", "SUPPLIES", "Astra Mills")}
    assert "SparePart" in report.warnings[0]
    assert "RIVAL_OF" in report.warnings[1]


def test_a_schema_that_cannot_be_served_at_all_is_refused():
    with pytest.raises(KGBuilderError, match="knows none of the schema's entity types"):
        extract("Text.", schema_file=write("schema.yaml", "entities: [Gene]"))


@given(
    st.lists(st.sampled_from(["Word ", "It ended. ", "\n\n", "青川", "x" * 99, "😀" * 30, "1,2,3 " * 40]), max_size=150)
)
def test_windows_fit_and_own_each_word_once(tokenizer, pieces):
    text = "".join(pieces)
    found = list(windows(text, [start for start, _ in sentences(text)], tokenizer))
    assert all(len(window.tokens) <= 512 for window in found)
    assert "".join(text[a:b] for window in found for a, b in window.spans[window.own :]) == "".join(text.split())


def test_the_shipped_weights_are_small():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 25_000_000


def test_plain_facts_meet_their_target(shared):
    from benchmarks.extraction import public_set

    scores = public_set(shared, "plain")["relations"]
    assert scores["precision"] >= 0.9, json.dumps(scores)
    assert scores["recall"] >= 0.8, json.dumps(scores)
