import hashlib
import json
import os
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import datetime
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import urlopen

import psutil
import pytest
import yaml
from typer.main import get_command

from kgbuilder import KGBuilderError, KnowledgeGraph
from kgbuilder.cli import app
from kgbuilder.cli.schedule import next_time
from kgbuilder.store.managed.jars import fetch_jars
from kgbuilder.store.managed.server import NEO4J_VERSION
from kgbuilder.store.transaction import Transaction
from tests.helpers import ROOT, corpus, run, snapshot, spawn, write


def test_the_life_of_a_server(endpoint, monkeypatch):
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

        die_in_mid_write(process, monkeypatch)
        telemetry = "SHOW SETTINGS YIELD name, value WHERE name =~ '.*(usage_report|telemetry).*' RETURN DISTINCT value"
        assert json.loads(spawn("query", telemetry, "--json").stdout) == [{"value": "false"}]
        with KnowledgeGraph() as graph, KnowledgeGraph(project="clean") as clean:
            calls = len(endpoint.calls)
            assert (graph.ingest("n").added, clean.ingest("n").added, len(endpoint.calls)) == (2, 4, calls)
            assert snapshot(graph) == snapshot(clean)
        if hasattr(psutil, "RLIMIT_FSIZE"):
            fill_the_disk()
    assert json.loads(spawn("db", "status", "--json").stdout) == {"running": False}


def die_in_mid_write(server, monkeypatch):
    """In the second of two transactions."""
    plain, writes = Transaction.derive_mentions, []

    def fatal(self, ids):
        writes.append(ids)
        if len(writes) == 2:
            server.kill()
        plain(self, ids)

    list(KnowledgeGraph().extract(corpus("n", 4)))
    with monkeypatch.context() as patch:
        patch.setattr(Transaction, "derive_mentions", fatal)
        patch.setattr("kgbuilder.ingestion.run.BATCH_DOCUMENTS", 2)
        patch.setattr("kgbuilder.ingestion.run.BATCH_SECONDS", 600)
        result = run("ingest", "n")
    assert (result.returncode, "has stopped" in result.stderr) == (2, True)


def fill_the_disk():
    """A limit on the size of its files fails the server's writes as a full disk does."""
    server = psutil.Process(json.loads(run("db", "status", "--json").stdout)["pid"])
    server.rlimit(psutil.RLIMIT_FSIZE, (1, 1))
    result = run("ingest", corpus("n", 5))
    server.kill()
    assert (result.returncode, "free some space" in result.stderr) == (2, True), result.stderr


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


def test_the_sync_service_builds_from_what_is_there_and_runs_a_real_command():
    service = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["sync"]
    name, *arguments = (re.sub(r"\$\{\w+:-(.*)\}", r"\1", part) for part in service["command"])
    given = get_command(app).commands[name].make_context(name, arguments).params
    assert next_time(given["cron"], datetime(2026, 1, 1)) == datetime(2026, 1, 1, 1)
    assert any(f":{given['paths'][0]}:" in volume for volume in service["volumes"])
    copied = {
        part for line in re.findall(r"COPY (.*) /src", (ROOT / "Dockerfile").read_text()) for part in line.split()
    }
    assert copied == set(re.findall(r"!(.*)", (ROOT / ".dockerignore").read_text()))
    assert all((ROOT / part).exists() for part in copied)
