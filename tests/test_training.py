import json
import random

import pytest
from langchain_core.documents import Document

from kgbuilder import KGBuilderError, KnowledgeGraph
from tests.helpers import extract, record, run, stated, write


def lessons(count):
    rng = random.Random(0)
    for number in range(count):
        firm = f"{rng.choice(['Arden', 'Belmor', 'Cask', 'Dunvale', 'Elgar'])} {rng.choice(['Marine', 'Tools'])}"
        part = rng.choice(["bilge pump", "rudder pin", "fuel filter", "anchor winch", "drive shaft"])
        verb = rng.choice(["stocks", "stocks", "lacks"])
        relations = [(firm, "stocks", part)] * (verb == "stocks")
        yield record(str(number), f"{firm} {verb} the {part}.", {firm: "Organization", part: "Spare Part"}, relations)


def test_a_model_learns_new_types_from_records():
    write("records.jsonl", "\n".join(map(json.dumps, lessons(60))))
    result = run("train", "records.jsonl", "--out", "mine", "--epochs", 25, "--json")
    scores = json.loads(result.stdout)
    assert (scores["trained_on"], scores["held_out"]) == (54, 6)
    assert scores["relation_types"]["STOCKS"]["f1"] == scores["entities"]["f1"] == 1
    texts = ["Norrby Marine stocks the oil cooler.", "Norrby Marine lacks the oil cooler."]
    yes, no = KnowledgeGraph(model="local:mine").extract(map(Document, texts))
    assert (stated(yes), stated(no)) == ({("Norrby Marine", "STOCKS", "oil cooler")}, set())
    assert [entity.type for entity in yes.entities] == ["Organization", "SparePart"]


@pytest.mark.parametrize(("records", "cause"), [(list(lessons(3)), "at least 10"), ([{"id": "a"}], "records:1: text")])
def test_unusable_records_are_refused_before_training(records, cause):
    with pytest.raises(KGBuilderError, match=cause):
        KnowledgeGraph().train(records, "mine")


def test_a_folder_without_a_model_is_refused():
    with pytest.raises(KGBuilderError, match="kgbuilder train"):
        extract("Text.", model="local:nowhere")
