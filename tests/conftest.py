import gc
import os
from pathlib import Path

import docker
import pytest
from hypothesis import HealthCheck, Phase, settings
from neo4j import GraphDatabase

from kgbuilder import KnowledgeGraph
from kgbuilder.store.managed.server import NEO4J_VERSION, ManagedServer
from tests.endpoint import Endpoint
from tests.helpers import record
from tests.newer_neo4j import SHORT_LIVED_JAVA

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.explicit, Phase.generate],  # Shrinking a failure against Neo4j takes many minutes.
)
settings.load_profile("quick")

USER_SETTINGS = ("NEO4J_", "KGBUILDER_", "LANGGRAPH_", "EXTRACTION_", "LANGSMITH_", "LANGCHAIN_", "LANGFUSE_")
PROVIDERS = ("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "OLLAMA_")
# The tests run in two processes, whose PyTorch threads would otherwise fight over the cores.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["JAVA_TOOL_OPTIONS"] = SHORT_LIVED_JAVA
# Each full collection walks through all of PyTorch and LangChain.
gc.set_threshold(50_000)
OTHER_FILMS = ["Blue Hour", "Dry Season", "The Long Field", "Night Ferry"]
MIRROR = os.environ.get("KGBUILDER_MAVEN_MIRROR")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test sees the user's database, keys or settings files."""
    for name in [name for name in os.environ if name.upper().startswith(USER_SETTINGS + PROVIDERS)]:
        monkeypatch.delenv(name)
    if MIRROR:
        monkeypatch.setenv("KGBUILDER_MAVEN_MIRROR", MIRROR)
    monkeypatch.chdir(tmp_path)


def docker_answers():
    try:
        return docker.from_env(timeout=5).ping()
    except (docker.errors.DockerException, OSError):
        return False


@pytest.fixture(scope="session")
def neo4j(tmp_path_factory):
    """The address and password of a real server that belongs to the tests."""
    if uri := os.environ.get("TEST_NEO4J_URI"):  # Not NEO4J_URI: the tests empty the database.
        yield uri, os.environ["TEST_NEO4J_PASSWORD"]
    elif docker_answers():
        from testcontainers.community.neo4j import Neo4jContainer

        container = Neo4jContainer(f"neo4j:{NEO4J_VERSION}-community")
        with container.with_env("NEO4J_dbms_usage__report_enabled", "false"):
            yield container.get_connection_url(), container.password
    else:
        server = ManagedServer(tmp_path_factory.mktemp("home"), MIRROR)
        yield server.start().uri, server.password()
        server.stop()


@pytest.fixture
def project(neo4j, admin, monkeypatch, isolated):
    """Points the environment at an empty project. Its name stays: each new index makes Neo4j plan every query anew."""
    for variable, value in zip(("NEO4J_URI", "NEO4J_PASSWORD", "KGBUILDER_PROJECT"), (*neo4j, "test"), strict=True):
        monkeypatch.setenv(variable, value)
    admin("MATCH (n) WHERE NOT n:KgFormat DETACH DELETE n")
    return "test"


@pytest.fixture
def graph(project):
    with KnowledgeGraph() as graph:
        yield graph


@pytest.fixture(scope="session")
def admin(neo4j):
    """Runs Cypher that may write, as someone else who uses the database."""
    with GraphDatabase.driver(neo4j[0], auth=("neo4j", neo4j[1])) as driver:
        yield lambda cypher, **parameters: [row.data() for row in driver.execute_query(cypher, parameters).records]


@pytest.fixture
def fresh(graph, admin, project):
    """Empties the graph, and returns it."""

    def empty():
        admin("MATCH (n {kg_project: $project}) WHERE NOT n:KgProject DETACH DELETE n", project=project)
        return graph

    return empty


@pytest.fixture
def endpoint(monkeypatch, isolated):
    """A scripted chat server, set as the model."""
    monkeypatch.setattr("kgbuilder.models.chat.line.FIRST_WAIT_SECONDS", 0.01)
    with Endpoint() as endpoint:
        monkeypatch.setenv("KGBUILDER_MODEL", "openai:scripted")
        monkeypatch.setenv("OPENAI_BASE_URL", f"{endpoint.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "test")
        yield endpoint


@pytest.fixture
def library(graph):
    """A few documents with facts. Only the graph leads from the film to its director's birthplace."""
    film = {"Salt Harbour": "Work", "Ines Varga": "Person"}
    person = {"Ines Varga": "Person", "Szeged": "Location"}
    town = {"Szeged": "Location", "Tisza": "Location"}
    contract = "Terms.\fKestrel Ltd shall pay the rent monthly.\fWrite to mira@kestrel.example to end the lease.\f"
    records = [
        record(
            "film",
            "Salt Harbour is a 1998 film directed by Ines Varga.",
            film,
            [("Salt Harbour", "CREATED_BY", "Ines Varga")],
        ),
        record("varga", "Ines Varga first saw the light in Szeged.", person, [("Ines Varga", "BORN_IN", "Szeged")]),
        record("town", "Szeged lies on the Tisza.", town, [("Szeged", "LOCATED_IN", "Tisza")]),
        record(
            "lease.pdf", contract, {"Kestrel Ltd": "Organization"}, metadata={"year": 2020, "tags": ["law", "rent"]}
        ),
        *(
            record(f"noise{n}", f"The director of the film {name} works in a harbour.", {})
            for n, name in enumerate(OTHER_FILMS)
        ),
    ]
    assert not graph.load(records).failures
    return graph


@pytest.fixture
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the public data in ../shared")
    return folder
