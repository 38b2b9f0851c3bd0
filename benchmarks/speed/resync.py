"""`sync` of 10,000 unchanged files against the first run, as commands; and what the quick commands import."""

import json
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.speed import rig
from benchmarks.speed.world import World

FILES = 10_000
HEAVY = {"torch", "transformers", "langchain", "langchain_core", "langgraph"}


def measure(_):
    with rig.neo4j() as server:
        World().write(Path("notes"), FILES, sentences=2)
        first, report, _ = _command(server, "sync", "notes", "--json")
        assert json.loads(report)["added"] == FILES
        second, report, imported = _command(server, "sync", "notes", "--json")
        assert json.loads(report)["unchanged"] == FILES
        quick = {" ".join(c): _command(server, *c)[2] for c in (["--help"], ["status"], ["query", "RETURN 1"])}
    times = {"first s": round(first), "unchanged s": round(second, 2), "percent": round(100 * second / first, 2)}
    return {**times, "heavy imports": {"unchanged sync": imported, **quick}}


def _command(server, *arguments):
    """Its time, its output, and the heavy packages that it imported."""
    began = time.perf_counter()
    command = [sys.executable, "-X", "importtime", "-m", "kgbuilder", *arguments]
    result = subprocess.run(command, env=server.environment, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "kgbuilder.api" in imported
    return time.perf_counter() - began, result.stdout, sorted(imported & HEAVY)
