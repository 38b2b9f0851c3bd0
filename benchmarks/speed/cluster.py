"""The local extractor's rate in one process, and on two Dask workers of one core each."""

import time
from pathlib import Path

from distributed import LocalCluster

from benchmarks.speed import rig
from benchmarks.speed.world import World
from kgbuilder.models.embeddings import Embedder

DOCUMENTS, WARM_UP, SENTENCES = 150, 20, 35


def measure(_):
    with rig.neo4j() as server:
        world = World()
        warm, notes = world.write(Path("warm"), WARM_UP), world.write(Path("notes"), DOCUMENTS, sentences=SENTENCES)
        alone, _ = _ingest(server, "alone", None, warm, notes)  # First: Dask limits this process to one thread too.
        loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
            shared, own_cpu = _ingest(server, "cluster", cluster.scheduler_address, warm, notes)
        # What is left for the one writer when workers extract and embed.
        with server.graph("alone") as source, server.graph("writer") as graph:
            records = [record.model_dump(exclude={"fingerprint"}) for record in source.export()]
            rig.stored(graph.load(records[-WARM_UP:]))
            with rig.stopwatch(Embedder, "embed") as embedding:
                writing = rig.seconds(graph.load, records[:DOCUMENTS]) - sum(embedding)
        size = sum(file.stat().st_size for file in notes.iterdir()) // DOCUMENTS
    seconds = {"alone": alone, "cluster": shared, "coordinator's CPU": own_cpu, "writer": writing}
    return {
        "bytes a document": size,
        "entities a document": round(sum(len(record["entities"]) for record in records[:DOCUMENTS]) / DOCUMENTS),
        "ms a document": {name: round(1000 * value / DOCUMENTS) for name, value in seconds.items()},
    }


def _ingest(server, project, address, warm, notes):
    """The wall time, and this process's CPU time."""
    with server.graph(project, cluster=address, cache=False) as graph:
        rig.stored(graph.ingest(warm))
        began = time.process_time()
        return rig.seconds(lambda: rig.stored(graph.ingest(notes))), time.process_time() - began
