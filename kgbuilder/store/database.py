"""A connection to Neo4j whose failures come out as plain messages."""

import logging
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from neo4j import READ_ACCESS, GraphDatabase, ManagedTransaction, NotificationMinimumSeverity, Session
from neo4j import exceptions as driver
from neo4j.graph import Node, Path, Relationship
from neo4j.spatial import Point
from neo4j.time import Date, DateTime, Duration, Time

from kgbuilder.errors import ConfigurationError, KGBuilderError
from kgbuilder.settings import Settings
from kgbuilder.store.managed.server import USERNAME, ManagedServer
from kgbuilder.store.statements import statement

Row = dict[str, Any]
T = TypeVar("T")
OLDEST_SERVER = (5, 26)
_BULKY = ("kg_embedding_", "kg_terms_", "kg_basis")
_CANNOT_WRITE = (".TransactionLogError", ".TransactionCommitFailed", ".TransactionStartFailed", ".DatabaseUnavailable")

# The driver logs each retry; with no handler of its own, Python would print them.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Database:
    def __init__(self, settings: Settings) -> None:
        # Set by a fault that any further statement would meet too, after as long a wait.
        self.is_down = False
        self._is_managed = not settings.neo4j_uri
        if settings.neo4j_uri:
            uri, auth = settings.neo4j_uri, (settings.neo4j_username, settings.neo4j_password.get_secret_value())
            self._name = settings.neo4j_database
        else:
            server = ManagedServer(settings.home, settings.maven_mirror)
            uri, auth = server.start().uri, (USERNAME, server.password())
            self._name = "neo4j"
        self.address = re.sub(r"//.*@", "//", uri)
        try:
            if not uri.startswith(("bolt", "neo4j")):  # Often Browser's address; the driver's HTTP is a preview.
                raise ValueError(uri)
            self._driver = GraphDatabase.driver(
                uri,
                auth=auth,
                connection_timeout=10,
                # Extraction can leave a connection idle for longer than Aura and load balancers keep it.
                liveness_check_timeout=30,
                # A server of the user's may be restarting; the managed one comes back only with the next command.
                max_transaction_retry_time=3 if self._is_managed else 30,
                notifications_min_severity=NotificationMinimumSeverity.OFF,
                telemetry_disabled=True,
            )
        except (driver.ConfigurationError, ValueError):
            raise ConfigurationError(
                f"NEO4J_URI ({self.address}) is not usable. Write it as neo4j://host:7687, or neo4j+s://host for TLS, "
                "and give credentials in NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from None
        try:
            self._check_server()
        except KGBuilderError:
            self.close()
            raise

    def close(self) -> None:
        self._driver.close()

    def read(self, cypher: str, **parameters: Any) -> list[Row]:
        with self._session() as session:
            return session.execute_read(lambda transaction: transaction.run(cypher, parameters).data())

    def reading(self, work: Callable[[Callable[..., list[Row]]], T]) -> T:
        """Several statements in one transaction, which saves round trips."""
        with self._session() as session:
            return session.execute_read(lambda inner: work(lambda cypher, **given: inner.run(cypher, given).data()))

    def write(self, cypher: str, **parameters: Any) -> list[Row]:
        return self.transact(lambda transaction: transaction.run(cypher, parameters).data())

    def transact(self, work: Callable[[ManagedTransaction], T]) -> T:
        """All or nothing. After a passing fault, `work` runs again from the start."""
        with self._session() as session:
            return session.execute_write(work)

    @contextmanager
    def streaming(self) -> Iterator[Callable[..., Iterator[Row]]]:
        """One transaction, never retried and never committed, whose rows come as they are read."""
        with self._session() as session, session.begin_transaction() as transaction:
            yield lambda cypher, **parameters: (row.data() for row in transaction.run(cypher, parameters))
            transaction.rollback()

    def define(self, cypher: str, **parameters: Any) -> None:
        """Create an index or constraint. `IF NOT EXISTS` still fails when another process wins the race."""
        with self._session() as session:
            try:
                session.execute_write(lambda transaction: transaction.run(cypher, parameters).consume())
            except driver.ClientError as error:
                if error.code != "Neo.ClientError.Schema.EquivalentSchemaRuleAlreadyExists":
                    raise

    def query(self, cypher: str, parameters: dict[str, Any]) -> list[Row]:
        """A user's own Cypher, read-only."""
        refusal = ConfigurationError("`query` only reads. Change the graph with the other commands.")
        with self._session(default_access_mode=READ_ACCESS) as session, session.begin_transaction() as transaction:
            try:
                # Read access does not stop administration commands; the plan tells them apart.
                if transaction.run(f"EXPLAIN {cypher}", parameters).consume().query_type in {"w", "rw", "s"}:
                    raise refusal
                result = transaction.run(cypher, parameters)
                return [{key: _plain(value) for key, value in dict(row).items()} for row in result]
            except driver.ClientError as error:
                raise ConfigurationError(f"Neo4j rejected the query: {error.message}") from None
            finally:
                transaction.close()

    def _check_server(self) -> None:
        with self._translated():
            try:
                self._driver.verify_connectivity()
            except ValueError as error:  # How the driver reports a host that does not resolve.
                raise driver.ServiceUnavailable(str(error)) from None
        version = self.read(statement("reads/server_version"))[0]["version"]
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_SERVER:
            raise ConfigurationError(f"The server is Neo4j {version}. Use 5.26 or later, or unset NEO4J_URI.")

    @contextmanager
    def _session(self, **options: Any) -> Iterator[Session]:
        # Shared bookmarks make every read see this process's earlier writes, on a cluster too.
        bookmarks = self._driver.execute_query_bookmark_manager
        with (
            self._translated(),
            self._driver.session(database=self._name, bookmark_manager=bookmarks, **options) as session,
        ):
            yield session

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
            self.is_down = False
        except driver.AuthError:
            raise ConfigurationError(
                f"Neo4j at {self.address} refused the user name or password. Check NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from None
        except driver.Neo4jError as error:
            if error.code == "Neo.ClientError.Database.DatabaseNotFound":
                raise ConfigurationError(f"Neo4j has no database {self._name!r}. Check NEO4J_DATABASE.") from None
            if (error.code or "").startswith("Neo.ClientError.Security"):
                raise ConfigurationError(f"Neo4j refused: {error.message} Check the user's credentials.") from None
            if (error.code or "").endswith(_CANNOT_WRITE):
                self.is_down = True
                restart = "run `kgbuilder db stop`" if self._is_managed else "restart it"
                raise ConfigurationError(
                    f"Neo4j at {self.address} cannot store anything ({error.message}). Its disk may be full or "
                    f"read-only: free some space, {restart}, and run this again. What was stored before is kept."
                ) from None
            raise KGBuilderError(f"Neo4j failed: {error.message}") from None
        except (driver.DriverError, OSError) as error:
            cause = str(error).strip().splitlines() or [type(error).__name__]
            self.is_down = True
            if self._is_managed:
                raise ConfigurationError(
                    f"The managed Neo4j has stopped ({cause[0]}). Run this again: that starts it, and goes on from "
                    "what was stored."
                ) from None
            raise ConfigurationError(
                f"Cannot reach Neo4j at {self.address} ({cause[0]}). Check that it is running and that NEO4J_URI is "
                "right (neo4j+s:// for TLS), or unset NEO4J_URI to use the managed server."
            ) from None


def _plain(value: Any) -> Any:
    """JSON's types only, and no embeddings, terms or bases inside whole nodes and edges: they would bury the rest."""
    match value:
        case Node():
            return {key: _plain(item) for key, item in value.items() if not key.startswith(_BULKY)}
        case Relationship():
            return {"type": value.type, **{key: _plain(item) for key, item in value.items() if key not in _BULKY}}
        case Path():
            steps = zip(value.relationships, value.nodes[1:], strict=True)
            return _plain([value.start_node, *(item for step in steps for item in step)])
        case Date() | DateTime() | Time() | Duration():
            return value.iso_format()
        case float() if not math.isfinite(value):
            return None
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list() | Point() | bytes():
            return [_plain(item) for item in value]
    return value
