"""The extraction graph, driven through real provider clients by a scripted endpoint."""

import asyncio
import json
import logging

import pytest
from langchain_core.documents import Document
from langchain_core.language_models.fake_chat_models import FakeListChatModel

from kgbuilder import KnowledgeGraph
from kgbuilder.extraction.chat import Relations
from kgbuilder.models.chat.shapes import json_schema
from tests.endpoint import works_for_script
from tests.helpers import extract, stated, write

FACT = "Ann Lee works for Acme Mills."
FILLER = "Nothing else happened that day. " * 9


def people(*names):
    return lambda data: {"entities": [{"name": name, "type": "Person"} for name in names if name in data["text"]]}


def test_a_langchain_model_without_structured_output_in_a_running_loop():
    entities = {"entities": [{"name": "Ann Lee", "type": "Person", "description": None}]}
    model = FakeListChatModel(responses=['{"category": "Legal"}', f"```json\n{json.dumps(entities)}\n```"])

    async def main():
        return extract(FACT, model=model)

    found = asyncio.run(main())
    assert (found.category, [entity.name for entity in found.entities]) == ("legal", ["Ann Lee"])


def test_every_chunk_is_read_within_the_concurrency_limit(endpoint):
    endpoint.latency = 0.1
    text = "\n\n".join(f"Ann Lee{n} works for Acme Mills. {FILLER}" for n in range(12))
    found = extract(text, chunk_size=400, concurrency=3)
    assert stated(found) == {(f"Ann Lee{n}", "WORKS_FOR", "Acme Mills") for n in range(12)}
    assert {found.quote(span) for e in found.entities if e.type != "Person" for span in e.mentions} == {"Acme Mills"}
    assert endpoint.most_in_flight == 3


@pytest.mark.parametrize(
    ("category", "word"), [("narrative", "themes"), ("legal", "parties"), ("technical", "versions")]
)
def test_the_route_picks_the_prompt(endpoint, category, word):
    endpoint.answer(route={"category": category})
    extract(FACT + FILLER * 10, chunk_size=5000)
    assert len(endpoint.sent("route")[0]["text"]) == 2000
    assert word in endpoint.prompts[1]


def test_a_prompt_can_be_overridden(endpoint):
    before = extract(FACT).fingerprint
    after = extract(FACT, prompts=write("mine/route.md", "version: 2\nMy own.").parent).fingerprint
    assert "My own." in endpoint.prompts
    assert before["prompts"] != after["prompts"]


def test_what_the_text_does_not_bear_out_is_dropped_and_counted(endpoint):
    entities = [
        {"name": "Ann Lee", "type": "person"},
        {"name": "ACME MILLS", "type": "Organization"},
        {"name": "Bob Invented", "type": "Person"},
        {"name": "works", "type": ""},
        {"name": "Loyalty", "type": "Theme", "quote": "works for Acme"},
        {"name": "Greed", "type": "Theme"},
    ]
    good = {
        "source": "e0",
        "type": "worksFor",
        "target": "e2",
        "quote": "Ann Lee  works for Acme Mils",
        "valid_to": "May 2019",
    }
    relations = [good, good, {**good, "target": "e9"}, {**good, "quote": "She owns it."}, {**good, "target": "e0"}]
    endpoint.answer(extract={"entities": entities}, relate={"relations": relations})
    found = extract(FACT, max_retries=0)
    assert [entity.name for entity in found.entities] == ["Ann Lee", "Loyalty", "Acme Mills"]
    assert [(r.type, found.quote(*r.evidence), r.valid_to) for r in found.relations] == [
        ("WORKS_FOR", FACT[:-1], "2019-05")
    ]
    assert found.dropped == {
        "entity not found in the text": 2,
        "entity without a usable type": 1,
        "relation to an unknown entity": 1,
        "relation's quote not found in the text": 1,
        "relation of an entity to itself": 1,
    }


def test_a_schema_is_offered_and_enforced(endpoint):
    schema = "entities: {Person: a human, Organization: }\nrelations: {employs: {source: Organization, target: Person}}"
    entities = [("Ann Lee", "Person"), ("Acme Mills", "Organization"), ("works", "Verb")]
    relations = [("e1", "EMPLOYS", "e0"), ("e0", "EMPLOYS", "e1"), ("e0", "WORKS_FOR", "e1")]
    endpoint.answer(
        extract={"entities": [{"name": name, "type": kind} for name, kind in entities]},
        relate={"relations": [{"source": s, "type": k, "target": t, "quote": FACT} for s, k, t in relations]},
    )
    found = extract(FACT, schema_file=write("schema.yaml", schema))
    assert stated(found) == {("Acme Mills", "EMPLOYS", "Ann Lee")}
    assert found.dropped == {"entity type not in the schema": 1, "relation not allowed by the schema": 2}
    assert endpoint.sent("extract")[0]["types"] == {"Person": "a human", "Organization": ""}


