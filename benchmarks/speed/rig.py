"""What the measures share: servers of their own, and a stopwatch."""

import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from unittest.mock import patch

from neo4j import GraphDatabase

from kgbuilder import KnowledgeGraph
from kgbuilder.settings import VARIABLES
from kgbuilder.store.managed import jars
from kgbuilder.store.managed.server import USERNAME, ManagedServer

# The last release of APOC for Neo4j 5.26 whose whole jar is in Maven Central. Only the peers call it.
APOC = {
    "org/neo4j/procedure/apoc-core/5.26.0/apoc-core-5.26.0-core.jar": (
        "9d0c07576f9bcbbb895118240ad674fb8b16ea2157abc183a7338acafa385db8"
    )
}


@dataclass(frozen=True)
class Server:
    home: Path
    uri: str
    password: str

    @property
    def settings(self):
        database = {"neo4j_uri": self.uri, "neo4j_username": USERNAME, "neo4j_password": self.password}
        return {**database, "neo4j_database": "neo4j", "home": self.home}

    @property
    def environment(self):
        return os.environ | {VARIABLES[name]: str(value) for name, value in self.settings.items()}

    def graph(self, project, **settings):
        return KnowledgeGraph(project=project, **{"model": "local", **self.settings, **settings})

    def driver(self):
        return GraphDatabase.driver(self.uri, auth=(USERNAME, self.password), telemetry_disabled=True)


@contextmanager
def neo4j(*, apoc=False):
    """An empty managed server, whose home is the working directory meanwhile."""
    mirror = os.environ.get("KGBUILDER_MAVEN_MIRROR")
    with tempfile.TemporaryDirectory() as home, chdir(home):
        if apoc:
            jars.fetch_jars(APOC, Path(home, "neo4j/plugins"), mirror)
        server = ManagedServer(Path(home), mirror)
        try:
            yield Server(Path(home), server.start().uri, server.password())
        finally:
            server.stop()


def seconds(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


@contextmanager
def stopwatch(owner, name):
    """Yields a list that gets the duration of each call of this function or method."""
    inner, laps = getattr(owner, name), []

    @wraps(inner)
    def timed(*arguments, **options):
        began = time.perf_counter()
        try:
            return inner(*arguments, **options)
        finally:
            laps.append(time.perf_counter() - began)

    with patch.object(owner, name, timed):
        yield laps


def in_a_new_process(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def stored(report):
    assert not report.failures, report.failures[:3]
    return report
