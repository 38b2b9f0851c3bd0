"""The Python API. Heavy packages are imported by the methods that need them, to keep the others quick."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from kgbuilder.answering.results import Answer, Assessment, Chunk, Draft, Precheck, Solutions
from kgbuilder.curation.lookup import describe, doubtful_pairs, find_entity
from kgbuilder.errors import ConfigurationError, DocumentError
from kgbuilder.exporting.records import export_records
from kgbuilder.ingestion.report import Report
from kgbuilder.models.embeddings import Embedder
from kgbuilder.reading.files import list_files
from kgbuilder.reading.inputs import (
    Input,
    Records,
    input_name,
    lines_of,
    read_documents,
    read_record_input,
    split_inputs,
)
from kgbuilder.records import Document, Failure, Record
from kgbuilder.settings import Configuration
from kgbuilder.store.backup import backup_lines, restore
from kgbuilder.store.migrations import migrate
from kgbuilder.store.project import Project
from kgbuilder.workspace import Workspace

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.tools import BaseTool

    from kgbuilder.curation.corrections import Corrections

T = TypeVar("T")
PathLike = str | os.PathLike[str]
Metadata = Mapping[str, Any] | None


class KnowledgeGraph:
    """One project's graph. Keyword arguments are the settings of docs/configuration.md."""

    def __init__(self, *, model: "str | BaseChatModel | None" = None, **settings: Any) -> None:
        self._space = Workspace({"model": model, **settings})
        self._settings = self._space.settings

    def ingest(self, *inputs: Input, source: str | None = None, shadow: Configuration | None = None) -> Report:
        """Add files, folders, LangChain documents and loaders. Unchanged documents are skipped."""
        from kgbuilder.following import ingest

        return ingest(self._space, inputs, source, shadow)

    def estimate(self, *inputs: Input, source: str | None = None) -> dict[str, Any]:
        """The documents, chat calls and tokens that `ingest` would take. Nothing is sent or stored."""
        from kgbuilder.following import preview_ingest

        return preview_ingest(self._space, inputs, source)

    def sync(
        self,
        *paths: PathLike,
        source: str | None = None,
        allow_empty: bool = False,
        shadow: Configuration | None = None,
    ) -> Report:
        """Make the graph follow these files and folders: add, replace, refresh, rename and remove."""
        from kgbuilder.following import sync

        return sync(self._space, paths, source, allow_empty, shadow)

    def plan_sync(self, *paths: PathLike, source: str | None = None, allow_empty: bool = False) -> dict[str, Any]:
        """What `sync` would do, and the chat calls and tokens that it would take. Nothing is sent or stored."""
        from kgbuilder.following import preview_sync

        return preview_sync(self._space, paths, source, allow_empty)

    def delete(self, *ids: str) -> Report:
        """Remove documents, and everything that was derived from them alone."""
        with self._space.run("delete") as run:
            run.delete(ids)
        return run.report

    def extract(
        self, *inputs: Input, source: str | None = None, on_failure: Callable[[Failure], None] | None = None
    ) -> Iterator[Record]:
        """Records, with no database. Without `on_failure`, failures are raised after the last record."""
        documents = self._documents(inputs, source)

        def results() -> Iterator[Record | Failure]:
            with self._space.pipeline("extract") as pipeline:
                yield from pipeline.extract_all(documents)

        return _records(results(), on_failure)

    def compare(
        self,
        *inputs: Input,
        first: Configuration | None = None,
        second: Configuration | None = None,
        labels: Records | None = None,
    ) -> dict[str, Any]:
        """Run two configurations, by default the two modes, on the inputs or else on the labels' own texts."""
        from kgbuilder.evaluation.extraction import Labelled, usable
        from kgbuilder.trials import compare

        gold = usable(read_record_input(labels, Labelled)) if labels else []
        if not inputs and not gold:
            raise ConfigurationError("There is nothing to compare on. Give documents, or labels.")
        documents = self._documents(inputs, None) if inputs else (record.document() for record in gold)
        return compare(self._space, documents, first or {}, second, gold)

    def load(self, records: Records) -> Report:
        """Store records, given as a JSONL file or as objects. Nothing is extracted."""
        stream = read_record_input(records, Record)
        with self._space.run("load") as run:
            run.forget_failures(names=[input_name(records)])
            run.load(stream)
        return run.report

    def backup(self) -> Iterator[str]:
        """The lines of a file from which `restore` brings the project back whole."""
        return backup_lines(self._space.database, self._space.project())

    def restore(self, file: PathLike) -> None:
        """Bring a backup back, as this project, which must be empty."""
        restore(lines_of(file), input_name(file), self._space.database, self._settings.project)

    def train(self, records: Records, out: PathLike, *, epochs: int = 8, from_scratch: bool = False) -> dict[str, Any]:
        """Train a local extractor, for `model="local:OUT"`, and return its held-out scores. Needs no database."""
        from kgbuilder.evaluation.extraction import Labelled
        from kgbuilder.training.train import train

        return train(read_record_input(records, Labelled), Path(out), epochs=epochs, from_scratch=from_scratch)

    def export(self) -> Iterator[Record]:
        """Every stored record, with the graph's entity ids."""
        return export_records(self._space.project())

    def export_graphml(self) -> Iterator[str]:
        """The lines of a GraphML file of the entities and facts."""
        from kgbuilder.exporting.graphml import graphml_lines

        return graphml_lines(self._space.project())

    def export_csv(self, folder: PathLike) -> list[Path]:
        """Write `entities.csv` and `facts.csv`, and return their paths."""
        from kgbuilder.exporting.tables import write_tables

        return write_tables(self._space.project(), Path(folder))

    def view(self, *, document: str | None = None, entity: str | None = None) -> str:
        """An HTML page that draws the project, one document, or one entity's neighbourhood."""
        from kgbuilder.exporting.page import page

        if document and entity:
            raise ConfigurationError("A page shows a document or an entity. Give one of them.")
        project = self._space.project()
        found = find_entity(entity, project) if entity else None
        title = found.name if found else document or f"Project {project.name}"
        return page(project, title, document=document, entity=found.id if found else None)

    def status(self) -> dict[str, Any]:
        """Counts, failed and stale documents, the latest runs, their use of chat models, and shadow comparisons."""
        from kgbuilder.following import status

        return status(self._space)

    def show_entity(self, entity: str) -> dict[str, Any]:
        """An entity's aliases, sources and facts, and the reason for each merge. Give its id or one of its names."""
        return describe(find_entity(entity, self._space.project()), self._space.project())

    def review_entities(self) -> list[dict[str, Any]]:
        """The pairs of entities that may be one, likeliest first, with their evidence."""
        return doubtful_pairs(self._space.project())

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

    def import_entities(self, file: PathLike, *, replace: bool = False) -> int:
        """Add the known entities in a CSV file, and return their number. `replace` forgets those not in it."""
        from kgbuilder.curation.known import import_known, read_known

        known, project = read_known(Path(file)), self._space.project()
        writer = self._space.writer(project)
        project.create(Embedder(project.embedding_model).dimensions)
        import_known(known, project, writer, replace=replace)
        return len(known)

    def regroup_entities(self) -> None:
        """Decide every stored link again, by the present thresholds."""
        from kgbuilder.curation.regroup import regroup

        project = self._space.project()
        regroup(project, self._space.writer(project))

    def reembed(self, model: str | None = None) -> int:
        """Embed the project with another model, or else the configured one. Returns the number of vectors."""
        project = Project(self._space.database, self._settings.project, model or self._settings.embedding_model)
        embedder = Embedder(project.embedding_model)
        dimensions = embedder.dimensions  # A model that cannot be loaded fails before anything has changed.
        migrate(self._space.database)
        return project.reembed(embedder.embed, dimensions)

    def search(
        self, question: str, *, documents: Sequence[str] = (), metadata: Metadata = None, walk: bool = True
    ) -> list[Chunk]:
        """The chunks that bear on a question, best first. No chat model is called."""
        from kgbuilder.answering.retrieval.retriever import Retriever

        retriever = Retriever(self._space.project(), documents, metadata)
        return retriever.search(question, self._settings.search_limit, through_graph=walk)

    def ask(
        self,
        question: str,
        *,
        mode: str = "rag",
        tools: "Iterable[BaseTool]" = (),
        documents: Sequence[str] = (),
        metadata: Metadata = None,
    ) -> Answer:
        """A cited answer, or the gaps that prevent one."""
        from kgbuilder.answering.desk import State
        from kgbuilder.asking import answerer, checked, open_desk

        with open_desk(self._space, "ask", documents, metadata) as desk:
            return answerer(self._space, desk, mode, tools)(State(checked(question)))

    def chat(
        self,
        message: str,
        *,
        conversation: str | None = None,
        mode: str = "agent",
        tools: "Iterable[BaseTool]" = (),
        documents: Sequence[str] = (),
        metadata: Metadata = None,
    ) -> Answer:
        """As `ask`, within a conversation that is kept. Pass the answer's `conversation` to go on with it."""
        from kgbuilder.asking import answerer, converse, open_desk

        with open_desk(self._space, "chat", documents, metadata) as desk:
            return converse(self._space, answerer(self._space, desk, mode, tools), message, conversation)

    def conversations(self) -> list[dict[str, Any]]:
        """Each with its `id` and `turns`."""
        return [{"id": name, "turns": turns} for name, turns in self._space.journal.conversations().items()]

    def precheck(self, question: str, *, documents: Sequence[str] = (), metadata: Metadata = None) -> Precheck:
        """How well the documents cover a question or requirement, from 0 to 100."""
        from kgbuilder.answering.workflows.precheck import precheck
        from kgbuilder.asking import checked, open_desk

        with open_desk(self._space, "precheck", documents, metadata) as desk:
            return precheck(desk, checked(question))

    def assess(self, text: str, *, documents: Sequence[str] = (), metadata: Metadata = None) -> Assessment:
        """The claims and obligations of a text, each labelled by the graph's evidence, and the overall risk."""
        from kgbuilder.answering.workflows.assess import assess
        from kgbuilder.asking import open_desk

        with open_desk(self._space, "assess", documents, metadata) as desk:
            return assess(desk, text)

    def draft(
        self, subject: str, *, type: str = "brief", documents: Sequence[str] = (), metadata: Metadata = None
    ) -> Draft:
        """Cited blocks of text. Needs a chat model."""
        from kgbuilder.answering.workflows.draft import draft
        from kgbuilder.asking import checked, open_desk

        with open_desk(self._space, "draft", documents, metadata) as desk:
            return draft(desk, checked(subject), type)

    def solve(self, issue: str, *, documents: Sequence[str] = (), metadata: Metadata = None) -> Solutions:
        """Cited solutions to an issue. Needs a chat model."""
        from kgbuilder.answering.workflows.solve import solve
        from kgbuilder.asking import checked, open_desk

        with open_desk(self._space, "solve", documents, metadata) as desk:
            return solve(desk, checked(issue))

    def evaluate(
        self,
        labels: PathLike,
        *,
        mode: str = "rag",
        subset: int | None = None,
        judge: str = "local",
        against: PathLike | None = None,
        send: str | None = None,
    ) -> dict[str, Any]:
        """Scores under `answers`, `extraction` or `identity`, whichever the labels are for."""
        from kgbuilder.evaluation.files import kind_of, saved_results

        if (kind := kind_of(labels)) == "identity":
            from kgbuilder.evaluation.identity import Labels, identity_scores

            return {kind: identity_scores(read_record_input(labels, Labels), self.export())}
        if kind == "extraction":
            from kgbuilder.trials import evaluate_extraction

            return {kind: evaluate_extraction(self._space, labels)}
        from kgbuilder.asking import evaluate_questions

        earlier = saved_results(against) if against else None
        return {kind: evaluate_questions(self._space, labels, mode, subset, judge, earlier, send)}

    def query(self, cypher: str, parameters: dict[str, Any] | None = None) -> list[dict[str, Any]]:
        """Read-only Cypher over the whole database. `$project` is this project's name."""
        return self._space.database.query(cypher, {"project": self._settings.project, **(parameters or {})})

    def close(self) -> None:
        """Close the connection. The managed server stays up."""
        self._space.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _documents(self, inputs: Iterable[Input], source: str | None) -> Iterator[Document | Failure]:
        paths, others = split_inputs(inputs)
        return read_documents(list_files(paths, known={}, source=source, settings=self._settings), others)

    def _correct(self, correction: "Callable[[Corrections], T]") -> T:
        from kgbuilder.curation.corrections import Corrections

        project = self._space.project()
        writer = self._space.writer(project)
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
