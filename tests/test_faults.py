"""Whatever happens to a run, the graph ends as that of a clean one."""

import json
import os
import random
import signal
import threading
import time
from datetime import datetime
from pathlib import Path

import pytest
from dateutil.tz import gettz

from kgbuilder import KGBuilderError, KnowledgeGraph
from kgbuilder.cli.schedule import next_time
from kgbuilder.store.transaction import Transaction
from tests.helpers import corpus, facts, marked, names, run, snapshot, write
from tests.processes import ended, start


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def printed():
    return Path("output.txt").read_text() if Path("output.txt").exists() else ""


def test_an_interrupted_ingest_loses_and_repeats_nothing(endpoint, graph, fresh):
    corpus("n", 20)
    KnowledgeGraph(cache=False).ingest("n")
    clean, whole, needed = (
        snapshot(graph),
        {found.id: len(found.relations) for found in graph.export()},
        len(endpoint.calls),
    )
    fresh(), endpoint.calls.clear()
    endpoint.latency, chance, sizes = 0.05, random.Random(6), set()
    signals = [signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGKILL]
    for number in signals:
        stored, process = graph.status()["documents"], start("ingest", "n")
        wait_for(lambda: graph.status()["documents"] > stored or not process.is_alive())  # noqa: B023
        time.sleep(chance.uniform(0, 0.1))
        if process.is_alive():
            os.kill(process.pid, number)
        assert ended(process) in {0, 130, -signal.SIGKILL}
        partial = {found.id: len(found.relations) for found in graph.export()}
        assert partial.items() <= whole.items()
        sizes.add(len(partial))
    graph.ingest("n")
    assert (snapshot(graph), "Traceback" in printed(), min(sizes) < 20) == (clean, False, True)
    assert len(endpoint.calls) <= needed + 4 * len(signals)  # Only the calls in flight are lost.


def test_a_dead_writers_lock_does_not_block(endpoint, graph, admin):
    graph.ingest(corpus("first", 1))
    process = start("export", "--format", "backup", output=fifo("pipe"))
    graph.load([marked("long", "[P Ann Lee] " + "waits. " * 30_000)])
    with Path("pipe").open() as pipe:  # Nobody reads on, so it waits with the lock in hand.
        pipe.readline()
        writer = threading.Thread(target=graph.ingest, args=[corpus("second", 1)])
        writer.start()
        wait_for(lambda: admin("SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked' RETURN status"))
        process.kill()
    writer.join(60)
    assert graph.status()["documents"] == 3


def fifo(name):
    os.mkfifo(name)
    return name


def test_eight_writers_make_twenty_firms(endpoint, graph, fresh):
    stems = "Alder Birch Cedar Dune Elm Fjord Granite Heath Iris Juniper Kelp Larch Maple Nettle Oak Pine Quartz Reed"
    firms = [f"{stem} Works" for stem in [*stems.split(), "Spruce", "Thistle"]]
    for writer in range(8):
        order = firms[:: 1 if writer % 2 else -1]
        for part in range(4):
            write(f"w{writer}/{part}.md", " ".join(f"Ann Lee works for {f}." for f in order[5 * part : 5 * part + 5]))
    processes = [start("ingest", f"w{writer}") for writer in range(8)]
    assert list(map(ended, processes)) == [0] * 8, printed()
    assert names(graph) == sorted(["Ann Lee", *firms])
    together = snapshot(graph)
    fresh().ingest(*(f"w{writer}" for writer in range(8)))
    assert snapshot(graph) == together


