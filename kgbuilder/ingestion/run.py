"""One run's writes, in batches, and its report."""

import logging
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from kgbuilder.errors import ConfigurationError, KGBuilderError, OutOfTokens
from kgbuilder.extraction.grounding import check_record
from kgbuilder.ingestion.plan import PAGE, survey, with_versions
from kgbuilder.ingestion.report import Report
from kgbuilder.ingestion.rows import Prepared, record_hash
from kgbuilder.ingestion.vectors import Vectors
from kgbuilder.ingestion.writer import Change, Outcome, Writer
from kgbuilder.models.journal import Journal
from kgbuilder.reading.files import Listing, file_of, path_of
from kgbuilder.records import Document, Failure, Record
from kgbuilder.schema import Schema
from kgbuilder.store.project import Project
from kgbuilder.store.transaction import NamedFact

if TYPE_CHECKING:
    from kgbuilder.extraction.pipeline import Pipeline

BATCH_DOCUMENTS = 1000
BATCH_CHARACTERS = 300_000
# Slow extraction is written as it comes, so that an interruption loses little.
BATCH_SECONDS = 5
_COUNTS = {"added", "replaced", "renamed", "removed", "unchanged", "facts_added", "facts_retracted"}
log = logging.getLogger(__name__)


class Run:
    """A context manager: the run is recorded at its end."""

    def __init__(
        self, command: str, project: Project, writer: Writer, journal: Journal, schema: Schema, chunk_size: int
    ) -> None:
        self.project = project
        self.report = Report()
        # The ids of the documents that were extracted and stored.
        self.extracted: list[str] = []
        self._command = command
        self._writer = writer
        self._vectors = Vectors(project, chunk_size)
        self.journal = journal
        self._schema = schema
        self._chunk_size = chunk_size
        self._started = datetime.now(UTC).isoformat(timespec="milliseconds")
        # The file of each.
        self.old_failures = {f.document: f.file or file_of(f.document) for f in project.failures()}
        self._failed_before = {*self.old_failures, *self.old_failures.values()}
        self._seen: set[str | None] = set()
        self._has_indexes = False
        # A fact that one batch retracts and another adds has not changed.
        self._facts: Counter[NamedFact] = Counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.report._count_facts(self._facts)
        if not error:
            self._remember()
        elif self.project.is_reachable:
            self._seen.clear()
            with suppress(KGBuilderError):
                self._remember("interrupted" if isinstance(error, KeyboardInterrupt) else str(error))

    def forget_failures(self, listing: Listing | None = None, *, names: Iterable[str] = ()) -> None:
        """These inputs are read again, so at the end of the run only their new failures stand."""
        self._seen.update(names)
        for name in self._failed_before:
            if listing and listing.covers(path_of(name, listing.sources) or Path(name)):
                self._seen.add(name)

    def ingest(self, listing: Listing, others: list[Any], pipeline: "Pipeline") -> None:
        def changed() -> Iterator[Document | Failure]:
            for item in survey(listing, others, self.project):
                if isinstance(item, Failure):
                    yield item
                elif not self._is_unchanged(item[0], bool(item[1] and item[1].is_of(item[0], pipeline.fingerprint))):
                    yield item[0]

        self.extract(changed(), pipeline)

    def load(self, records: Iterable[Record | Failure]) -> None:
        def changed() -> Iterator[Record | Failure]:
            checked = (item if isinstance(item, Failure) else check_record(item, self._schema) for item in records)
            for item in with_versions(checked, self.project):
                if isinstance(item, Failure):
                    yield item
                elif not self._is_unchanged(item[0], bool(item[1] and item[1].record_hash == record_hash(item[0]))):
                    yield item[0]

        self._write_all(changed())

    def extract(self, documents: Iterable[Document | Failure], pipeline: "Pipeline") -> None:
        self.report.warnings += pipeline.warnings
        try:
            with self._vectors.ahead(documents, pipeline) as given, closing(pipeline.extract_all(given)) as results:
                self._write_all(results)
        except OutOfTokens as stop:
            self.report.stopped = str(stop)
        self.report.usage = dict(pipeline.meter.totals)

    def rename(self, former_ids: Mapping[str, str], files: Mapping[str, str]) -> None:
        """The stored records are written again under their new ids."""
        new_ids = {old: new for new, old in former_ids.items()}
        self.journal.refile(new_ids)
        for ids in _batches(list(new_ids)):
            added = []
            for stored in self.project.documents(ids):
                name = new_ids[stored.record.id]
                record = stored.record.model_copy(update={"id": name, "file": files[name]})
                size = int(record.fingerprint.get("chunking", self._chunk_size))
                added.append(Prepared.of(record, size, stored.symmetric))
            self._vectors.add_to(added, ids)
            self._apply(Change(added, renamed={new_ids[old]: old for old in ids}))
            self.report.renamed += len(added)
            self._seen.update(ids)

    def remove(self, ids: list[str]) -> None:
        for batch in _batches(ids):
            # The cache first: after a crash the document is still there, to be removed again.
            self.journal.forget(batch)
            self.report.removed += len(self._apply(Change(removed=batch)).removed)
            self._seen.update(batch)

    def delete(self, names: Iterable[str]) -> None:
        """Each is the id of a document, or of a JSONL file."""
        wanted, cached = list(dict.fromkeys(names)), self.journal.documents()
        found = {row["name"]: row["ids"] for row in self.project.read("documents_called", names=wanted)}
        self.forget_unstored([*wanted, *(name for name, file in self.old_failures.items() if file in wanted)])
        self.remove(sorted({name for ids in found.values() for name in ids}))
        self._seen.update(wanted)
        self._remember_failures()
        message = "No document has this id. `kgbuilder query 'MATCH (d:Document) RETURN d.id'` lists them."
        unknown = (name for name in wanted if not (name in found or name in cached or name in self._failed_before))
        self.report.failures += [Failure(document=name, message=message) for name in unknown]

    def forget_unstored(self, ids: list[str]) -> None:
        self.journal.forget(set(ids) - self.project.versions(ids).keys())

    def _is_unchanged(self, document: Document, is_current: bool) -> bool:
        self._seen |= {document.id, document.file} & self._failed_before
        self.report.unchanged += is_current
        return is_current

    def _write_all(self, results: Iterable[Record | Failure]) -> None:
        batch: dict[str, Record] = {}
        characters, last_write = 0, time.monotonic()
        try:
            for result in results:
                if isinstance(result, Failure):
                    self.report.failures.append(result)
                    self._vectors.drop(result.document)
                    continue
                batch[result.id] = result
                characters += len(result.text)
                is_full = len(batch) >= BATCH_DOCUMENTS or characters >= BATCH_CHARACTERS
                if is_full or time.monotonic() - last_write > BATCH_SECONDS:
                    records, batch = list(batch.values()), {}
                    self._write(records)
                    characters, last_write = 0, time.monotonic()
        finally:
            # What was extracted before an interruption is paid for.
            if batch and self.project.is_reachable:
                self._write(list(batch.values()))

    def _write(self, records: list[Record]) -> None:
        if not self._has_indexes:
            self.project.create(self._vectors.embedder.dimensions)
            self._has_indexes = True
        documents = [Prepared.of(record, self._chunk_size, self._symmetric(record)) for record in records]
        self._vectors.add_to(documents, [record.id for record in records])
        self._store(documents)
        log.info("Documents stored: %d", self.report.added + self.report.replaced)

    def _symmetric(self, record: Record) -> list[str]:
        return sorted({relation.type for relation in record.relations if self._schema.is_symmetric(relation.type)})

    def _store(self, documents: list[Prepared]) -> None:
        try:
            outcome = self._apply(Change(documents))
        except ConfigurationError:
            raise
        except KGBuilderError as error:
            if len(documents) == 1:
                record = documents[0].document.record
                self.report.failures.append(Failure(document=record.id, message=str(error), file=record.file))
            else:  # Find the document that the database refuses, and keep the others.
                self._store(documents[: len(documents) // 2])
                self._store(documents[len(documents) // 2 :])
        else:
            for record in (item.document.record for item in documents):
                self.report._count(record, replaced=record.id in outcome.replaced)
                self.extracted.append(record.id)

    def _apply(self, change: Change) -> Outcome:
        outcome = self.project.change(partial(self._writer.apply, change))
        self._facts.update(outcome.added_facts)
        self._facts.subtract(outcome.retracted_facts)
        return outcome

    def _remember(self, error: str | None = None) -> None:
        """A run that changed nothing leaves no trace, unless it is a sync: those are watched."""
        report = self.report
        if self._command != "delete":
            self._remember_failures()
        changed = report.added or report.replaced or report.removed
        if changed or self._command == "sync" or (report.failures and self._command != "delete"):
            counts = {**report.model_dump(include=_COUNTS), "failed": len(report.failures)}
            self.project.add_run(command=self._command, started=self._started, error=error or report.stopped, **counts)

    def _remember_failures(self) -> None:
        cleared = [name for name, file in self.old_failures.items() if {name, file} & self._seen]
        if cleared or self.report.failures:
            self.project.update_failures(cleared=cleared, added=self.report.failures)


def _batches(ids: list[str]) -> Iterator[list[str]]:
    size = min(BATCH_DOCUMENTS, PAGE)  # Their lengths are not known here.
    return (ids[start : start + size] for start in range(0, len(ids), size))
