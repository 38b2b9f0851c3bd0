"""The cache, the ledger, shadow comparisons and conversations: one SQLite file, which processes may share."""

import json
import sqlite3
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kgbuilder.errors import ConfigurationError

FORMAT = 1
# Threads queue here, since SQLite makes those that collide sleep.
_TURN = threading.Lock()
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS replies (key TEXT, project TEXT, document TEXT, reply TEXT, UNIQUE (key, project, document));
CREATE INDEX IF NOT EXISTS replies_by_document ON replies (project, document);
CREATE TABLE IF NOT EXISTS calls (
  project TEXT, run TEXT, command TEXT, label TEXT, model TEXT, prompt TEXT, prompt_version TEXT, outcome TEXT,
  input_tokens INTEGER, output_tokens INTEGER, seconds REAL
);
CREATE INDEX IF NOT EXISTS calls_by_run ON calls (project, run);
CREATE TABLE IF NOT EXISTS comparisons (id INTEGER PRIMARY KEY, project TEXT, summary TEXT);
CREATE TABLE IF NOT EXISTS differences (comparison INTEGER, project TEXT, document TEXT, fact TEXT);
CREATE INDEX IF NOT EXISTS differences_by_comparison ON differences (comparison);
CREATE INDEX IF NOT EXISTS differences_by_document ON differences (project, document);
CREATE TABLE IF NOT EXISTS turns (id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT, conversation TEXT, turn TEXT);
CREATE INDEX IF NOT EXISTS turns_by_conversation ON turns (project, conversation);
CREATE TABLE IF NOT EXISTS turn_sources (turn INTEGER, project TEXT, document TEXT);
CREATE INDEX IF NOT EXISTS turn_sources_by_document ON turn_sources (project, document);
CREATE INDEX IF NOT EXISTS turn_sources_by_turn ON turn_sources (turn);
CREATE TRIGGER IF NOT EXISTS turns_follow_documents AFTER DELETE ON turn_sources
  BEGIN DELETE FROM turns WHERE id = old.turn; END;
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# Whatever is derived from a document is in one of these, under that document's id.
_BY_DOCUMENT = ("replies", "differences", "turn_sources")
_USAGE = """
SELECT run AS started, command, sum(outcome != 'cached') AS calls, sum(outcome = 'cached') AS cached,
       sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens, round(sum(seconds), 1) AS seconds
FROM calls WHERE project = ? GROUP BY run ORDER BY run DESC LIMIT 10
"""
_EARLIER_SOURCES = """
SELECT DISTINCT document FROM turn_sources WHERE turn IN (SELECT id FROM turns WHERE project = ? AND conversation = ?)
"""
_COMPARISONS = "SELECT id, summary FROM comparisons WHERE project = ? ORDER BY id DESC LIMIT 10"
_DIFFERENCES = "SELECT document, fact FROM differences WHERE comparison = ? ORDER BY rowid LIMIT 100"


@dataclass
class Call:
    """One request, or one reply from the cache. It holds no text of a document."""

    label: str
    model: str
    prompt: str
    prompt_version: str
    outcome: str = "failed"
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0


