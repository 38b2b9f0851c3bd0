"""A chat ingest's wall time, against the least that its calls allow."""

import time
from pathlib import Path

from benchmarks.speed import endpoint, rig
from benchmarks.speed.world import World

LATENCY, CONCURRENCY, DOCUMENTS = 0.5, 16, 400


def measure(novel):
    with rig.neo4j() as server, endpoint.in_its_own_process(LATENCY):
        world = World()
        warm, small = world.write(Path("warm"), 50), world.write(Path("small"), DOCUMENTS)
        return {
            f"{name}, {mode}": _ingest(server, f"{name}-{mode}", mode, warm, path)
            for mode in ("langgraph", "single_pass")
            for name, path in (("small", small), ("novel", novel))
        }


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
