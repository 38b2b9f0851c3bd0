"""The reply cache and the ledger: one SQLite file in kgbuilder's home, which processes may share."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from kgbuilder.errors import ConfigurationError
from kgbuilder.records import digest

FORMAT = 1
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS replies (key TEXT, document TEXT, reply TEXT, PRIMARY KEY (key, document));
CREATE INDEX IF NOT EXISTS replies_by_document ON replies (document);
CREATE TABLE IF NOT EXISTS calls (
  project TEXT, run TEXT, command TEXT, label TEXT, model TEXT, prompt TEXT, prompt_version TEXT, outcome TEXT,
  input_tokens INTEGER, output_tokens INTEGER, seconds REAL
);
CREATE INDEX IF NOT EXISTS calls_by_run ON calls (project, run);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_USAGE = """
SELECT run AS started, command, sum(outcome != 'cached') AS calls, sum(outcome = 'cached') AS cached,
       sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens, round(sum(seconds), 1) AS seconds
FROM calls WHERE project = ? GROUP BY run ORDER BY run DESC LIMIT 10
"""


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
        self._path = home.expanduser().resolve() / "chat.sqlite"
        self._project = project

    def reply(self, key: str) -> Any:
        with self._open() as database:
            row = database.execute("SELECT reply FROM replies WHERE key = ? LIMIT 1", [key]).fetchone()
        return json.loads(row["reply"]) if row else None

    def keep(self, key: str, reply: Any, document: str) -> None:
        """Filed under a hash of its document's id, by which it can be found again."""
        with self._open() as database:
            row = key, digest(self._project, document), json.dumps(reply)
            database.execute("INSERT OR IGNORE INTO replies VALUES (?, ?, ?)", row)

    def add(self, call: Call, *, run: str, command: str) -> None:
        row = self._project, run, command, *asdict(call).values()
        with self._open() as database:
            database.execute(f"INSERT INTO calls VALUES ({', '.join('?' * len(row))})", row)

    def usage(self) -> list[dict[str, Any]]:
        """The sums of the latest runs."""
        if not self._path.exists():
            return []
        with self._open() as database:
            return [dict(row) for row in database.execute(_USAGE, [self._project])]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            if not self._path.exists():
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._path.touch(0o600)
            with closing(sqlite3.connect(self._path, timeout=60, isolation_level=None)) as database:
                database.row_factory = sqlite3.Row
                version = database.execute("PRAGMA user_version").fetchone()[0]
                if version > FORMAT:
                    raise ConfigurationError(f"{self._path} was written by a newer kgbuilder. Upgrade kgbuilder.")
                if not version:
                    database.executescript(_TABLES)
                yield database
        except (OSError, sqlite3.Error) as error:
            raise ConfigurationError(
                f"Cannot use the reply cache {self._path}: {error}. Check the free space and the folder's permissions, "
                "or set KGBUILDER_HOME. A damaged file may be deleted."
            ) from None
