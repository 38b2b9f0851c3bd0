"""Choosing chunks one at a time. Each choice opens the chunks that share its entities, so chains can be any length."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kgbuilder.answering.retrieval.question import Question
from kgbuilder.schema import VALUE_TYPES
from kgbuilder.store.database import Row
from kgbuilder.store.search import Finder

SEEDS = 20
# An entity that more chunks mention leads nowhere in particular.
HUB = 300
ENTITIES_A_STEP, CHUNKS_AN_ENTITY = 20, 4
STEPS = 4
# The chunks of one document share entities as a matter of course.
SAME_DOCUMENT = 0.25
# A step opens no chunk that only mentions a common entity in passing.
MIN_ABOUT = 0.1


class Signals(NamedTuple):
    """What speaks for a chunk, given those that are chosen already."""

    # Its cosine with the question, and with the words of it that the first choice lacked; its share of the best BM25.
    meaning: float
    rest: float
    wording: float
    # The shares of the question's words and word pairs that it has, and no chosen chunk had.
    new_words: float
    new_pairs: float
    # The question names an entity that it is about, and no chosen chunk was.
    named: float
    # A chosen chunk mentions an entity that it is about.
    onward: float
    # It shares a rare entity with a chosen chunk; and has the words that are still missing, too.
    shared: float
    completes: float


# See docs/questions.md for how these were chosen.
WEIGHTS = Signals(
    meaning=4, rest=3, wording=1.3, new_words=4.5, new_pairs=3.5, named=5.5, onward=4, shared=2.4, completes=1.2
)


@dataclass
class Candidate:
    row: Row
    wording: float = 0.0
    # For each name in the question, how much it is about that.
    names: dict[range, float] = field(default_factory=dict)
    onward: float = 0.0
    shared: float = 0.0
    # The names of the entities that led to it, by id; and the chunks from which they did.
    entities: dict[str, str] = field(default_factory=dict)
    origins: set[str] = field(default_factory=set)


class Walk:
    def __init__(
        self, question: Question, embed: Callable[[str], list[float]], finder: Finder, scope: list[str] | None
    ) -> None:
        self._question = question
        self._embed = embed
        self._vector = embed(question.text)
        self._rest: list[float] | None = None
        self._finder = finder
        self._scope = scope
        self._open: dict[str, Candidate] = {}
        self._chosen: set[str] = set()
        self._missing = question.singles | question.pairs
        # The share of the question that each name has, less what the chosen chunks have said about it.
        self._names: dict[range, float] = {}
        self._named_entities: set[str] = set()

    def best(self, limit: int, *, through_graph: bool) -> list[tuple[Candidate, float]]:
        self._seed(max(limit, SEEDS), through_graph=through_graph)
        chosen: list[tuple[Candidate, float]] = []
        while self._open and len(chosen) < limit:
            scores = self._scores()
            name = max(scores, key=lambda name: (scores[name], name))
            # No later choice is given a higher score than an earlier one.
            chosen.append((self._open[name], min([scores[name], *(score for _, score in chosen[-1:])])))
            self._choose(name, scores, step=through_graph and len(chosen) < min(limit, STEPS + 1))
        return chosen

    def _seed(self, limit: int, *, through_graph: bool) -> None:
        nearest = self._nearest(self._vector, limit)
        worded = self._rows("worded", words=self._question.lucene(), limit=limit)
        keys = self._question.name_keys() if through_graph else {}
        named = self._rows("named", keys=list(keys), hub=HUB, limit=2 * CHUNKS_AN_ENTITY) if keys else []
        # "York" is not meant in "New York".
        runs = {keys[row["key"]] for row in named}
        named = [row for row in named if not any(set(keys[row["key"]]) < set(run) for run in runs)]
        self._admit([row["id"] for row in nearest + worded] + [chunk[0] for row in named for chunk in row["chunks"]])
        for row in worded:
            if found := self._open.get(row["id"]):
                found.wording = row["score"] / worded[0]["score"]
        for row in named:
            run = keys[row["key"]]
            self._names[run] = math.sqrt(self._question.share(self._question.terms[n] for n in run))
            self._named_entities.add(row["entity"])
            for name, start, count in row["chunks"]:
                if found := self._open.get(name):
                    found.names[run] = max(found.names.get(run, 0), _about(start, count, row["degree"]))
                    found.entities[row["entity"]] = row["name"]

    def _signals(self, candidate: Candidate) -> Signals:
        phrases = candidate.row["phrases"]
        new_words = sum(self._missing.get(p, 0) for p in phrases if p in self._question.singles)
        return Signals(
            meaning=candidate.row["cosine"] or 0,
            rest=candidate.row["rest"] or 0,
            wording=candidate.wording,
            new_words=new_words,
            new_pairs=sum(self._missing.get(p, 0) for p in phrases if p in self._question.pairs),
            named=sum(self._names[run] * about for run, about in candidate.names.items()),
            onward=candidate.onward,
            shared=candidate.shared,
            completes=math.sqrt(candidate.shared * new_words),
        )

    def _scores(self) -> dict[str, float]:
        return {
            name: sum(w * s for w, s in zip(WEIGHTS, self._signals(c), strict=True)) for name, c in self._open.items()
        }

    def _choose(self, name: str, scores: dict[str, float], *, step: bool) -> None:
        chosen = self._open.pop(name)
        self._chosen.add(name)
        for phrase in chosen.row["phrases"]:
            self._missing.pop(phrase, None)
        for run, about in chosen.names.items():
            self._names[run] *= 1 - about
        if len(self._chosen) == 1 and (rest := self._question.rest(self._missing)):
            self._rest = self._embed(rest)
            for row in self._rows("candidates", ids=list(self._open), vector=None, rest=self._rest, phrases=[]):
                self._open[row["id"]].row["rest"] = row["rest"]
            self._admit([row["id"] for row in self._nearest(self._rest, SEEDS // 2)])
        if step:
            # A choice that barely beat the others is a poor place to go on from.
            best = max(scores.values())
            odds = math.exp(scores[name] - best) / sum(math.exp(score - best) for score in scores.values())
            self._step(name, math.sqrt(odds))

    def _step(self, name: str, trust: float) -> None:
        limits = {"hub": HUB, "entities": ENTITIES_A_STEP, "limit": CHUNKS_AN_ENTITY}
        # The entities that the question names have led where they can.
        known = {"values": sorted(VALUE_TYPES), "named": list(self._named_entities), "open": list(self._open)}
        rows = self._rows("onward", id=name, **known, **limits)
        reached = ((chunk, row["degree"]) for row in rows for chunk in row["chunks"])
        self._admit(
            [other for (other, start, count, _), degree in reached if _about(start, count, degree) >= MIN_ABOUT]
        )
        for row in rows:
            for other, start, count, is_same_document in row["chunks"]:
                if found := self._open.get(other):
                    weight = trust * (SAME_DOCUMENT if is_same_document else 1)
                    found.onward = max(found.onward, weight * _about(start, count, row["degree"]))
                    found.shared = max(found.shared, weight / math.sqrt(row["degree"] - 1))
                    found.entities[row["entity"]] = row["name"]
                    found.origins.add(name)

    def _admit(self, ids: list[str]) -> None:
        if new := [name for name in dict.fromkeys(ids) if name not in self._open and name not in self._chosen]:
            phrases = [*self._question.singles, *self._question.pairs]
            rows = self._rows("candidates", ids=new, vector=self._vector, rest=self._rest, phrases=phrases)
            self._open |= {row["id"]: Candidate(row) for row in rows}

    def _nearest(self, vector: list[float], limit: int) -> list[Row]:
        return self._rows("nearest" if self._scope is None else "nearest_within", vector=vector, limit=limit)

    def _rows(self, name: str, **parameters: Any) -> list[Row]:
        return self._finder.rows(name, scope=self._scope, **parameters)


def _about(start: int, count: int, degree: int) -> float:
    """How much a chunk is about an entity: a text names its subject early and often, and few texts name it at all."""
    early, often, rare = math.exp(-start / 60), 1 - 1 / count, 1 / degree
    return 1 - (1 - 0.9 * early) * (1 - 0.3 * often) * (1 - 0.3 * rare)
