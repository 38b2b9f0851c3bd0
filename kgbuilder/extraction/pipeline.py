"""The first half of the pipeline: route, extract, resolve, relate and audit one document."""

import logging
import operator
from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, TypeVar

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send
from langsmith import tracing_context

from kgbuilder.errors import DocumentError, KGBuilderError
from kgbuilder.extraction.extractor import Extractor, Passage, TaggedEntity, Unreadable
from kgbuilder.extraction.fingerprint import Fingerprint
from kgbuilder.extraction.grounding import Grounder, orphans_among
from kgbuilder.extraction.resolve import resolve
from kgbuilder.models.meter import Meter
from kgbuilder.reading.segments import chunks
from kgbuilder.records import Category, Document, Entity, Failure, Record, Relation
from kgbuilder.schema import Schema
from kgbuilder.settings import Settings

T = TypeVar("T")
# Small documents queue deeper, so that the models have work while a batch is written.
AHEAD_CHARACTERS = 1_000_000
log = logging.getLogger(__name__)


@dataclass
class State:
    document: Document
    passages: list[Passage]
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

    def __init__(
        self, extractor: Extractor, schema: Schema, settings: Settings, meter: Meter, fingerprint: Fingerprint
    ) -> None:
        self.meter = meter
        self._extractor = extractor
        self.schema = schema
        self._settings = settings
        self.fingerprint = fingerprint
        self.warm_up = extractor.warm_up
        # How many documents are extracted at a time, and how many threads may usefully `delegate`.
        self.at_once, self.helpers = extractor.concurrency, 1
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
        return self._extractor.estimate(self._passages(document))

    def extract_all(self, documents: Iterable[Document | Failure]) -> Generator[Record | Failure]:
        """Results in the order given, with a bounded number of documents in flight. When the run has to stop, the
        documents that are done are still given first."""
        pending: deque[Future[Record | Failure]] = deque()
        sizes: deque[int] = deque()

        def is_full() -> bool:
            is_large = len(pending) >= 4 * self.at_once and sum(sizes) > AHEAD_CHARACTERS
            return is_large or len(pending) >= 16 * self.at_once

        with ThreadPoolExecutor(self.at_once) as pool:
            try:
                for document in documents:
                    pending.append(pool.submit(self._attempt, document))
                    sizes.append(len(document.text) if isinstance(document, Document) else 0)
                    while pending and (pending[0].done() or is_full()):
                        sizes.popleft()
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
            except KGBuilderError as error:
                self.meter.halt(error)
                yield from (future.result() for future in pending if not future.exception())
                raise
            except BaseException as error:
                if isinstance(error, KeyboardInterrupt) or any(future.running() for future in pending):
                    log.warning("Stopping: waiting for the model calls in flight to end.")
                raise
            finally:
                self.meter.stop.set()

    def delegate(self, work: Callable[[], T]) -> T:
        """Do other work of a local model's where the documents are extracted."""
        return work()

    def extract(self, document: Document) -> Record:
        limits = {
            "max_concurrency": self._extractor.concurrency,
            "recursion_limit": 10 + 2 * self._settings.max_retries,
        }
        start = State(document, self._passages(document))
        # LangSmith would be sent the graph's state, which is not masked.
        with tracing_context(enabled=False), self.meter.working():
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

    def _attempt(self, document: Document | Failure) -> Record | Failure:
        if isinstance(document, Failure):
            return document
        try:
            return self.extract(document)
        except DocumentError as error:
            return Failure(document=document.id, message=str(error), file=document.file)

    def _passages(self, document: Document) -> list[Passage]:
        parts = chunks(document, self._settings.chunk_size)
        return [Passage(document.text, chunk, "other", document.id) for chunk in parts]

    def _route(self, state: State) -> dict[str, Any]:
        with _step("Its opening", self.meter):
            log.info("Extracting %s", state.document.id)
            return {"category": self._extractor.route(state.passages[0])}

    def _to_extract(self, state: State) -> list[Send]:
        return [Send("extract", _task(state, passage)) for passage in state.passages]

    def _extract(self, state: Task) -> dict[str, Any]:
        grounder = Grounder(self.schema)
        try:
            with _step(state.place, self.meter):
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
        starts = [passage.chunk.start for passage in state.passages]
        # In the order of each chunk's own mentions, which an edit elsewhere does not change.
        present: dict[int, dict[str, Entity]] = defaultdict(dict)
        for (start, _), entity in sorted(((s, e) for e in state.entities for s in e.mentions), key=lambda m: m[0]):
            present[bisect_right(starts, start) - 1][entity.id] = entity
        orphans = {entity.id for entity in state.orphans}
        sends = []
        for index, passage in enumerate(state.passages):
            own = present[index]
            task = _task(state, passage)
            # A pronoun may stand for someone named in the chunk before.
            task.entities = list((present[index - 1] | own).values())
            task.orphans = [entity for entity in own.values() if entity.id in orphans]
            if len(task.entities) > 1 and (task.orphans if state.retry else own):
                sends.append(Send("relate", task))
        return sends

    def _relate(self, state: Task) -> dict[str, Any]:
        grounder = Grounder(self.schema)
        with _step(state.place, self.meter):
            claims = self._extractor.relations(state.passage, state.entities, state.orphans)
        offered = {entity.id: entity for entity in state.entities}
        stated = [relation for claim in claims if (relation := grounder.relation(claim, state.passage.chunk, offered))]
        confident = [relation for relation in stated if relation.confidence >= (self._settings.min_confidence or 0)]
        grounder.dropped["relation below the minimum confidence"] = len(stated) - len(confident)
        return {"stated": confident, "dropped": grounder.dropped}

    def _audit(self, state: State) -> dict[str, Any]:
        relations = self._extractor.reconcile(self._distinct(state.stated))
        counted, orphans = orphans_among(state.entities, relations)
        too_many = len(orphans) > self._settings.orphan_threshold * len(counted)
        is_stuck = state.rounds > 0 and len(relations) == len(state.relations)
        retry = too_many and not is_stuck and state.rounds < self._settings.max_retries
        return {"relations": relations, "orphans": orphans, "rounds": state.rounds + 1, "retry": retry}

    def _distinct(self, stated: list[Relation]) -> list[Relation]:
        """One statement for each fact, period and place in the text: a retry may repeat one in other words."""
        kept: dict[tuple[str, ...], list[Relation]] = defaultdict(list)
        for relation in sorted(stated, key=lambda r: (r.evidence[-1][1], not (r.valid_from or r.valid_to))):
            ends = [relation.source, relation.target]
            same = kept[relation.type, *(sorted(ends) if self.schema.is_symmetric(relation.type) else ends)]
            here = same[bisect_right(same, relation.evidence[-1][0], key=lambda other: other.evidence[-1][1]) :]
            period = relation.valid_from, relation.valid_to
            if not any(period in {(other.valid_from, other.valid_to), (None, None)} for other in here):
                same.append(relation)
        return sorted((relation for same in kept.values() for relation in same), key=lambda r: r.evidence[-1])


def _task(state: State, passage: Passage) -> Task:
    place = f"Chunk {passage.chunk.index + 1} of {len(state.passages)}"
    return Task(replace(passage, category=state.category), place)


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
