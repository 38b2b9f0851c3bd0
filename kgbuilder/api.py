"""The Python API. Heavy packages are imported by the methods that need them, to keep the others quick."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from kgbuilder.curation.lookup import describe, doubtful_pairs, find_entity
from kgbuilder.errors import ConfigurationError, DocumentError
from kgbuilder.ingestion.export import export_records
from kgbuilder.ingestion.report import Report
from kgbuilder.ingestion.sources import claim_files
from kgbuilder.models.journal import Journal
from kgbuilder.models.meter import Meter
from kgbuilder.reading.files import list_files
from kgbuilder.reading.inputs import Input, Records, input_name, read_documents, read_record_input, split_inputs
from kgbuilder.records import Failure, Record
from kgbuilder.schema import Schema, built_in_schema, read_schema
from kgbuilder.settings import load_settings
from kgbuilder.store.database import Database
from kgbuilder.store.migrations import migrate, stored_version
from kgbuilder.store.project import Project

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

    from kgbuilder.curation.corrections import Corrections
    from kgbuilder.extraction.pipeline import Pipeline
    from kgbuilder.ingestion.run import Run
    from kgbuilder.ingestion.writer import Writer

T = TypeVar("T")


class KnowledgeGraph:
    """One project's graph. Keyword arguments are the settings of docs/configuration.md."""

    def __init__(self, *, model: "str | BaseChatModel | None" = None, **settings: Any) -> None:
        is_name = model is None or isinstance(model, str)
        self._chat_model = None if isinstance(model, str) else model
        self._settings = load_settings(model=model if is_name else None, **settings)

    def ingest(self, *inputs: Input, source: str | None = None) -> Report:
        """Add files, folders, LangChain documents and loaders. Unchanged documents are skipped."""
        paths, others = split_inputs(inputs)
        meter = Meter(self._settings, "ingest")
        with self._pipeline(meter) as pipeline:
            run = self._start_run()
            listing = claim_files(paths, self._project, source=source, home=self._settings.home)
            run.forget_failures(paths=listing.paths, names=map(input_name, others))
            report = run.ingest(read_documents(listing, others), pipeline)
        return report.model_copy(update={"skipped": listing.skipped, "usage": dict(meter.totals)})

    def estimate(self, *inputs: Input, source: str | None = None) -> dict[str, Any]:
        """The documents, chat calls and tokens that `ingest` would take. Nothing is sent or stored."""
        from kgbuilder.ingestion.estimate import estimate

        paths, others = split_inputs(inputs)
        with self._pipeline(Meter(self._settings, "estimate"), connect=False) as pipeline:
            listing = list_files(paths, known=self._project.sources(), source=source, home=self._settings.home)
            return estimate(read_documents(listing, others), pipeline, self._project)

    def extract(
        self, *inputs: Input, source: str | None = None, on_failure: Callable[[Failure], None] | None = None
    ) -> Iterator[Record]:
        """Records, with no database. Without `on_failure`, failures are raised after the last record."""
        paths, others = split_inputs(inputs)
        listing = list_files(paths, known={}, source=source, home=self._settings.home)

        def results() -> Iterator[Record | Failure]:
            with self._pipeline(Meter(self._settings, "extract")) as pipeline:
                yield from pipeline.extract_all(read_documents(listing, others))

        return _records(results(), on_failure)

    def load(self, records: Records) -> Report:
        """Store records, given as a JSONL file or as objects. Nothing is extracted."""
        stream = read_record_input(records, Record)
        run = self._start_run()
        run.forget_failures(names=[input_name(records)])
        return run.load(stream)

    def train(
        self, records: Records, out: str | os.PathLike[str], *, epochs: int = 8, from_scratch: bool = False
    ) -> dict[str, Any]:
        """Train a local extractor, for `model="local:OUT"`, and return its held-out scores. Needs no database."""
        from kgbuilder.training.examples import Labelled
        from kgbuilder.training.train import train

        return train(read_record_input(records, Labelled), Path(out), epochs=epochs, from_scratch=from_scratch)

    def export(self) -> Iterator[Record]:
        """Every stored record, with the graph's entity ids."""
        return export_records(self._project)

    def status(self) -> dict[str, Any]:
        """Counts, the documents whose last attempt failed, the latest runs, and their use of chat models."""
        project = self._project
        failures = [failure.model_dump() for failure in project.failures()]
        usage = Journal(self._settings.home, project.name).usage()
        return {
            "project": project.name,
            **project.counts(),
            "failures": failures,
            "runs": project.runs(),
            "usage": usage,
        }

    def show_entity(self, entity: str) -> dict[str, Any]:
        """An entity's aliases, sources and facts, and the reason for each merge. Give its id or one of its names."""
        return describe(find_entity(entity, self._project), self._project)

    def review_entities(self) -> list[dict[str, Any]]:
        """The pairs of entities that may be one, likeliest first, with their evidence."""
        return doubtful_pairs(self._project)

    def merge_entities(self, first: str, second: str) -> str:
        """Make two entities one, and return its id."""
        return self._correct(lambda corrections: corrections.merge(first, second))

    def split_entity(self, entity: str, *, names: Iterable[str] = (), documents: Iterable[str] = ()) -> tuple[str, str]:
        """Take the mentions with these names, in these documents, out of an entity; with neither, undo its latest
        merge. Returns the ids of what remains and of what was taken out."""
        spellings, ids = ([given] if isinstance(given, str) else list(given) for given in (names, documents))
        return self._correct(lambda corrections: corrections.split(entity, spellings, ids))

    def keep_apart(self, first: str, second: str) -> tuple[str, str]:
        """Record that two entities are different things, and return their ids."""
        return self._correct(lambda corrections: corrections.keep_apart(first, second))

    def reject_fact(self, source: str, type: str, target: str, *, undo: bool = False) -> int:
        """Retire a false fact, or with `undo` bring it back. Returns the number of documents that state it."""
        return self._correct(lambda corrections: corrections.reject(source, type, target, undo=undo))

    def import_entities(self, file: str | os.PathLike[str], *, replace: bool = False) -> int:
        """Add the known entities in a CSV file, and return their number. `replace` forgets those not in it."""
        from kgbuilder.curation.known import import_known, read_known

        known, project = read_known(Path(file)), self._project
        writer = self._writer(project)
        project.create(writer.embedder.dimensions)
        import_known(known, project, writer, replace=replace)
        return len(known)

    def regroup_entities(self) -> None:
        """Decide every stored link again, by the present thresholds."""
        from kgbuilder.curation.regroup import regroup

        project = self._project
        regroup(project, self._writer(project))

    def reembed(self, model: str | None = None) -> int:
        """Embed the project with another model, or else the configured one. Returns the number of vectors."""
        from kgbuilder.models.embeddings import Embedder

        project = Project(self._database, self._settings.project, model or self._settings.embedding_model)
        embedder = Embedder(project.embedding_model)
        dimensions = embedder.dimensions  # A model that cannot be loaded fails before anything has changed.
        migrate(self._database)
        return project.reembed(embedder.embed, dimensions)

    def evaluate(self, labels: str | os.PathLike[str]) -> dict[str, Any]:
        """Score the graph's identity against a JSONL file that says what each mention really names."""
        from kgbuilder.evaluation.identity import Labels, identity_scores

        return {"identity": identity_scores(read_record_input(labels, Labels), self.export())}

    def query(self, cypher: str, parameters: dict[str, Any] | None = None) -> list[dict[str, Any]]:
        """Read-only Cypher over the whole database. `$project` is this project's name."""
        return self._database.query(cypher, {"project": self._settings.project, **(parameters or {})})

    def close(self) -> None:
        """Close the connection. The managed server stays up."""
        if database := vars(self).pop("_database", None):
            database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _database(self) -> Database:
        database = Database(self._settings)
        try:
            stored_version(database)
        except ConfigurationError:
            database.close()
            raise
        return database

    @property
    def _project(self) -> Project:
        return Project(self._database, self._settings.project, self._settings.embedding_model)

    @cached_property
    def _schema(self) -> Schema:
        return read_schema(self._settings.schema_file) if self._settings.schema_file else built_in_schema()

    def _pipeline(self, meter: Meter, *, connect: bool = True) -> "AbstractContextManager[Pipeline]":
        from kgbuilder.extraction.setup import open_pipeline

        return open_pipeline(self._settings, self._schema, self._chat_model, meter, connect=connect)

    def _start_run(self) -> "Run":
        from kgbuilder.ingestion.run import Run

        schema, project = self._schema, self._project
        return Run(project, self._writer(project), schema=schema, chunk_size=self._settings.chunk_size)

    def _writer(self, project: Project) -> "Writer":
        from kgbuilder.identity.clusters import Rules
        from kgbuilder.ingestion.writer import Writer
        from kgbuilder.models.embeddings import Embedder

        project.check_embedding_model()
        migrate(self._database)
        settings = self._settings
        rules = Rules(settings.identity_same, settings.identity_review, settings.identity_neighbours)
        return Writer(Embedder(project.embedding_model), rules)

    def _correct(self, correction: "Callable[[Corrections], T]") -> T:
        from kgbuilder.curation.corrections import Corrections

        project = self._project
        writer = self._writer(project)
        return project.change(lambda graph: correction(Corrections(graph, writer)))


def _records(results: Iterable[Record | Failure], on_failure: Callable[[Failure], None] | None) -> Iterator[Record]:
    failures: list[Failure] = []
    for result in results:
        if isinstance(result, Failure):
            (on_failure or failures.append)(result)
        else:
            yield result
    if failures:
        raise DocumentError("\n".join(f"{failure.document}: {failure.message}" for failure in failures))