class Journal:
    def __init__(self, home: Path, project: str) -> None:
        self._path = home.expanduser().resolve() / "journal.sqlite"
        self._project = project

    def reply(self, key: str) -> Any:
        rows = self._select("SELECT reply FROM replies WHERE key = ? LIMIT 1", key)
        return json.loads(rows[0]["reply"]) if rows else None

    def replies_of(self, document: str) -> dict[str, Any]:
        rows = self._select(
            "SELECT key, reply FROM replies WHERE project = ? AND document = ?", self._project, document
        )
        return {row["key"]: json.loads(row["reply"]) for row in rows}

    def keep(self, document: str, replies: dict[str, Any]) -> None:
        self._insert("replies", [(key, self._project, document, json.dumps(reply)) for key, reply in replies.items()])

    def add(self, *calls: Call, run: str, command: str) -> None:
        self._insert("calls", [(self._project, run, command, *vars(call).values()) for call in calls])

    def usage(self) -> list[dict[str, Any]]:
        """The sums of the latest runs."""
        return self._select(_USAGE, self._project)

    def add_comparison(self, comparison: Mapping[str, Any]) -> None:
        summary = json.dumps({key: value for key, value in comparison.items() if key != "differences"})
        with self._open() as database:
            number = database.execute("INSERT INTO comparisons VALUES (NULL, ?, ?)", [self._project, summary]).lastrowid
            for difference in comparison["differences"]:
                fact = json.dumps({key: value for key, value in difference.items() if key != "document"})
                row = number, self._project, difference["document"], fact
                database.execute("INSERT INTO differences VALUES (?, ?, ?, ?)", row)

    def comparisons(self) -> list[dict[str, Any]]:
        """The latest, each with its first differences."""

        def differences(number: int) -> list[dict[str, Any]]:
            return [{"document": r["document"], **json.loads(r["fact"])} for r in self._select(_DIFFERENCES, number)]

        rows = self._select(_COMPARISONS, self._project)
        return [{**json.loads(row["summary"]), "differences": differences(row["id"])} for row in rows]

    def add_turn(self, conversation: str, turn: Mapping[str, Any], documents: Collection[str]) -> None:
        """It is deleted with any of the documents that it, or a turn before it, was written from."""
        with self._open() as database:
            row = self._project, conversation, json.dumps(turn)
            number = database.execute("INSERT INTO turns VALUES (NULL, ?, ?, ?)", row).lastrowid
            earlier = [name for (name,) in database.execute(_EARLIER_SOURCES, row[:2])]
            sources = [(number, self._project, name) for name in {*documents, *earlier}]
            database.executemany("INSERT INTO turn_sources VALUES (?, ?, ?)", sources)

    def conversations(self) -> dict[str, list[dict[str, Any]]]:
        """The turns of each, in order."""
        turns: dict[str, list[dict[str, Any]]] = {}
        for row in self._select("SELECT conversation, turn FROM turns WHERE project = ? ORDER BY id", self._project):
            turns.setdefault(row["conversation"], []).append(json.loads(row["turn"]))
        return turns

    def turns(self, conversation: str) -> list[dict[str, Any]]:
        select = "SELECT turn FROM turns WHERE project = ? AND conversation = ? ORDER BY id"
        return [json.loads(row["turn"]) for row in self._select(select, self._project, conversation)]

    def documents(self) -> set[str]:
        """Those that anything is filed under."""
        select = "SELECT DISTINCT document FROM {} WHERE project = ?"
        return {row["document"] for table in _BY_DOCUMENT for row in self._select(select.format(table), self._project)}

    def forget(self, documents: Collection[str]) -> None:
        self._change("DELETE FROM {} WHERE project = ? AND document = ?", [(self._project, name) for name in documents])

    def refile(self, new_ids: Mapping[str, str]) -> None:
        update = "UPDATE OR REPLACE {} SET document = ? WHERE project = ? AND document = ?"
        self._change(update, [(new, self._project, old) for old, new in new_ids.items()])

    def _insert(self, table: str, rows: list[tuple[Any, ...]]) -> None:
        if rows:
            with self._open() as database:
                database.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)

    def _change(self, statement: str, rows: list[tuple[str, ...]]) -> None:
        if rows and self._path.exists():
            with self._open() as database:
                for table in _BY_DOCUMENT:
                    database.executemany(statement.format(table), rows)

    def _select(self, statement: str, *values: str | int) -> list[dict[str, Any]]:
        if not self._path.exists():
            return []
        with self._open() as database:
            return [dict(row) for row in database.execute(statement, values)]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        try:
            if not self._path.exists():
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._path.touch(0o600)
            with _TURN, closing(sqlite3.connect(self._path, timeout=60, isolation_level="IMMEDIATE")) as database:
                database.row_factory = sqlite3.Row
                database.execute("PRAGMA secure_delete = ON")  # What is deleted is overwritten in the file.
                version = database.execute("PRAGMA user_version").fetchone()[0]
                if version > FORMAT:
                    raise ConfigurationError(f"{self._path} was written by a newer kgbuilder. Upgrade kgbuilder.")
                if not version:
                    database.executescript(_TABLES)
                with database:
                    yield database
        except (OSError, sqlite3.Error) as error:
            raise ConfigurationError(
                f"Cannot use the cache {self._path}: {error}. Check the free space and the folder's permissions, "
                "or set KGBUILDER_HOME. A damaged file may be deleted."
            ) from None
