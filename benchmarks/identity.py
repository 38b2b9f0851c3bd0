"""Identity scores through `load` and `export`: python -m benchmarks.identity SHARED"""

import json
import random
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

from kgbuilder import KnowledgeGraph
from kgbuilder.store.managed.server import ManagedServer


def measure(shared, name, project, *, seed=None, **settings):
    given, gold = (shared / f"data/identity/{name}-{part}.jsonl" for part in ("input", "gold"))
    records = [json.loads(line) for line in given.read_text().split("\n") if line]
    if seed is not None:
        random.Random(seed).shuffle(records)
    with KnowledgeGraph(project=project, **settings) as graph, tempfile.NamedTemporaryFile("w") as exported:
        assert not graph.load(records).failures
        exported.writelines(record.model_dump_json() + "\n" for record in graph.export())
        exported.flush()
        scores = subprocess.check_output([sys.executable, shared / "score.py", "identity", gold, exported.name])
        own = graph.evaluate(gold)["identity"]["b_cubed"]
        return {**json.loads(scores), "eval": own, "to review": len(graph.review_entities())}


if __name__ == "__main__":
    runs = {"default": {}, "no vectors": {"identity_neighbours": 0}, "shuffled": {"seed": 1}}
    with tempfile.TemporaryDirectory() as home:
        server = ManagedServer(Path(home))
        try:
            database = {"neo4j_uri": server.start().uri, "neo4j_username": "neo4j", "neo4j_database": "neo4j"}
            for chosen in ("knowledgenet", "wikifair"):
                for title, options in runs.items():
                    settings = {**database, "neo4j_password": server.password(), **options}
                    print(chosen, title, json.dumps(measure(Path(sys.argv[1]), chosen, uuid.uuid4().hex, **settings)))
        finally:
            server.stop()
