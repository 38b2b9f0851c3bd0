"""Adding and deleting one document that names an entity of 10,000 others, against one that names a usual entity."""

import statistics
from collections import defaultdict

from benchmarks.speed import rig
from benchmarks.speed.world import FACTS, World

DOCUMENTS, WARM_UP, ROUNDS = 10_000, 10, 40
WORKS_FOR, HEADQUARTERED_IN = FACTS[:2]


def measure(_):
    world = World()
    hub, town = world.new("Organization"), world.new("Location")

    def about(firm, seat):
        """So that the hub has a fact of its own in each document, and one that they all state."""
        return world.record([(world.new("Person"), WORKS_FOR, firm), (firm, HEADQUARTERED_IN, seat)])

    with rig.neo4j() as server, server.graph("hub") as graph:
        rig.stored(graph.load(about(hub, town) for _ in range(DOCUMENTS)))
        named = "MATCH (c:Chunk)-[:MENTIONS]->(e:Organization) RETURN e.id, count(c) AS n ORDER BY n DESC LIMIT 1"
        most = graph.query(named)[0]["n"]
        laps = defaultdict(list)
        for _ in range(WARM_UP + ROUNDS):
            usual = world.new("Organization"), world.new("Location")
            rig.stored(graph.load([about(*usual), about(*usual)]))
            for kind, record in (("hub", about(hub, town)), ("usual", about(*usual))):
                laps["add", kind].append(rig.seconds(lambda given: rig.stored(graph.load([given])), record))
                laps["delete", kind].append(rig.seconds(lambda name: rig.stored(graph.delete(name)), record["id"]))
        # The rare case: a document that decides what the hub shows. All its inputs are then read again.
        deciding = "MATCH (e:Organization) WHERE e.kg_basis IS NOT NULL RETURN e.kg_basis[0] AS id"
        rare = [rig.seconds(graph.delete, graph.query(deciding)[0]["id"]) for _ in range(3)]
    ms = {key: round(1000 * statistics.median(found[WARM_UP:])) for key, found in laps.items()}
    return {"documents of the hub": most, "delete from its basis, ms": round(1000 * statistics.median(rare))} | {
        step: {
            "hub ms": ms[step, "hub"],
            "usual ms": ms[step, "usual"],
            "ratio": round(ms[step, "hub"] / ms[step, "usual"], 2),
        }
        for step in ("add", "delete")
    }
