"""Linking and writing 10,000 entities: against neo4j-graphrag, and the writing against bare UNWIND."""

import asyncio
from collections import defaultdict
from unittest.mock import patch

from neo4j_graphrag.components.kg_writer import Neo4jWriter
from neo4j_graphrag.components.resolver import FuzzyMatchResolver
from neo4j_graphrag.components.types import Neo4jGraph, Neo4jNode, Neo4jRelationship

from benchmarks.speed import rig
from benchmarks.speed.world import World
from kgbuilder import Record
from kgbuilder.evaluation.identity import Labels, identity_scores
from kgbuilder.ingestion import writer
from kgbuilder.models.embeddings import Embedder
from kgbuilder.store.project import DEFAULT_EMBEDDING_MODEL, Project

ENTITIES = 10_000
BARE_BATCH = 5_000


def measure(_):
    """Each side first warms its own server with another world of the same size."""
    (warm, _), (records, labels) = _world(seed=2), _world(seed=1)
    texts, embedder = [record["text"] for record in records], Embedder(DEFAULT_EMBEDDING_MODEL)
    vectors = dict(
        zip(["a", *(r["text"] for r in warm)], embedder.embed(["a", *(r["text"] for r in warm)]), strict=True)
    )
    embedding = rig.seconds(lambda: vectors.update(zip(texts, embedder.embed(texts), strict=True)))
    with rig.neo4j() as server, patch.object(Embedder, "embed", lambda _, given: [vectors[text] for text in given]):
        _ours(server, "warm", warm)
        _bare(server, "warm", "warmed")
        ours, exported = _ours(server, "timed", records)
        bare = _bare(server, "timed", "bare")
    with rig.neo4j(apoc=True) as server, server.driver() as driver:
        _theirs(driver, warm, vectors)
        driver.execute_query("MATCH (n) DETACH DELETE n")
        theirs, resolved = _theirs(driver, records, vectors)
    return {
        "entities": sum(len(record["entities"]) for record in records),
        "seconds": {
            name: round(value, 2)
            for name, value in {**ours, **theirs, "bare": bare, "embedding chunks": embedding}.items()
        },
        "peer / link and write": round(sum(theirs.values()) / ours["link and write"], 1),
        "peer / whole load": round(sum(theirs.values()) / ours["whole load"], 1),
        "write / bare": round(ours["write"] / bare, 2),
        "identity": {"kgbuilder": identity_scores(labels, exported), "peer": identity_scores(labels, resolved)},
    }


def _world(seed):
    world, records, labels, count = World(seed), [], [], 0
    while count < ENTITIES:
        records += world.records(1)
        name, entities = records[-1]["id"], records[-1]["entities"]
        count += len(entities)
        spans = [(*span, world.truth[name, entity["id"]]) for entity in entities for span in entity["mentions"]]
        mentions = [dict(zip(("start", "end", "entity"), span, strict=True)) for span in spans]
        labels.append(Labels(id=name, text=records[-1]["text"], mentions=mentions))
    return records, labels


def _ours(server, project, records):
    with server.graph(project) as graph:
        _create(graph)
        with rig.stopwatch(Project, "change") as locked, rig.stopwatch(writer, "_link") as linking:
            writer._pipeline.cache_clear()
            whole = rig.seconds(lambda: rig.stored(graph.load(records)))
        statements = graph.query("MATCH ()-[r:KG_STATES {kg_project: $project}]->() RETURN count(r) AS n")[0]["n"]
        assert (graph.status()["documents"], statements) == (len(records), sum(len(r["relations"]) for r in records))
        times = {"whole load": whole, "link and write": sum(locked), "write": sum(locked) - sum(linking)}
        return times, list(graph.export())


def _create(graph):
    graph._space.writer(project := graph._space.project())
    project.create(Embedder(project.embedding_model).dimensions)