def test_a_retry_names_the_orphans_sees_only_their_chunks_and_adds(endpoint):
    def relate(data):
        if "orphans" in data:
            return {"relations": [{"source": "e2", "type": "KNOWS", "target": "e3", "quote": "Bo Ek knows Cy Oh"}]}
        return works_for_script("relate", data)

    endpoint.answer(extract=people("Ann Lee", "Acme Mills", "Bo Ek", "Cy Oh"), relate=relate)
    found = extract(f"{FACT} {FILLER}\n\nBo Ek knows Cy Oh. {FILLER}", chunk_size=400)
    (retry,) = [data for data in endpoint.sent("relate") if "orphans" in data]
    assert [orphan["name"] for orphan in retry["orphans"]] == ["Bo Ek", "Cy Oh"]
    assert retry["text"].startswith("Bo Ek")
    assert (len(found.relations), found.gaps) == (2, [])


@pytest.mark.parametrize(
    ("settings", "productive", "calls"),
    [({}, True, 4), ({"max_retries": 1}, True, 2), ({}, False, 2), ({"orphan_threshold": 0.75}, True, 1)],
)
def test_when_retries_stop(endpoint, settings, productive, calls):
    def relate(data):
        target = len(endpoint.sent("relate")) if productive else 1
        return {"relations": [{"source": "e0", "type": "KNOWS", "target": f"e{target}", "quote": data["text"]}]}

    names = [f"Name{n} Other{n}" for n in range(8)]
    endpoint.answer(extract=people(*names), relate=relate)
    found = extract(", ".join(names), **settings)
    assert len(endpoint.sent("relate")) == calls
    assert len(found.entities) == 8
    assert "no relation for" in found.gaps[0]


def test_dates_and_amounts_are_not_orphans(endpoint):
    entities = [("Ann Lee", "Person"), ("Acme Mills", "Organization"), ("2019", "Date"), ("$5", "Amount")]
    endpoint.answer(extract={"entities": [{"name": name, "type": kind} for name, kind in entities]})
    assert extract(f"{FACT} In 2019 she got $5.").gaps == []
    assert len(endpoint.sent("relate")) == 1


def test_a_malformed_item_is_dropped_and_the_rest_is_kept(endpoint):
    entities = [{"name": "Ann Lee", "type": "Person"}, {"name": "Acme Mills", "type": "Organization"}]
    ends = {"source": "e0", "type": "WORKS_FOR", "target": "e1"}
    endpoint.answer(
        extract={"entities": [*entities, {"name": "works", "type": None}, None]},
        relate={"relations": [ends, {**ends, "quote": FACT}]},
    )
    found = extract(FACT)
    assert stated(found) == {("Ann Lee", "WORKS_FOR", "Acme Mills")}
    assert found.dropped == {"entity malformed in the model's reply": 2, "relation malformed in the model's reply": 1}
    asked = json_schema(Relations)["properties"]["relations"]["items"]
    assert asked["required"] == ["source", "type", "target", "quote"]
    assert asked["properties"]["confidence"] == {"type": "number"}


@pytest.mark.parametrize("escaped", [True, False])
def test_half_a_surrogate_pair_in_a_reply_is_replaced(endpoint, escaped):
    reply = {"entities": [{"name": "Ann Lee", "type": "Person", "description": "😀 smile \ud83d"}]}
    endpoint.answer(extract=json.dumps(reply, ensure_ascii=escaped))
    assert extract(FACT).entities[0].description == "😀 smile \ufffd"


@pytest.mark.parametrize(
    ("quote", "evidence", "dropped"),
    [
        (".", [], ["relation's quote not found in the text"]),
        ("sued", [], ["relation's quote not found in the text"]),
        ("It rained", [], ["relation's quote is about neither of its ends"]),
        ("in May", [[(42, 48)]], []),
        ("She won against Acme Mills", [[(50, 76)]], []),
    ],
)
def test_a_quote_must_be_about_an_end_of_its_relation(endpoint, quote, evidence, dropped):
    relation = {"source": "e0", "type": "SUED", "target": "e1", "quote": quote}
    endpoint.answer(extract=people("Ann Lee", "Acme Mills"), relate={"relations": [relation]})
    found = extract("It rained in May. Ann Lee sued Acme Mills in May. She won against Acme Mills.", max_retries=0)
    assert ([r.evidence for r in found.relations], list(found.dropped)) == (evidence, dropped)


def test_one_sentence_may_state_two_periods(endpoint):
    periods = [{"valid_from": "2001", "valid_to": "2005"}, {"valid_from": "2015"}, {"valid_from": "2015"}, {}]
    relation = {"source": "e0", "type": "WORKS_FOR", "target": "e1", "quote": FACT}
    endpoint.answer(relate={"relations": [relation | period for period in periods]})
    assert [(r.valid_from, r.valid_to) for r in extract(FACT).relations] == [("2001", "2005"), ("2015", None)]


def test_an_interruption_says_what_it_waits_for(endpoint, caplog):
    class Interrupted:
        def lazy_load(self):
            yield Document(FACT)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), caplog.at_level(logging.WARNING, "kgbuilder"):
        list(KnowledgeGraph().extract(Interrupted()))
    assert caplog.messages == ["Stopping: waiting for the model calls in flight to end."]


def test_an_ambiguous_date_is_not_guessed(endpoint):
    (found,) = KnowledgeGraph().extract(write("a.jsonl", json.dumps({"id": 1, "text": FACT, "date": "05/03/2024"})))
    assert (found.date, found.gaps) == (None, ["its date is unclear: write it as YYYY-MM-DD"])
