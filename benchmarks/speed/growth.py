"""`load` with 100,000 entities stored, against 10,000."""

import json
import statistics
from pathlib import Path

import psutil

from benchmarks.speed import rig
from benchmarks.speed.world import World
from kgbuilder.store.project import Project

SIZES = 10_000, 100_000
FILE_DOCUMENTS, FILES, TIMED_FILES, WARM_UP = 200, 110, 3, 2000


def measure(_):
    with rig.neo4j() as server:
        world, files = World(), [Path(f"{number}.jsonl") for number in range(FILES)]
        for file in files:
            file.write_text("".join(json.dumps(record) + "\n" for record in world.records(FILE_DOCUMENTS)))
        with server.graph("warm") as graph:  # Or the first size would be timed on a colder server.
            rig.stored(graph.load(World(seed=2).records(WARM_UP)))
        small, large = rig.in_a_new_process(_grow, server, files)  # Its memory then holds none of the world.
    return {"small": small, "large": large, "ratio": {key: round(large[key] / small[key], 2) for key in small}}


def _grow(server, files):
    remaining, figures = iter(files), []
    with server.graph("growth") as graph:
        for size in SIZES:
            while (entities := graph.status()["entities"]) < size:
                rig.stored(graph.load(next(remaining)))
            whole, locked = [], []
            for _ in range(TIMED_FILES):
                with rig.stopwatch(Project, "change") as laps:
                    whole.append(rig.seconds(lambda: rig.stored(graph.load(next(remaining)))))
                locked.append(sum(laps))
            figures.append(
                {
                    "entities": entities,
                    "ms a document": round(1000 * statistics.median(whole) / FILE_DOCUMENTS, 1),
                    "of which linking and writing": round(1000 * statistics.median(locked) / FILE_DOCUMENTS, 1),
                    "resident MB": psutil.Process().memory_info().rss // 10**6,
                }
            )
    return figures
