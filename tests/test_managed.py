import hashlib
import json
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import urlopen

import psutil
import pytest
import yaml

from kgbuilder import KGBuilderError
from kgbuilder.store.managed.jars import NEO4J_VERSION, fetch_jars
from tests.helpers import ROOT, spawn, write


def test_the_life_of_a_server():
    # A stale record that names a live process: this one.
    write(
        ".kgbuilder/neo4j/server.json", json.dumps({"pid": os.getpid(), "bolt_port": 1, "http_port": 2, "ready": True})
    )
    assert json.loads(spawn("db", "status", "--json").stdout) == {"running": False}
    with ExitStack() as stack:
        stack.callback(spawn, "db", "stop")
        with suppress(OSError):
            stack.enter_context(socket.create_server(("127.0.0.1", 7687)))
        with ThreadPoolExecutor(2) as pool:
            one, other = (json.loads(r.stdout) for r in pool.map(lambda _: spawn("db", "start", "--json"), range(2)))
        assert one == other
        assert not one["uri"].endswith(":7687")
        process, password = psutil.Process(one["pid"]), Path(one["password_file"])
        assert {c.laddr.ip.removeprefix("::ffff:") for c in process.net_connections()} == {"127.0.0.1"}
        assert password.stat().st_mode & 0o777 == 0o600
        assert password.read_text() not in " ".join(process.cmdline())
        with urlopen(one["browser"]) as page:
            assert b"Neo4j Browser" in page.read()

        process.kill()
        telemetry = "SHOW SETTINGS YIELD name, value WHERE name =~ '.*(usage_report|telemetry).*' RETURN DISTINCT value"
        assert json.loads(spawn("query", telemetry, "--json").stdout) == [{"value": "false"}]
    assert json.loads(spawn("db", "status", "--json").stdout) == {"running": False}


def test_only_a_jar_with_the_right_checksum_gets_its_name():
    jars = {"org/a.jar": hashlib.sha256(b"whole").hexdigest()}
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="mirror")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        fetch = partial(fetch_jars, jars, Path("lib").resolve(), f"http://127.0.0.1:{server.server_port}")
        write("mirror/org/a.jar", b"who")
        with pytest.raises(KGBuilderError, match="KGBUILDER_MAVEN_MIRROR"):
            fetch()
        assert list(Path("lib").iterdir()) == []
        write("mirror/org/a.jar", b"whole"), write("lib/a.jar", b"damaged")
        fetch()
        server.shutdown()
    assert Path("lib/a.jar").read_bytes() == b"whole"


def test_compose_runs_the_same_version():
    compose = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
    assert compose["services"]["neo4j"]["image"] == f"neo4j:{NEO4J_VERSION}-community"
