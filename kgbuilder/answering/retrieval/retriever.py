"""Searches and look-ups in one project, within one filter."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from kgbuilder.answering.results import Chunk, Fact
from kgbuilder.answering.retrieval.question import Question
from kgbuilder.answering.retrieval.walk import Walk
from kgbuilder.identity.keys import called_key
from kgbuilder.models.embeddings import Embedder
from kgbuilder.records import tags
from kgbuilder.schema import relation_type
from kgbuilder.store.database import Row
from kgbuilder.store.project import Project
from kgbuilder.store.search import Finder
from kgbuilder.store.statements import edge_for
from kgbuilder.terms import plain_words

MAX_CHARACTERS = 2000
MAX_FACTS = 5


class Retriever:
    def __init__(
        self, project: Project, documents: Sequence[str] = (), metadata: Mapping[str, Any] | None = None
    ) -> None:
        self._project = project
        self._documents = [encodable(name) for name in ([documents] if isinstance(documents, str) else documents)]
        self._tags = list(map(encodable, tags(metadata or {})))
        self._embedder = Embedder(project.embedding_model)

    def search(self, text: str, limit: int, *, through_graph: bool = True) -> list[Chunk]:
        text = encodable(text[:MAX_CHARACTERS])
        question = Question(text)
        if not question.terms or self._is_empty:
            return []
        scope = self._scope

        def find(finder: Finder) -> list[Chunk]:
            chosen = Walk(question, lambda words: self._embedder.embed([words])[0], finder, scope).best(
                limit, through_graph=through_graph
            )
            entities = [entity for candidate, _ in chosen for entity in candidate.entities]
            found = finder.rows("chunks", ids=[candidate.row["id"] for candidate, _ in chosen], entities=entities)
            rows = {row["chunk"]["id"]: row for row in found}
            chunks = []
            for candidate, score in chosen:
                if row := rows.get(candidate.row["id"]):
                    places = [*(rows[name] for name in sorted(candidate.origins) if name in rows), row]
                    facts = [f for place in places for f in place["facts"] if candidate.entities.keys() & f["ends"]]
                    led = {
                        "entities": list(candidate.entities.values()),
                        "facts": [Fact(**f) for f in facts[:MAX_FACTS]],
                    }
                    chunks.append(Chunk(**row["chunk"], score=round(score, 3), **led))
            return chunks

        return self._project.search(find)

    def chunks(self, ids: list[str]) -> list[Chunk]:
        return [Chunk(**row["chunk"]) for row in self._rows("chunks", ids=ids, entities=[])]

    def texts(self, documents: list[str]) -> list[str]:
        return [row["text"] for row in self._rows("texts", ids=documents)]

    def entities(self, reference: str) -> list[Row]:
        text = reference[:MAX_CHARACTERS]
        return self._rows("entities", id=text, key=called_key(plain_words(text)))

    def neighbours(self, entity: str, kind: str, limit: int) -> list[Row]:
        facts = self._rows("neighbours", id=entity, type=edge_for(relation_type(kind)), limit=limit)
        return self._rows("evidence", rows=facts)

    def path(self, source: str, target: str) -> list[Row]:
        return [] if source == target else self._rows("evidence", rows=self._rows("path", source=source, target=target))

    @cached_property
    def _is_empty(self) -> bool:
        """A project has its indexes from its first document on."""
        return self._project.is_empty() or self._scope == []

    @cached_property
    def _scope(self) -> list[str] | None:
        if not (self._documents or self._tags):
            return None
        folders = [f"{name.rstrip('/')}/" for name in self._documents]
        given = {"documents": self._documents, "folders": folders, "tags": self._tags}
        return [row["id"] for row in self._project.search(lambda finder: finder.rows("scope", **given))]

    def _rows(self, name: str, /, **parameters: Any) -> list[Row]:
        scope = self._scope
        return self._project.search(lambda finder: finder.rows(name, scope=scope, **parameters))


def encodable(text: str) -> str:
    """An argument that was not UTF-8 arrives with surrogates."""
    return text.encode(errors="replace").decode()
