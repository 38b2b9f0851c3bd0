"""Chunks' vectors, made before the lock is taken. Text that an earlier version had keeps its vector."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from kgbuilder.ingestion.rows import Prepared
from kgbuilder.models.embeddings import Embedder
from kgbuilder.reading.segments import chunks
from kgbuilder.records import Document, Failure
from kgbuilder.store.project import Project

if TYPE_CHECKING:
    from kgbuilder.extraction.pipeline import Pipeline

# The chunks of one task.
SLICE = 32


class Vectors:
    def __init__(self, project: Project, chunk_size: int) -> None:
        self.embedder = Embedder(project.embedding_model)
        self._project = project
        self._chunk_size = chunk_size
        self._begun: dict[str, list[tuple[list[str], Future[list[list[float]]]]]] = {}

    @contextmanager
    def ahead(
        self, documents: Iterable[Document | Failure], pipeline: "Pipeline"
    ) -> Iterator[Iterable[Document | Failure]]:
        """The same documents, each embedded while a chat model or a cluster extracts it."""
        is_here = Path(self._project.embedding_model).exists()  # Workers share no disk.
        pool = ThreadPoolExecutor(1 if is_here else pipeline.helpers)

        def begin(document: Document | Failure) -> Document | Failure:
            if isinstance(document, Document):
                _ = self.embedder.dimensions  # Loading a model is not safe beside other threads that do.
                texts = (chunk.text for chunk in chunks(document, self._chunk_size))
                new = _missing(texts, self._project.chunk_vectors([document.id]))
                slices = (new[start : start + SLICE] for start in range(0, len(new), SLICE))
                tasks = ((part, partial(self.embedder.embed, part)) for part in slices)
                self._begun[document.id] = [
                    (part, pool.submit(work) if is_here else pool.submit(pipeline.delegate, work))
                    for part, work in tasks
                ]
            return document

        try:  # The local extractor has no idle time to fill.
            yield map(begin, documents) if pipeline.at_once > 1 else documents
        finally:
            pool.shutdown(cancel_futures=True)
            self._begun.clear()

    def drop(self, document: str) -> None:
        for _, future in self._begun.pop(document, ()):
            future.cancel()

    def add_to(self, documents: list[Prepared], stored_as: list[str]) -> None:
        """What a cluster failed to embed is embedded here."""
        vectors = self._project.chunk_vectors(stored_as)
        for texts, future in (task for name in stored_as for task in self._begun.pop(name, ())):
            if not future.exception():
                vectors.update(zip(texts, future.result(), strict=True))
        parts = [part for item in documents for part in item.row["chunks"]]
        new = _missing((part["properties"]["text"] for part in parts), vectors)
        vectors.update(zip(new, self.embedder.embed(new), strict=True))
        for part in parts:
            part["vector"] = vectors[part["properties"]["text"]]


def _missing(texts: Iterable[str], vectors: dict[str, list[float]]) -> list[str]:
    return list(dict.fromkeys(text for text in texts if text not in vectors))
