"""Chunks' vectors, made before the lock is taken. Text that an earlier version had keeps its vector."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgbuilder.ingestion.rows import Prepared
from kgbuilder.models.embeddings import Embedder
from kgbuilder.reading.segments import chunks
from kgbuilder.records import Document, Failure
from kgbuilder.store.project import Project

if TYPE_CHECKING:
    from kgbuilder.extraction.pipeline import Pipeline

# The chunks of one task. Small documents share one: a model's call has a large fixed cost.
SLICE = 32
log = logging.getLogger(__name__)


@dataclass
class _Slice:
    texts: list[str] = field(default_factory=list)
    documents: set[str] = field(default_factory=set)
    vectors: Future[list[list[float]]] = field(default_factory=Future)


class Vectors:
    def __init__(self, project: Project, chunk_size: int) -> None:
        self.embedder = Embedder(project.embedding_model)
        self._project = project
        self._chunk_size = chunk_size
        self._begun: dict[str, list[_Slice]] = {}
        self._filling = _Slice()
        self._has_failed = False
        self._submit: Callable[[Callable[[], Any]], Future[Any]]

    @contextmanager
    def ahead(
        self, documents: Iterable[Document | Failure], pipeline: "Pipeline"
    ) -> Iterator[Iterable[Document | Failure]]:
        """The same documents, each embedded while a chat model or a cluster extracts it."""
        is_here = Path(self._project.embedding_model).exists()  # Workers share no disk.
        pool = ThreadPoolExecutor(1 if is_here else pipeline.helpers)
        self._submit = pool.submit if is_here else lambda work: pool.submit(lambda: pipeline.delegate(work))

        def begun() -> Iterator[Document | Failure]:
            for document in documents:
                if isinstance(document, Document) and not self._has_failed:
                    self._begin(document)
                yield document
            self._send()

        try:  # The local extractor has no idle time to fill.
            yield begun() if pipeline.at_once > 1 else documents
        finally:
            pool.shutdown(cancel_futures=True)
            self._begun, self._filling = {}, _Slice()

    def drop(self, document: str) -> None:
        for part in self._begun.pop(document, ()):
            part.documents.discard(document)
            if not part.documents:
                part.vectors.cancel()

    def add_to(self, documents: list[Prepared], stored_as: list[str]) -> None:
        """What a cluster failed to embed is embedded here."""
        if self._filling.documents.intersection(stored_as):
            self._send()
        vectors = self._project.chunk_vectors(stored_as)
        for begun in (part for name in stored_as for part in self._begun.pop(name, ())):
            if not (error := begun.vectors.exception()):
                vectors.update(zip(begun.texts, begun.vectors.result(), strict=True))
            elif not self._has_failed:
                self._has_failed = True
                log.warning("Chunks are embedded by the writer from here on, which is slower: %s", error)
        parts = [part for item in documents for part in item.row["chunks"]]
        new = _missing((part["properties"]["text"] for part in parts), vectors)
        vectors.update(zip(new, self.embedder.embed(new), strict=True))
        for part in parts:
            part["vector"] = vectors[part["properties"]["text"]]

    def _begin(self, document: Document) -> None:
        _ = self.embedder.dimensions  # A model that cannot be loaded fails before any call is paid for.
        texts = (chunk.text for chunk in chunks(document, self._chunk_size))
        for text in _missing(texts, self._project.chunk_vectors([document.id])):
            if document.id not in self._filling.documents:
                self._filling.documents.add(document.id)
                self._begun.setdefault(document.id, []).append(self._filling)
            self._filling.texts.append(text)
            if len(self._filling.texts) == SLICE:
                self._send()

    def _send(self) -> None:
        full, self._filling = self._filling, _Slice()
        if full.documents:
            full.vectors = self._submit(partial(self.embedder.embed, full.texts))


def _missing(texts: Iterable[str], vectors: dict[str, list[float]]) -> list[str]:
    return list(dict.fromkeys(text for text in texts if text not in vectors))
