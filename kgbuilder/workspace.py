"""One project's parts, wired together from its settings. Heavy packages are imported only when they are needed."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from kgbuilder.errors import ConfigurationError
from kgbuilder.models.choice import Choice
from kgbuilder.models.journal import Journal
from kgbuilder.models.meter import Meter
from kgbuilder.schema import Schema, built_in_schema, read_schema
from kgbuilder.settings import load_settings
from kgbuilder.store.database import Database
from kgbuilder.store.migrations import migrate, stored_version
from kgbuilder.store.project import Project

if TYPE_CHECKING:
    from kgbuilder.extraction.pipeline import Pipeline
    from kgbuilder.ingestion.run import Run
    from kgbuilder.ingestion.writer import Writer


class Workspace:
    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self._arguments = arguments
        model = arguments.get("model")
        given = None if isinstance(model, str) else model
        self.settings = load_settings(**{**arguments, "model": None if given else model})
        self.choice = Choice(self.settings, given)
        self.journal = Journal(self.settings.home, self.settings.project)

    def changed(self, arguments: Mapping[str, Any]) -> "Workspace":
        return Workspace({**self._arguments, **arguments})

    @cached_property
    def database(self) -> Database:
        database = Database(self.settings)
        try:
            stored_version(database)
        except ConfigurationError:
            database.close()
            raise
        return database

    @cached_property
    def schema(self) -> Schema:
        return read_schema(self.settings.schema_file) if self.settings.schema_file else built_in_schema()

    def project(self) -> Project:
        return Project(self.database, self.settings.project, self.settings.embedding_model)

    def pipeline(self, command: str, *, connect: bool = True) -> "AbstractContextManager[Pipeline]":
        from kgbuilder.extraction.setup import open_pipeline

        meter, address = Meter(self.settings, command), self.settings.cluster
        cache_local = command != "extract"  # With a local model, `extract` needs no home.
        if address and command in {"ingest", "sync", "shadow", "extract"}:
            from kgbuilder.extraction.cluster.pipeline import open_cluster

            return open_cluster(address, self.choice, self.schema, meter, cache_local=cache_local)
        return open_pipeline(self.choice, self.schema, meter, connect=connect, cache_local=cache_local)

    def writer(self, project: Project) -> "Writer":
        from kgbuilder.identity.clusters import Rules
        from kgbuilder.ingestion.writer import Writer

        project.check_usable()
        migrate(self.database)
        settings = self.settings
        rules = Rules(settings.identity_same, settings.identity_review, settings.identity_neighbours)
        return Writer(rules)

    def run(self, command: str) -> "Run":
        from kgbuilder.ingestion.run import Run

        schema, project = self.schema, self.project()
        return Run(command, project, self.writer(project), self.journal, schema, self.settings.chunk_size)

    def close(self) -> None:
        if database := vars(self).pop("database", None):
            database.close()
