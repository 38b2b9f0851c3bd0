"""The first half of the pipeline: route, extract, resolve, relate and audit one document."""

import logging
import operator
from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send
from langsmith import tracing_context

from kgbuilder.errors import DocumentError, KGBuilderError
from kgbuilder.extraction.extractor import Extractor, Passage, TaggedEntity, Unreadable
from kgbuilder.extraction.grounding import Grounder
from kgbuilder.extraction.resolve import resolve
from kgbuilder.models.meter import Meter
from kgbuilder.reading.segments import Chunk, chunks
from kgbuilder.records import Category, Document, Entity, Failure, Record, Relation, digest
from kgbuilder.schema import VALUE_TYPES, Schema
from kgbuilder.settings import Settings

OPENING = 2000
log = logging.getLogger(__name__)


@dataclass
class State:
    document: Document
    chunks: list[Chunk]
    category: Category = "other"
    found: Annotated[list[Entity], operator.add] = field(default_factory=list)
    apart: Annotated[list[tuple[str, str]], operator.add] = field(default_factory=list)
    entities: list[Entity] = field(default_factory=list)
    stated: Annotated[list[Relation], operator.add] = field(default_factory=list)
    dropped: Annotated[Counter[str], operator.add] = field(default_factory=Counter)
    unread: Annotated[list[str], operator.add] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    orphans: list[Entity] = field(default_factory=list)
    rounds: int = 0
    retry: bool = False


@dataclass
class Task:
    """One chunk's share of `extract` or `relate`."""

    passage: Passage
    place: str
    entities: list[Entity] = field(default_factory=list)
    orphans: list[Entity] = field(default_factory=list)