def _bare(server, source, target):
    """Every node and edge of one project again in another, which has the same indexes."""
    with server.graph(target) as graph, server.driver() as driver:
        _create(graph)
        own = "MATCH (a {kg_project: $source}) WHERE NOT (a:KgProject OR a:KgRun)"

        def renamed(properties):
            found = {key.replace(f"_{source}", f"_{target}"): value for key, value in properties.items()}
            return found | ({"kg_project": target} if "kg_project" in found else {})

        work, vector = defaultdict(list), f"kg_embedding_{target}"
        for (node,) in driver.execute_query(f"{own} RETURN a", source=source).records:
            cypher = f"CREATE (n:{':'.join(sorted(node.labels))}) SET n = row.properties"
            properties = renamed(node)
            if embedding := properties.pop(vector, None):
                cypher += f" WITH n, row CALL db.create.setNodeVectorProperty(n, '{vector}', row.vector)"
            work[cypher].append({"properties": properties, "vector": embedding})
        key = "[l IN labels({0}) WHERE l IN ['Entity', 'Document', 'Chunk', 'KgVariant', 'KgKey']][0], {0}.id"
        edges = f"{own} MATCH (a)-[r]->(b) RETURN {key.format('a')}, r, {key.format('b')}"
        for first, start, edge, second, end in driver.execute_query(edges, source=source).records:
            ends = (
                f"MATCH ({n}:{label} {{kg_project: $target, id: row.{n}}})"
                for n, label in (("a", first), ("b", second))
            )
            cypher = f"{' '.join(ends)} CREATE (a)-[r:{edge.type}]->(b) SET r = row.properties"
            work[cypher].append({"a": start, "b": end, "properties": renamed(edge)})

        def write():
            for cypher, rows in work.items():
                for start in range(0, len(rows), BARE_BATCH):
                    driver.execute_query(
                        f"UNWIND $rows AS row {cypher}", rows=rows[start : start + BARE_BATCH], target=target
                    )

        taken = rig.seconds(write)
        count = f"{own} RETURN count(a), sum(COUNT {{ (a)-->() }})"
        assert driver.execute_query(count, source=source).records == driver.execute_query(count, source=target).records
        return taken


def _theirs(driver, records, vectors):
    """The graph that its own extractor hands to its writer: documents, chunks, entities and facts."""
    graph = Neo4jGraph()

    def join(start, kind, end, **properties):
        graph.relationships.append(
            Neo4jRelationship(start_node_id=start, type=kind, end_node_id=end, properties=properties)
        )

    for record in records:
        name, text = record["id"], record["text"]
        graph.nodes.append(Neo4jNode(id=name, label="Document", properties={"path": name}))
        embedded = {"properties": {"text": text, "index": 0}, "embedding_properties": {"embedding": vectors[text]}}
        graph.nodes.append(Neo4jNode(id=f"{name}#0", label="Chunk", **embedded))
        join(f"{name}#0", "FROM_DOCUMENT", name)
        for entity in record["entities"]:
            said = {key: entity[key] for key in ("name", "description")}
            graph.nodes.append(Neo4jNode(id=f"{name}:{entity['id']}", label=entity["type"], properties=said))
            # The type tells, after the merges, which of the chunk's entities a node was.
            join(f"{name}:{entity['id']}", f"FROM_CHUNK_{entity['id']}", f"{name}#0")
        for fact in record["relations"]:
            quote = text[slice(*fact["evidence"][0])]
            join(f"{name}:{fact['source']}", fact["type"], f"{name}:{fact['target']}", quote=quote)

    writing = rig.seconds(asyncio.run, Neo4jWriter(driver).run(graph))
    counts = driver.execute_query("RETURN COUNT { () }, COUNT { ()-->() }").records[0]
    edges = {(edge.start_node_id, edge.type, edge.end_node_id) for edge in graph.relationships}
    assert tuple(counts) == (len(graph.nodes), len(edges)), tuple(counts)
    resolving = rig.seconds(asyncio.run, FuzzyMatchResolver(driver).run())
    merged = "MATCH (e:__Entity__)-[r]->(:Chunk)-->(d:Document) RETURN d.path, split(type(r), '_')[-1], elementId(e)"
    nodes = {(name, local): node for name, local, node in driver.execute_query(merged).records}
    resolved = []
    for record in records:
        spans = defaultdict(list)
        for entity in record["entities"]:
            spans[nodes[record["id"], entity["id"]]] += entity["mentions"]
        entities = [{"id": node, "type": "Thing", "mentions": found} for node, found in spans.items()]
        resolved.append(Record(id=record["id"], text=record["text"], entities=entities))
    return {"peer's writer": writing, "peer's resolver": resolving}, resolved
