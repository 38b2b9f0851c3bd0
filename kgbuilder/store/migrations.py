"""The stored format's version, and the numbered steps in `cypher/migrations/` that reach it."""

from kgbuilder.errors import ConfigurationError
from kgbuilder.store.database import Database
from kgbuilder.store.statements import statement

FORMAT_VERSION = 1


def stored_version(database: Database) -> int:
    rows = database.read(statement("reads/format"))
    version: int = rows[0]["version"] if rows else 0
    if version > FORMAT_VERSION:
        raise ConfigurationError(
            f"The graph at {database.address} has format {version}, and this kgbuilder knows formats up to "
            f"{FORMAT_VERSION}. Upgrade kgbuilder."
        )
    return version


def migrate(database: Database, *, since: int = FORMAT_VERSION) -> None:
    """Each step may safely run twice, so an interrupted or concurrent migration needs no repair, and
    a restored backup is brought up from the format that it had, `since`."""
    for version in range(min(stored_version(database), since) + 1, FORMAT_VERSION + 1):
        for step in statement(f"migrations/{version}").split(";\n"):
            database.define(step)
        database.write(statement("writes/format"), version=version)
