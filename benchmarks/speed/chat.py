"""A chat ingest's wall time, against the least that its calls allow."""

import time
from itertools import product
from pathlib import Path
from unittest.mock import patch

from benchmarks.speed import endpoint, rig
from benchmarks.speed.world import World
from kgbuilder.models.embeddings import Embedder

LATENCY, CONCURRENCY, DOCUMENTS = 0.5, 16, 400


def measure(novel):
    with rig.neo4j() as server, endpoint.in_its_own_process(LATENCY):
        world = World()
        warm, small = world.write(Path("warm"), 50), world.write(Path("small"), DOCUMENTS)
        figures = {}
        for mode, (name, path) in product(("langgraph", "single_pass"), (("small", small), ("novel", novel))):
            with _remembered_vectors():
                whole, rest = (_ingest(server, f"{name}-{mode}-{turn}", mode, warm, path) for turn in range(2))
            figures[f"{name}, {mode}"] = {**whole, "ratio without embedding": rest["ratio"]}
        return figures


def _remembered_vectors():
    """So that a second ingest shows what all else takes: with few cores, embedding outlasts the calls."""
    embed, known = Embedder.embed, {}

    def remembering(self, texts):
        new = [text for text in texts if text not in known]
        known.update(zip(new, embed(self, new), strict=True))
        return [known[text] for text in texts]

    return patch.object(Embedder, "embed", remembering)


def _ingest(server, project, mode, warm, path):
    settings = {"model": endpoint.MODEL, "pipeline_mode": mode, "concurrency": CONCURRENCY, "home": Path(project)}
    with server.graph(project, **settings) as graph:
        rig.stored(graph.ingest(warm))  # Start-up: imports, the embedding model, the project's indexes.
        began = time.perf_counter()
        report = rig.stored(graph.ingest(path))
        wall = time.perf_counter() - began
    assert report.facts_added
    calls = report.usage["calls"]
    return {"calls": calls, "seconds": round(wall, 1), "ratio": round(wall / (calls * LATENCY / CONCURRENCY), 2)}
