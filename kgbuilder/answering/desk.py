"""What every workflow has to hand, the state that they share, and their common `retrieve` node."""

import operator
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, TypeVar

from langgraph.graph import StateGraph
from langsmith import tracing_context

from kgbuilder.answering.citations import Sources
from kgbuilder.answering.results import Chunk, Result
from kgbuilder.answering.retrieval.retriever import Retriever
from kgbuilder.models.chat.faults import TooLong
from kgbuilder.models.chat.gateway import Gateway, Reply
from kgbuilder.records import Part
from kgbuilder.settings import Label

R = TypeVar("R", bound=Result)
LOCAL = "local"
NO_EVIDENCE = "Nothing was found. Check that the project has documents, and that the filters leave some."


def gathered(earlier: list[Chunk], new: list[Chunk]) -> list[Chunk]:
    """Each chunk once, in the order of first finding."""
    chunks = {chunk.id: chunk for chunk in earlier}
    return [*earlier, *(chunks.setdefault(chunk.id, chunk) for chunk in new if chunk.id not in chunks)]


def _listed(earlier: str, new: str) -> str:
    return ", ".join(dict.fromkeys(filter(None, [*earlier.split(", "), *new.split(", ")])))


@dataclass
class State:
    question: str
    # The earlier turns of a conversation, each a `question` and its `answer`.
    history: list[dict[str, str]] = field(default_factory=list)
    chunks: Annotated[list[Chunk], gathered] = field(default_factory=list)
    gaps: Annotated[list[str], operator.add] = field(default_factory=list)
    prompt_version: Annotated[str, _listed] = ""
    removed_citations: Annotated[int, operator.add] = 0
    # The fields of the result that are the workflow's own.
    result: Annotated[dict[str, Any], operator.or_] = field(default_factory=dict)

    def asked(self) -> dict[str, Any]:
        return {**({"history": self.history} if self.history else {}), "question": self.question}


class Query(Part):
    """What to search for."""

    query: str


@dataclass(frozen=True)
class Desk:
    retriever: Retriever
    gateway: Gateway
    limit: int
    rewrite: bool
    concurrency: int
    _studied: set[str] = field(default_factory=set)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def study(self, chunks: list[Chunk]) -> None:
        """Before a model sees chunks: what is secret anywhere in their documents is secret in them."""
        with self._lock:
            if new := {chunk.document for chunk in chunks} - self._studied:
                for text in self.retriever.texts(sorted(new)):
                    self.gateway.masker.learn(text)
                self._studied.update(new)

    def is_local(self, label: Label) -> bool:
        return not self.gateway.serves(label)

    def version(self, label: Label, prompt: str) -> dict[str, str]:
        return {"prompt_version": LOCAL if self.is_local(label) else f"{prompt}@{self.gateway.prompts[prompt].version}"}

    def retrieve(self, state: State) -> dict[str, Any]:
        """A follow-up is always rewritten, since "and her husband?" finds nothing."""
        query, version = state.question, {"prompt_version": ""}
        if (self.rewrite or state.history) and not self.is_local("simple-query"):
            query = self.gateway.call("simple-query", "rewrite", state.asked(), Query).query.strip() or query
            version = self.version("simple-query", "rewrite")
        chunks = self.retriever.search(query, self.limit)
        return {"chunks": chunks, "gaps": [] if chunks else [NO_EVIDENCE], **version}

    def write(
        self, label: Label, prompt: str, data: dict[str, Any], shape: type[Reply], chunks: list[Chunk]
    ) -> tuple[Reply, Sources]:
        """From these chunks, or from as many of the first as the model can take."""
        self.study(chunks)
        sources = Sources(chunks)
        try:
            return self.gateway.call(label, prompt, {"sources": sources.shown(), **data}, shape), sources
        except TooLong:
            if len(chunks) < 2:
                raise
        reply, sources = self.write(label, prompt, data, shape, chunks[: len(chunks) // 2])
        sources.is_partial = True
        return reply, sources

    def run(self, graph: StateGraph[Any], start: State, kind: type[R], *, steps: int = 25) -> R:
        limits = {"max_concurrency": self.concurrency, "recursion_limit": steps}
        with tracing_context(enabled=False):  # LangSmith would be sent the graph's state, which is not masked.
            end = graph.compile().invoke(start, limits)  # type: ignore[call-overload]
        shared = {name: end[name] for name in (f.name for f in fields(State)) if name in kind.model_fields}
        return kind(**{**shared, "gaps": list(dict.fromkeys(end["gaps"]))}, **end["result"])

    def retrieve_then(
        self, name: str, node: Callable[["Desk", State], dict[str, Any]], start: State, kind: type[R]
    ) -> R:
        graph = StateGraph(State).add_sequence([("retrieve", self.retrieve), (name, lambda state: node(self, state))])
        return self.run(graph.set_entry_point("retrieve"), start, kind)