class Pipeline:
    """Good for one run."""

    def __init__(self, extractor: Extractor, schema: Schema, settings: Settings, meter: Meter) -> None:
        self._meter = meter
        self._extractor = extractor
        self._schema = schema
        self._settings = settings
        self.fingerprint = {
            "mode": settings.pipeline_mode,
            **extractor.fingerprint,
            "schema": digest(schema.model_dump()),
            "chunking": str(settings.chunk_size),
            "min_confidence": "default" if settings.min_confidence is None else str(settings.min_confidence),
        }
        self.warnings = extractor.warnings
        graph = StateGraph(State)
        graph.add_node("route", self._route)
        graph.add_node("extract", self._extract, input_schema=Task)
        graph.add_node("resolve", self._resolve)
        graph.add_node("relate", self._relate, input_schema=Task)
        graph.add_node("audit", self._audit)
        graph.add_edge(START, "route")
        graph.add_conditional_edges("route", self._to_extract, ["extract"])
        graph.add_edge("extract", "resolve")
        graph.add_conditional_edges("resolve", lambda state: self._to_relate(state) or "audit", ["relate", "audit"])
        graph.add_edge("relate", "audit")
        graph.add_conditional_edges("audit", lambda s: (s.retry and self._to_relate(s)) or END, ["relate", END])
        self._graph = graph.compile()

    def estimate(self, document: Document) -> Counter[str]:
        parts = chunks(document, self._settings.chunk_size)
        passages = [Passage(document.text, chunk, "other", document.id) for chunk in parts]
        return self._extractor.estimate(_opening(document), passages)

    def extract_all(self, documents: Iterable[Document | Failure]) -> Iterator[Record | Failure]:
        """Results in the order given, with a bounded number of documents in flight. When the run has to stop, the
        documents that are done are still given first."""
        pending: deque[Future[Record | Failure]] = deque()
        with ThreadPoolExecutor(self._extractor.concurrency) as pool:
            try:
                for document in documents:
                    pending.append(pool.submit(self._attempt, document))
                    while pending and (pending[0].done() or len(pending) >= 4 * self._extractor.concurrency):
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
            except KGBuilderError as error:
                self._meter.halt(error)
                yield from (future.result() for future in pending if not future.exception())
                raise
            except BaseException as error:
                if isinstance(error, KeyboardInterrupt) or any(future.running() for future in pending):
                    log.warning("Stopping: waiting for the model calls in flight to end.")
                raise
            finally:
                self._meter.stop.set()

    def _attempt(self, document: Document | Failure) -> Record | Failure:
        if isinstance(document, Failure):
            return document
        try:
            with tracing_context(enabled=False):  # LangSmith would be sent the graph's state, which is not masked.
                return self._run(document)
        except DocumentError as error:
            return Failure(document=document.id, message=str(error))

    def _run(self, document: Document) -> Record:
        limits = {
            "max_concurrency": self._extractor.concurrency,
            "recursion_limit": 10 + 2 * self._settings.max_retries,
        }
        start = State(document, chunks(document, self._settings.chunk_size))
        state = State(**self._graph.invoke(start, limits))  # type: ignore[call-overload]
        return Record(
            **dict(document),
            category=state.category,
            entities=state.entities,
            relations=state.relations,
            gaps=[*sorted(set(state.unread)), *_date_gaps(document), *_gaps(state)],
            dropped=dict(state.dropped),
            fingerprint=self.fingerprint,
        )

    def _route(self, state: State) -> dict[str, Any]:
        with _step("Its opening", self._meter):
            log.info("Extracting %s", state.document.id)
            return {"category": self._extractor.route(_opening(state.document))}

    def _to_extract(self, state: State) -> list[Send]:
        return [Send("extract", _task(state, chunk)) for chunk in state.chunks]

    def _extract(self, state: Task) -> dict[str, Any]:
        grounder = Grounder(self._schema)
        try:
            with _step(state.place, self._meter):
                claims = self._extractor.entities(state.passage)
        except Unreadable as reason:
            return {"unread": [str(reason)]}
        found = [entity for claim in claims if (entity := grounder.entity(claim, state.passage.chunk))]
        apart = [(claim.name, name) for claim in claims if isinstance(claim, TaggedEntity) for name in claim.apart_from]
        return {"found": found, "apart": apart, "dropped": grounder.dropped}

    def _resolve(self, state: State) -> dict[str, Any]:
        text = state.document.text
        found = self._extractor.sift(state.found, text)
        return {"entities": resolve(found, text, apart=state.apart, is_legal=state.category == "legal")}

    def _to_relate(self, state: State) -> list[Send]:
        starts = [chunk.start for chunk in state.chunks]
        present: dict[int, dict[str, Entity]] = defaultdict(dict)
        for entity in state.entities:
            for start, _ in entity.mentions:
                present[bisect_right(starts, start) - 1][entity.id] = entity
        orphans = {entity.id for entity in state.orphans}
        sends = []
        for chunk in state.chunks:
            own = present[chunk.index]
            task = _task(state, chunk)
            # A pronoun may stand for someone named in the chunk before.
            task.entities = list((present[chunk.index - 1] | own).values())
            task.orphans = [entity for entity in own.values() if entity.id in orphans]
            if len(task.entities) > 1 and (task.orphans if state.retry else own):
                sends.append(Send("relate", task))
        return sends

    def _relate(self, state: Task) -> dict[str, Any]:
        grounder = Grounder(self._schema)
        with _step(state.place, self._meter):
            claims = self._extractor.relations(state.passage, state.entities, state.orphans)
        offered = {entity.id: entity for entity in state.entities}
        stated = [relation for claim in claims if (relation := grounder.relation(claim, state.passage.chunk, offered))]
        confident = [relation for relation in stated if relation.confidence >= (self._settings.min_confidence or 0)]
        grounder.dropped["relation below the minimum confidence"] = len(stated) - len(confident)
        return {"stated": confident, "dropped": grounder.dropped}

    def _audit(self, state: State) -> dict[str, Any]:
        relations = self._extractor.reconcile(self._distinct(state.stated))
        related = {end for relation in relations for end in (relation.source, relation.target)}
        counted = [entity for entity in state.entities if entity.type not in VALUE_TYPES]
        orphans = [entity for entity in counted if entity.id not in related]
        too_many = len(orphans) > self._settings.orphan_threshold * len(counted)
        is_stuck = state.rounds > 0 and len(relations) == len(state.relations)
        retry = too_many and not is_stuck and state.rounds < self._settings.max_retries
        return {"relations": relations, "orphans": orphans, "rounds": state.rounds + 1, "retry": retry}

    def _distinct(self, stated: list[Relation]) -> list[Relation]:
        """One statement for each fact, period and place in the text: a retry may repeat one in other words."""
        kept: dict[tuple[str, ...], list[Relation]] = defaultdict(list)
        for relation in sorted(stated, key=lambda r: (r.evidence[-1][1], not (r.valid_from or r.valid_to))):
            ends = [relation.source, relation.target]
            same = kept[relation.type, *(sorted(ends) if self._schema.is_symmetric(relation.type) else ends)]
            here = same[bisect_right(same, relation.evidence[-1][0], key=lambda other: other.evidence[-1][1]) :]
            period = relation.valid_from, relation.valid_to
            if not any(period in {(other.valid_from, other.valid_to), (None, None)} for other in here):
                same.append(relation)
        return sorted((relation for same in kept.values() for relation in same), key=lambda r: r.evidence[-1])


def _opening(document: Document) -> Passage:
    text = document.text[:OPENING]
    return Passage(document.text, Chunk("", 0, 0, len(text), text, None), "other", document.id)


def _task(state: State, chunk: Chunk) -> Task:
    place = f"Chunk {chunk.index + 1} of {len(state.chunks)}"
    return Task(Passage(state.document.text, chunk, state.category, state.document.id), place)


@contextmanager
def _step(place: str, meter: Meter) -> Iterator[None]:
    meter.check()
    log.debug("%s", place)
    try:
        yield
    except DocumentError as error:
        raise DocumentError(f"{place}: {error}") from None


def _date_gaps(document: Document) -> list[str]:
    given = document.metadata.get("date")
    return ["its date is unclear: write it as YYYY-MM-DD"] if given and not document.date else []


def _gaps(state: State) -> list[str]:
    if not state.entities:
        return ["no entities were found"]
    # Counts only: gaps are logged, and names may be personal.
    return [f"no relation for {len(state.orphans)} of {len(state.entities)} entities"] if state.orphans else []
