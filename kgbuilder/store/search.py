"""The statements behind one search, in one read transaction."""

from collections.abc import Callable
from typing import Any

from kgbuilder.store.database import Row
from kgbuilder.store.statements import statement
from kgbuilder.store.transaction import embedding_property, index_name, terms_property


class Finder:
    def __init__(self, run: Callable[..., list[Row]], project: str) -> None:
        self._run = run
        self._project = project

    def rows(self, name: str, /, **parameters: Any) -> list[Row]:
        """Of a statement in `cypher/search/`."""
        project = self._project
        names = {"embedding": embedding_property(project), "terms": terms_property(project)}
        indexes = {"vector_index": index_name(project, "chunks"), "text_index": index_name(project, "text")}
        return self._run(statement(f"search/{name}", **names), project=project, **indexes, **parameters)
