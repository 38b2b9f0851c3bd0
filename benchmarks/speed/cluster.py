"""The local extractor's rate in one process, and on two Dask workers of one core each."""

from pathlib import Path

from distributed import LocalCluster

from benchmarks.speed import rig
from benchmarks.speed.world import World
from kgbuilder.models.embeddings import Embedder

DOCUMENTS, WARM_UP, SENTENCES = 150, 20, 35


def measure(_):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with rig.neo4j() as server, LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        world, rates = World(), {}
        warm, notes = world.write(Path("warm"), WARM_UP), world.write(Path("notes"), DOCUMENTS, sentences=SENTENCES)
        for name, address in (("alone", None), ("cluster", cluster.scheduler_address)):
            with server.graph(name, cluster=address, cache=False) as graph:
                rig.stored(graph.ingest(warm))
                rates[name] = round(DOCUMENTS / rig.seconds(lambda: rig.stored(graph.ingest(notes))), 2)
                records = [record.model_dump(exclude={"fingerprint"}) for record in graph.export()]
        # What is left for the one writer when workers extract and embed.
        with server.graph("writer") as graph, rig.stopwatch(Embedder, "embed") as embedding:
            rates["writer"] = round(len(records) / (rig.seconds(graph.load, records) - sum(embedding)), 1)
        size = sum(file.stat().st_size for file in notes.iterdir()) // DOCUMENTS
    return {"bytes a document": size, "documents a second": rates}
