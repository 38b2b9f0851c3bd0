"""Choosing chunks one at a time. Each choice opens the chunks that share its entities, so chains can be any length."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kgbuilder.answering.retrieval.question import Question
from kgbuilder.schema import VALUE_TYPES
from kgbuilder.store.database import Row
from kgbuilder.store.search import Finder
from kgbuilder.terms import terms

SEEDS = 20
# An entity that more chunks mention leads nowhere in particular.
HUB = 300
ENTITIES_A_STEP, CHUNKS_AN_ENTITY = 20, 4
STEPS = 4
# The characters before and after a mention that say what part its entity plays there.
BEFORE, AFTER = 80, 40


class Signals(NamedTuple):
    """What speaks for a chunk, given those that are chosen already."""

    meaning: float
    wording: float
    # The shares of the question's words and word pairs that it has, and no chosen chunk had.
    new_words: float
    new_pairs: float
    # The question names an entity that it is about, and no chosen chunk was.
    named: float
    # A chosen chunk mentions an entity that it is about; the same, where the question's words stand by that mention.
    onward: float
    cued: float
    # It mentions an entity that a chosen chunk is about.
    back: float
    # It shares a rare entity with a chosen chunk.
    shared: float


WEIGHTS = Signals(
    meaning=4.4, wording=1.3, new_words=5.3, new_pairs=3.6, named=5.8, onward=2.0, cued=0.0, back=0.1, shared=2.7
)


@dataclass
class Candidate:
    row: Row
    wording: float = 0.0
    # For each name in the question, how much it is about that.
    names: dict[range, float] = field(default_factory=dict)
    links: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    # The names of the entities that led to it, by id; and the chunks from which they did.
    entities: dict[str, str] = field(default_factory=dict)
    origins: set[str] = field(default_factory=set)


class Walk:
    def __init__(self, question: Question, vector: list[float], finder: Finder, scope: list[str] | None) -> None:
        self._question = question
        self._vector = vector
        self._finder = finder
        self._scope = scope
        self.open: dict[str, Candidate] = {}
        self._chosen: set[str] = set()
        self._missing = question.singles | question.pairs
        # The share of the question that each name has, less what the chosen chunks have said about it.
        self._names: dict[range, float] = {}
        self._named_entities: set[str] = set()

    def best(self, limit: int, *, through_graph: bool) -> list[tuple[Candidate, float]]:
        self.seed(max(limit, SEEDS), through_graph=through_graph)
        chosen: list[tuple[Candidate, float]] = []
        while self.open and len(chosen) < limit:
            scores = self.scores()
            name = max(scores, key=lambda name: (scores[name], name))
            # No later choice is given a higher score than an earlier one.
            chosen.append((self.open[name], min([scores[name], *(score for _, score in chosen[-1:])])))
            self.choose(name, scores, step=through_graph and len(chosen) < min(limit, STEPS + 1))
        return chosen

    def seed(self, limit: int, *, through_graph: bool) -> None:
        nearest = self._rows("nearest" if self._scope is None else "nearest_within", vector=self._vector, limit=limit)
        worded = self._rows("worded", words=self._question.lucene(), limit=limit)
        keys = self._question.name_keys() if through_graph else {}
        named = self._rows("named", keys=list(keys), hub=HUB, limit=2 * CHUNKS_AN_ENTITY) if keys else []
        # "York" is not meant in "New York".
        runs = {keys[row["key"]] for row in named}
        named = [row for row in named if not any(set(keys[row["key"]]) < set(run) for run in runs)]
        self._admit([row["id"] for row in nearest + worded] + [chunk[0] for row in named for chunk in row["chunks"]])
        for row in worded:
            if found := self.open.get(row["id"]):
                found.wording = row["score"] / worded[0]["score"]
        for row in named:
            run = keys[row["key"]]
            self._names[run] = math.sqrt(self._question.share(self._question.terms[n] for n in run))
            self._named_entities.add(row["entity"])
            for name, start, count in row["chunks"]:
                if found := self.open.get(name):
                    found.names[run] = max(found.names.get(run, 0), _about(start, count, row["degree"]))
                    found.entities[row["entity"]] = row["name"]

    def signals(self, candidate: Candidate) -> Signals:
        phrases = candidate.row["phrases"]
        return Signals(
            meaning=candidate.row["cosine"] or 0,
            wording=candidate.wording,
            new_words=sum(self._missing.get(p, 0) for p in phrases if p in self._question.singles),
            new_pairs=sum(self._missing.get(p, 0) for p in phrases if p in self._question.pairs),
            named=sum(self._names[run] * about for run, about in candidate.names.items()),
            **{kind: candidate.links[kind] for kind in ("onward", "cued", "back", "shared")},
        )

    def scores(self) -> dict[str, float]:
        return {
            name: sum(w * s for w, s in zip(WEIGHTS, self.signals(c), strict=True)) for name, c in self.open.items()
        }

    def choose(self, name: str, scores: dict[str, float], *, step: bool) -> None:
        chosen = self.open.pop(name)
        self._chosen.add(name)
        for phrase in chosen.row["phrases"]:
            self._missing.pop(phrase, None)
        for run, about in chosen.names.items():
            self._names[run] *= 1 - about
        if step:
            # A choice that barely beat the others is a poor place to go on from.
            best = max(scores.values())
            odds = math.exp(scores[name] - best) / sum(math.exp(score - best) for score in scores.values())
            self._step(name, chosen, math.sqrt(odds))

    def _step(self, name: str, here: Candidate, trust: float) -> None:
        limits = {"hub": HUB, "entities": ENTITIES_A_STEP, "limit": CHUNKS_AN_ENTITY}
        rows = self._rows("onward", id=name, values=sorted(VALUE_TYPES), **limits)
        self._admit([chunk[0] for row in rows for chunk in row["chunks"]])
        for row in rows:
            place = row["start"] - here.row["start"]
            around = here.row["text"][max(place - BEFORE, 0) : place + len(row["name"]) + AFTER]
            cue = math.sqrt(self._question.share(set(terms(around)) - set(terms(row["name"]))))
            is_news = row["entity"] not in self._named_entities
            own = _about(row["start"], row["count"], row["degree"])
            for other, start, count in row["chunks"]:
                if found := self.open.get(other):
                    about = _about(start, count, row["degree"]) * is_news
                    links = {"onward": about, "cued": about * cue, "back": own, "shared": is_news / (row["degree"] - 1)}
                    for kind, strength in links.items():
                        found.links[kind] = max(found.links[kind], trust * strength)
                    found.entities[row["entity"]] = row["name"]
                    found.origins.add(name)

    def _admit(self, ids: list[str]) -> None:
        if new := [name for name in dict.fromkeys(ids) if name not in self.open and name not in self._chosen]:
            phrases = [*self._question.singles, *self._question.pairs]
            rows = self._rows("candidates", ids=new, vector=self._vector, phrases=phrases)
            self.open |= {row["id"]: Candidate(row) for row in rows}

    def _rows(self, name: str, **parameters: Any) -> list[Row]:
        return self._finder.rows(name, scope=self._scope, **parameters)


def _about(start: int, count: int, degree: int) -> float:
    """How much a chunk is about an entity: a text names its subject early and often, and few texts name it at all."""
    early, often, rare = math.exp(-start / 60), 1 - 1 / count, 1 / degree
    return 1 - (1 - 0.9 * early) * (1 - 0.3 * often) * (1 - 0.3 * rare)
