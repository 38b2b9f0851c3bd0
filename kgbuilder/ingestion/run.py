"""One `ingest` or `load`: skip what is unchanged, write the rest in batches, and report."""

import logging
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TypeVar

from kgbuilder.errors import ConfigurationError, DocumentError, KGBuilderError, OutOfTokens
from kgbuilder.extraction.grounding import check_record
from kgbuilder.extraction.pipeline import Pipeline
from kgbuilder.ingestion.report import Report
from kgbuilder.ingestion.rows import Prepared, prepare, record_hash
from kgbuilder.ingestion.writer import Change, Writer
from kgbuilder.reading.files import path_of
from kgbuilder.reading.formats import read_file
from kgbuilder.records import Document, Failure, Record
from kgbuilder.schema import Schema
from kgbuilder.store.project import Project, Version

D = TypeVar("D", bound=Document)
BATCH_DOCUMENTS = 100
BATCH_CHARACTERS = 300_000
# Slow extraction is written as it comes, so that an interruption loses little.
BATCH_SECONDS = 5
log = logging.getLogger(__name__)


class Run:
    def __init__(self, project: Project, writer: Writer, *, schema: Schema, chunk_size: int) -> None:
        self._project = project
        self._writer = writer
        self._schema = schema
        self._chunk_size = chunk_size
        self._started = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._old_failures = [failure.document for failure in project.failures()]
        self._failed_before = {*self._old_failures, *map(_file_of, self._old_failures)}
        self._seen: set[str | None] = set()
        self._has_indexes = False
        self._report = Report()

    def forget_failures(self, *, paths: Collection[Path] = (), names: Iterable[str] = ()) -> None:
        """These inputs are read again, so at the end of the run only their new failures stand."""
        self._seen.update(names)
        sources = self._project.sources()
        for name in self._failed_before:
            if any(map((path_of(name, sources) or Path(name)).is_relative_to, paths)):
                self._seen.add(name)

    def ingest(self, documents: Iterable[Document | Failure], pipeline: Pipeline) -> Report:
        sources = self._project.sources()
        self._report.warnings += pipeline.warnings

        @cache
        def ids_in(file: str) -> set[str]:
            path = path_of(file, sources)
            return {item.id for item in read_file(path, file) if isinstance(item, Document)} if path else set()

        def is_current(document: Document, stored: Version) -> bool:
            if stored.file and stored.file != document.file and document.id in ids_in(stored.file):
                raise DocumentError(f"{stored.file} already has the id {document.id!r}. Give each its own.")
            return stored.is_of(document, pipeline.fingerprint)

        return self._write_all("ingest", pipeline.extract_all(self._changed(documents, is_current)))

    def load(self, records: Iterable[Record | Failure]) -> Report:
        checked = (item if isinstance(item, Failure) else check_record(item, self._schema) for item in records)
        return self._write_all("load", self._changed(checked, lambda new, old: old.record_hash == record_hash(new)))

    def _changed(self, items: Iterable[D | Failure], is_current: Callable[[D, Version], bool]) -> Iterator[D | Failure]:
        remaining = iter(items)
        while page := list(islice(remaining, BATCH_DOCUMENTS)):
            versions = self._project.versions([item.id for item in page if not isinstance(item, Failure)])
            for item in page:
                if not isinstance(item, Failure):
                    self._seen |= {item.id, item.file} & self._failed_before
                    try:
                        if item.id in versions and is_current(item, versions[item.id]):
                            self._report.unchanged += 1
                            continue
                    except DocumentError as error:
                        yield Failure(document=item.file or item.id, message=str(error))
                        continue
                yield item

    def _write_all(self, command: str, results: Iterable[Record | Failure]) -> Report:
        batch: dict[str, Record] = {}
        last_write = time.monotonic()
        try:
            for result in results:
                if isinstance(result, Failure):
                    self._report.failures.append(result)
                    continue
                batch[result.id] = result
                is_full = len(batch) >= BATCH_DOCUMENTS or sum(len(r.text) for r in batch.values()) >= BATCH_CHARACTERS
                if is_full or time.monotonic() - last_write > BATCH_SECONDS:
                    records, batch = list(batch.values()), {}
                    self._write(records)
                    last_write = time.monotonic()
        except OutOfTokens as stop:
            self._report.stopped = str(stop)
        finally:
            # What was extracted before an interruption is paid for.
            if batch:
                self._write(list(batch.values()))
        self._remember(command)
        return self._report

    def _write(self, records: list[Record]) -> None:
        embedder = self._writer.embedder
        if not self._has_indexes:
            self._project.create(embedder.dimensions)
            self._has_indexes = True
        self._store(prepare(records, schema=self._schema, chunk_size=self._chunk_size, embedder=embedder))
        log.info("Documents stored: %d", self._report.added + self._report.replaced)

    def _store(self, documents: list[Prepared]) -> None:
        try:
            replaced = self._project.change(lambda graph: self._writer.apply(Change(documents), graph))
        except ConfigurationError:
            raise
        except KGBuilderError as error:
            if len(documents) == 1:
                self._report.failures.append(Failure(document=documents[0].document.record.id, message=str(error)))
            else:  # Find the document that the database refuses, and keep the others.
                self._store(documents[: len(documents) // 2])
                self._store(documents[len(documents) // 2 :])
        else:
            for record in (item.document.record for item in documents):
                self._report._count(record, replaced=record.id in replaced)

    def _remember(self, command: str) -> None:
        """A run that changed nothing leaves no trace."""
        report = self._report
        cleared = [name for name in self._old_failures if {name, _file_of(name)} & self._seen]
        if cleared or report.failures:
            self._project.update_failures(cleared=cleared, added=report.failures)
        if report.added or report.replaced or report.failures:
            counts = report.model_dump(include={"added", "replaced", "unchanged"})
            self._project.add_run(command=command, started=self._started, failed=len(report.failures), **counts)


def _file_of(place: str) -> str:
    return re.sub(r":\d+$", "", place)
