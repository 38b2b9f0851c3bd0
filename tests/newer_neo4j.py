"""python -m tests.newer_neo4j [PYTEST ARGUMENT...] runs tests on a current Neo4j release; by default the store's."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from kgbuilder.store.managed.server import ManagedServer

STORE_TESTS = ["backup", "corrections", "graph", "plans", "search"]
# Java's optimising compiler and concurrent collector cost a short-lived server more time than they save.
SHORT_LIVED_JAVA = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC -Xms1g"


class NewerServer(ManagedServer):
    version = "2026.08.1"
    jar_listing = Path(__file__).with_suffix(".sha256")
    main_class = "org.neo4j.server.Neo4jCommunity"
    configuration = (
        f"{ManagedServer.configuration}dbms.fleet_manager.enabled=false\nserver.fleet_discovery.enabled=false\n"
    )


if __name__ == "__main__":
    os.environ["JAVA_TOOL_OPTIONS"] = SHORT_LIVED_JAVA
    chosen = sys.argv[1:] or [Path(__file__).with_name(f"test_{name}.py") for name in STORE_TESTS]
    with tempfile.TemporaryDirectory() as home:
        server = NewerServer(Path(home), os.environ.get("KGBUILDER_MAVEN_MIRROR"))
        try:
            os.environ.update(TEST_NEO4J_URI=server.start().uri, TEST_NEO4J_PASSWORD=server.password())
            print(f"Neo4j {server.version}", flush=True)
            sys.exit(subprocess.run([sys.executable, "-m", "pytest", *chosen]).returncode)
        finally:
            server.stop()
