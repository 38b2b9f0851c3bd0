"""python -m benchmarks.speed SHARED [MEASURE...] prints one line of JSON for each measure; by default for all."""

import argparse
import json
import os
from importlib import import_module
from pathlib import Path

from benchmarks.speed.rig import in_a_new_process

MEASURES = ["growth", "linking", "chat", "tokens", "resync", "hub", "cluster"]
QUIET = {"GRAPHITI_TELEMETRY_ENABLED": "false", "LANGSMITH_TRACING": "false", "HF_HUB_DISABLE_TELEMETRY": "1"}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder of public data, for its novel")
    parser.add_argument("measures", nargs="*", help=", ".join(MEASURES))
    given = parser.parse_args()
    novel = (given.shared / "data/documents/hound-of-the-baskervilles.txt").resolve()
    if not novel.exists() or not {*given.measures} <= {*MEASURES}:
        parser.error(f"it needs {novel}, and takes these measures: {', '.join(MEASURES)}")
    # The user's own settings, keys and tracing stay out of it.
    for name in list(os.environ):
        is_setting = name.startswith(("KGBUILDER_", "NEO4J_", "LANGGRAPH_", "LANGFUSE_", "LANGCHAIN_", "EXTRACTION_"))
        if is_setting and name != "KGBUILDER_MAVEN_MIRROR":
            del os.environ[name]
    os.environ.update(QUIET)
    for name in given.measures or MEASURES:
        figures = in_a_new_process(import_module(f"benchmarks.speed.{name}").measure, novel)
        print(json.dumps({name: figures}, default=float), flush=True)
