"""Retrieval and keyless answers: python -m benchmarks.questions SHARED

The corpora are ingested into the projects `hotpot` and `wiki` of the present KGBUILDER_HOME, which takes about an hour
the first time. The labels/*-three-hops.jsonl questions are model-written and model-labelled.
"""

import json
import sys
import time
from pathlib import Path
from statistics import fmean, median

from kgbuilder import KnowledgeGraph
from kgbuilder.models.embeddings import Embedder
from kgbuilder.store.project import DEFAULT_EMBEDDING_MODEL

SETS = {"hotpot": "hotpotqa", "wiki": "2wiki"}
LABELS = Path(__file__).with_name("labels")
BARE = "CALL db.index.vector.queryNodes($index, 8, $vector) YIELD node, score RETURN node.id, node.text, score"


def rows(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line]


def recalls(graph, questions, **options):
    def recall(row):
        documents = list(dict.fromkeys(chunk.document for chunk in graph.search(row["question"], **options)))
        return len({*documents[:5]} & {*row["supporting"]}) / len(row["supporting"])

    return list(map(recall, questions))


def retrieval(graph, questions, three_hops):
    found = recalls(graph, questions)
    figures = {
        "all": found,
        "the half not used for tuning": found[1::2],
        "no graph": recalls(graph, questions, walk=False),
        "three hops": recalls(graph, three_hops),
        "three hops, no graph": recalls(graph, three_hops, walk=False),
    }
    return {name: round(fmean(values), 3) for name, values in figures.items()}


def speed(graph, project, questions):
    """Both sides embed the question, and they take turns."""
    embedder, database = Embedder(DEFAULT_EMBEDDING_MODEL), graph._space.database
    index = f"kgbuilder_{project}_chunks"
    sides = {
        "search": graph.search,
        "bare": lambda text: database.read(BARE, index=index, vector=embedder.embed([text])[0]),
    }
    times = {name: [] for name in sides}
    for row in questions * 3:
        for name, side in sides.items():
            began = time.perf_counter()
            side(row["question"])
            times[name].append(time.perf_counter() - began)
    ours, bare = (median(spent[len(questions) :]) * 1000 for spent in times.values())
    return {"search ms": round(ours, 1), "bare vector query ms": round(bare, 1), "ratio": round(ours / bare, 2)}


def answers(graph, questions):
    results = [graph.ask(row["question"]) for row in questions]
    return {
        "of": len(results),
        "answers": sum(r.is_answered() for r in results),
        "gaps": sum(not r.text for r in results),
    }


if __name__ == "__main__":
    data = Path(sys.argv[1]) / "data/questions"
    hotpot = rows(data / "hotpotqa-questions.jsonl")[1::2]
    for project, name in SETS.items():
        with KnowledgeGraph(project=project, model="local") as graph:
            corpus = data / f"{name}-corpus.jsonl"
            if graph.status()["documents"] != len(rows(corpus)):
                assert not graph.ingest(corpus).failures
            questions = rows(data / f"{name}-questions.jsonl")
            print(name, "recall@5", retrieval(graph, questions, rows(LABELS / f"{name}-three-hops.jsonl")), flush=True)
            print(name, "speed", speed(graph, project, questions), flush=True)
            print(name, "asked HotpotQA's questions", answers(graph, hotpot), flush=True)
