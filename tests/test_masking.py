"""Personal data reaches no model, cache, log or trace, and the graph still has it."""

import logging
import time
import uuid
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.documents import Document
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from kgbuilder import KGBuilderError, KnowledgeGraph
from kgbuilder.models.masking.masker import Excerpt, Masker
from tests.endpoint import Fault
from tests.helpers import extract, spawn, stated, write

SECRETS = [
    "ann.o'lee+x@mail.example.org",
    "ann@intranet",
    "jürgen@büro.corp",
    "+47 22 33 44 55",
    "(602)272-9781",
    "+1 (212) 555-0134 ext. 12",
    "+46 (0)8 928 571 38",
    "01.84.17.61.18",
    "555-0134",
    "4111 1111 1111 1111",
    "4111 1111\n1111 1111",
    "378282246310005",
    "NO93 8601 1117 947",
    "gb42nawi04454264788619",
    "078-05-1120",
    "078-05-\n1120",
    "415 555\n    0134",
    "2001:db8:85a3::",
    "QQ 12 34 56 C",
    "12345678Z",
    "010594Y9032",
    "10.0.0.1",
    "2001:db8::8a2e:370:7334",
]
HARMLESS = [
    "on 2019-06-12 14:30:05",
    "on 12.06.2019 or 6/12/2019",
    "12 March 2019",
    "in 1990-1995",
    "(1887–1954)",
    "$1,250,000.00",
    "EUR 1 250 000",
    "1.250.000,50 €",
    "2500000 shares",
    "Section 12.3.4.1",
    "clauses 10.2 and 11.4.2",
    "1.2.3.1 Scope",
    "until 2019\n10.12 Notices",
    "Python 3.11.7",
    "3.14159265",
    "std::map and a::b",
    "@channel",
]


def mask(data, level="identifiers"):
    return Masker(level, [], documents=1).mask(data)


@pytest.mark.parametrize("secret", SECRETS)
def test_an_identifier_is_masked_whole(secret):
    masked, _ = mask(f"Use {secret}, or ({secret}).")
    label = masked.split()[1].rstrip(",")
    assert (masked, label[0], label[-3:]) == (f"Use {label}, or ({label}).", "[", "_1]")


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Bob,555-0134,250", "Bob,[NUMBER_1],250"),
        ("555-123-4567,555-987-6543", "[NUMBER_1],[NUMBER_2]"),
        ("Paid $250 415 555 0134", "Paid $[NUMBER_1]"),
        ("8.8.8.8\n12.5.3.4 - - GET", "[IP_1]\n[IP_2] - - GET"),
        ("IPv6:2001:db8::7334", "IPv6:[IP_1]"),
    ],
)
def test_its_neighbours_hide_no_identifier(text, masked):
    assert mask(text)[0] == masked


def test_a_name_that_is_a_cut_off_piece_of_a_secret_is_masked():
    about = Excerpt("d", "Call 415 555 0134 today.", (0, 12))
    masked, _ = Masker("identifiers", [], documents=1).mask(["415 555", "0134", "today"], about)
    assert masked == ["[NUMBER_1]", "[NUMBER_2]", "today"]


@pytest.mark.parametrize("text", HARMLESS)
def test_dates_amounts_and_clause_numbers_are_left_alone(text):
    assert mask(text)[0] == text


LOOKALIKES = ["[EMAIL_1]", "NUMBER_1", "[number_2]", "[", "]", "IP_", "1"]


@given(
    st.lists(
        st.lists(st.sampled_from([*SECRETS[:9], *HARMLESS, *LOOKALIKES, " ", ", ", " and "])).map("".join), max_size=3
    )
)
def test_restoring_gives_back_the_text(strings):
    masked, restore = mask(strings)
    assert [text.split() for text in restore(masked)] == [text.split() for text in strings]


def test_a_placeholder_is_restored_even_without_its_brackets():
    masked, restore = mask("ann@example.org")
    assert (masked, restore("EMAIL_1, [email_1], [EMAIL_2]")) == (
        "[EMAIL_1]",
        "ann@example.org, ann@example.org, [EMAIL_2]",
    )


@pytest.mark.parametrize("unit", ["a", "a.", "1", "1 ", "1,", "(1", "a@", "Ab ", "AB12 ", "a:", " ", "phone "])
def test_time_grows_with_the_text(unit):
    from kgbuilder.models.masking.people import _ADDRESS

    began = time.process_time()
    mask(unit * 50_000)
    list(_ADDRESS.finditer(unit * 50_000))
    assert time.process_time() - began < 10