def test_readers_see_the_old_version_until_the_new_is_whole(endpoint, graph, monkeypatch):
    graph.sync(write("n/a.md", "Ann Lee works for Acme Mills."))
    old, seen, plain = snapshot(graph), [], Transaction.add_facts

    def watched(self, rows):
        added = plain(self, rows)
        seen.append(snapshot(graph))
        if len(seen) == 1:
            raise KGBuilderError("It broke at the last step.")
        return added

    monkeypatch.setattr(Transaction, "add_facts", watched)
    write("n/a.md", "Bob Ek works for Zenith Works.")
    assert (len(graph.sync("n").failures), facts(graph)) == (1, [("Ann Lee", "WORKS_FOR", "Acme Mills")])
    assert (graph.sync("n").replaced, facts(graph)) == (1, [("Bob Ek", "WORKS_FOR", "Zenith Works")])
    assert [[row for row in state if "KgFailure" not in row[0]] for state in seen] == [old, old]


def test_a_schedule_survives_a_failed_run_never_overlaps_and_stops_on_sigterm(endpoint, graph, monkeypatch):
    monkeypatch.setenv("KGBUILDER_CONCURRENCY", "8")
    endpoint.latency = 0.6
    process = start("sync", "n", "--cron", "* * * * * *")
    wait_for(lambda: "The run failed: n does not exist" in printed())
    corpus("made", 1).rename("n")
    wait_for(lambda: "1 unchanged" in printed())
    assert (len(endpoint.calls), endpoint.most_in_flight) == (3, 1)
    write("n/slow.md", "Di Roe works for Old Forge.")
    wait_for(lambda: endpoint.in_flight)
    process.terminate()
    assert (ended(process), printed().splitlines()[-1], graph.status()["documents"]) == (0, "Stopped.", 1)
    assert graph.status()["runs"][0]["error"] == "interrupted"


@pytest.mark.parametrize("expression", ["", "every hour", "61 * * * *", "0 0 31 2 *"])
def test_a_wrong_schedule_is_refused(expression):
    result = run("sync", ".", "--cron", expression)
    assert (result.returncode, "'0 3 * * *'" in result.stderr) == (2, True)


def test_a_schedule_keeps_local_time_when_the_clocks_change():
    saturday = datetime(2026, 3, 28, 12, tzinfo=gettz("Europe/Oslo"))
    assert next_time("0 9 * * *", saturday).isoformat() == "2026-03-29T09:00:00+02:00"


@pytest.mark.parametrize("command", ["ingest", "sync"])
@pytest.mark.parametrize("is_managed", [False, True])
def test_a_home_that_cannot_be_written_gives_one_message(endpoint, project, monkeypatch, command, is_managed):
    monkeypatch.setenv("KGBUILDER_HOME", str(write("a file", "") / "home"))  # Permissions would not stop root.
    if is_managed:
        monkeypatch.delenv("NEO4J_URI")
    result = run(command, corpus("n", 1))
    assert (result.returncode, "KGBUILDER_HOME" in result.stderr.splitlines()[-1]) == (2, True)


def test_two_projects_and_a_stranger_never_meet(endpoint, graph, admin):
    admin(
        "CREATE (:Document {id: 'n/0.md', file: 'n/0.md'})-[:HAS_CHUNK]->(:Chunk {text: 'theirs'})-[:MENTIONS]->"
        "(:Entity:Person {name: 'Al Berg'})-[:WORKS_FOR]->(:Entity:Organization {name: 'Acme Mills'})"
    )
    strangers = "MATCH (a)-[r]->(b) WHERE a.kg_project IS NULL OR a.kg_project <> b.kg_project RETURN a, type(r), b"
    theirs = admin(strangers)
    graph.sync(corpus("n", 3))
    ours = snapshot(graph, exact=True)
    with KnowledgeGraph(project="copy") as other:
        other.sync("n")
        assert snapshot(other) == snapshot(graph)
        other.merge_entities("Al Berg", "Bo Berg")
        Path("n/0.md").rename("n/moved.md"), Path("n/1.md").unlink()
        other.sync("n"), other.delete("n/moved.md", "n/2.md")
        assert names(other) == []
    assert (snapshot(graph, exact=True), admin(strangers)) == (ours, theirs)
    assert json.loads(run("sync", "n", "--mode", "langgraph", "--dry-run", "--json").stdout)["remove"] == ["n/1.md"]