def by_placeholder(step, data):
    """A model that takes each line's first and last word for two entities with a fact."""
    lines = [line for line in data["text"].splitlines() if " uses " in line]
    ends = [(line.split(" uses ")[0], line.split(" uses ")[1].rstrip("."), line) for line in lines]
    if step == "route":
        return {"category": "other"}
    if step == "extract":
        return {"entities": [{"name": n, "type": t} for a, b, _ in ends for n, t in ((a, "Person"), (b, "Contact"))]}
    ids = {entity["name"]: entity["id"] for entity in data["entities"]}
    return {"relations": [{"source": ids[a], "type": "uses", "target": ids[b], "quote": q} for a, b, q in ends[:2]]}


PLANTED = {"Ingrid Halden": "ingrid@norvane.internal", "Tomasz Wrona": "+48 601 234 567", "Maryam Okafor": "CASE/77x"}
TEXT = "".join(f"{person} uses {value}.\n" for person, value in PLANTED.items()) + "They met at 14 Harbour Road."


def test_planted_values_reach_the_record_and_nothing_else(endpoint, monkeypatch, caplog):
    endpoint.script = by_placeholder
    keys = {"PUBLIC_KEY": uuid.uuid4().hex, "SECRET_KEY": "test", "BASE_URL": endpoint.url}
    for name, value in keys.items():
        monkeypatch.setenv(f"LANGFUSE_{name}", value)
    caplog.set_level(logging.DEBUG)
    settings = {"mask": "names", "mask_patterns": r"CASE/\w+"}
    found = extract(TEXT, **settings)
    assert stated(found) == {(person, "USES", value) for person, value in list(PLANTED.items())[:2]}
    assert found.quote(*found.relations[0].evidence) == "Ingrid Halden uses ingrid@norvane.internal."
    assert endpoint.sent("relate")[-1]["orphans"]

    endpoint.script = lambda _, data: Fault(400, f"Cannot handle {data}")
    with pytest.raises(KGBuilderError, match="PERSON_1") as failure:
        extract(TEXT + " Again.", **settings)
    requests = map(ExportTraceServiceRequest.FromString, endpoint.traces)
    spans = [
        s for r in requests for resource in r.resource_spans for scope in resource.scope_spans for s in scope.spans
    ]
    assert [span.name for span in spans] == ["classify", "extract", "extract", "extract", "classify", "classify"]
    attributes = {item.key: item.value.string_value for item in spans[0].attributes}
    assert attributes["langfuse.version"] == "1"
    assert attributes["langfuse.observation.usage_details"].replace(" ", "") == '{"input":100,"output":20}'
    assert spans[0].end_time_unix_nano > spans[0].start_time_unix_nano

    files = [path.read_bytes().decode("latin-1") for path in Path().rglob("*") if path.is_file()]
    assert "PERSON_1" in "".join(files)
    everything = " ".join([*endpoint.bodies, *files, *map(str, spans), caplog.text, str(failure.value), *found.gaps])
    planted = [*PLANTED.values(), *" ".join(PLANTED).split(), "Harbour Road"]
    assert [value for value in planted if value in everything] == []


def test_langsmith_is_not_sent_the_pipelines_state(endpoint, monkeypatch):
    endpoint.script = by_placeholder
    for name, value in {"TRACING": "true", "API_KEY": "test", "ENDPOINT": endpoint.url}.items():
        monkeypatch.setenv(f"LANGSMITH_{name}", value)
    result = spawn("extract", write("a.md", TEXT))
    assert (result.returncode, endpoint.traces) == (0, [])
    assert "Okafor" not in result.stderr


def test_a_value_that_a_cut_goes_through_is_masked_on_both_sides(endpoint):
    extract("x" * 1985 + " karoline.eide@example.org wrote.", chunk_size=5000)
    extract("word " * 38 + "4111 2222 3333 4444 " + "word " * 5, chunk_size=200)
    assert [part for part in ("karoline", "4111", "2222", "4444") if part in "".join(endpoint.bodies)] == []


def test_a_name_from_the_chunk_before_is_masked_in_the_entity_list(endpoint):
    endpoint.script = lambda step, data: {"relations": []} if step == "relate" else by_placeholder(step, data)
    filler = "The day went by and nothing at all happened. " * 3
    text = f"Ingrid Halden uses Tidewatch.\n{filler}\n\nThe harbour uses Gaugelink.\n{filler}"
    list(KnowledgeGraph(mask="names", chunk_size=200).extract(Document(text)))
    assert max(len(data["entities"]) for data in endpoint.sent("relate")) == 4
    assert "Halden" not in "".join(endpoint.bodies)


def test_masking_can_be_switched_off(endpoint):
    extract(TEXT, mask="off")
    assert endpoint.sent("extract")[0]["text"] == TEXT


def test_the_public_set_meets_its_target_for_identifiers(endpoint, shared):
    from benchmarks.masking import IDENTIFIERS, LABELLED, hidden, rows

    labelled = [row for row in rows(shared / LABELLED) if IDENTIFIERS & {span["type"] for span in row["spans"]}]
    assert hidden(labelled, endpoint, "identifiers")["identifiers"] >= 0.98
