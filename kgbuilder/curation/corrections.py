"""Merging, splitting and rejecting: each changes documents' decisions, and the writer derives the rest."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import permutations

from kgbuilder.curation.lookup import Found, find_entity
from kgbuilder.errors import ConfigurationError
from kgbuilder.identity.decisions import Anchors, Decisions, Pin, Rejection, every
from kgbuilder.identity.variants import membership
from kgbuilder.ingestion.readings import Reading, anchored, decisions_of
from kgbuilder.ingestion.writer import Change, Writer
from kgbuilder.names import name_key
from kgbuilder.schema import relation_type
from kgbuilder.store.transaction import StoredDocument, Transaction


@dataclass(frozen=True)
class _Opened:
    stored: StoredDocument
    decisions: Decisions
    reading: Reading
    anchors: dict[str, Anchors]


@dataclass(frozen=True, eq=False)
class _Place:
    """One spelling of an entity in one document."""

    document: str
    # The keys of this spelling, and of the entity's name in that document.
    spelling: str
    name: str
    anchor: str
    pin: Pin


class Corrections:
    """Good for one correction, inside the writer's transaction."""

    def __init__(self, graph: Transaction, writer: Writer) -> None:
        self._graph = graph
        self._writer = writer
        self._opened: dict[str, _Opened] = {}

    def merge(self, first: str, second: str) -> str:
        one, other = self._two(first, second)
        if one.known and other.known:
            raise ConfigurationError("Both are known entities. Make them one row of the list, and import it again.")
        kept = max(one, other, key=lambda entity: (entity.known, entity.documents))
        places = self._places(one) + self._places(other)
        sides = {side for place in places for side in place.pin.sides.items()}
        disputed = {a for (a, _), (b, _) in permutations(sides, 2) if a == b} | {membership(kept.id)}
        for place in places:
            undisputed = {split: side for split, side in place.pin.sides.items() if split not in disputed}
            self._pin(place, Pin(entity=kept.id, sides=undisputed, history=[*place.pin.history, place.pin.entity]))
        self._save()
        return kept.id

    def split(self, reference: str, names: list[str], documents: list[str]) -> tuple[str, str]:
        entity = find_entity(reference, self._graph)
        places = self._places(entity)
        if not (names or documents):
            return self._unmerge(entity, places)
        moved = _chosen(entity, places, names, documents)
        rest = [place for place in places if place not in moved]
        if not rest and not entity.known:
            raise ConfigurationError(f"That is all of {entity.name}. Leave some of its names or documents out.")
        is_larger = len({p.document for p in moved}) > len({p.document for p in rest}) and not entity.known
        ids = (str(uuid.uuid4()), entity.id) if is_larger else (entity.id, str(uuid.uuid4()))
        for place in rest if is_larger else moved:
            place.pin.history = []  # Its merges were those of the entity that it leaves.
        return self._divide((ids[0], rest), (ids[1], moved), known=[entity.id] * entity.known)

    def keep_apart(self, first: str, second: str) -> tuple[str, str]:
        one, other = self._two(first, second)
        known = [entity.id for entity in (one, other) if entity.known]
        return self._divide((one.id, self._places(one)), (other.id, self._places(other)), known=known)

    def reject(self, source: str, kind: str, target: str, *, undo: bool) -> int:
        one, other = self._two(source, target)
        kind = relation_type(kind)
        sources, targets = self._local_ids(one), self._local_ids(other)
        stating = set()
        for name, document in self._open(sources.keys() & targets.keys()).items():
            anchors, decisions = document.anchors, document.decisions
            is_symmetric = kind in document.stored.symmetric
            for position, fact in enumerate(document.reading.record.relations):
                ways = permutations((fact.source, fact.target)) if is_symmetric else [(fact.source, fact.target)]
                if fact.type != kind or not any(a in sources[name] and b in targets[name] for a, b in ways):
                    continue
                if not undo or position in document.reading.rejected:
                    stating.add(name)
                ends = every(anchors[fact.source]), every(anchors[fact.target])
                decisions.rejected = [old for old in decisions.rejected if not old.covers(fact, anchors)]
                decisions.rejected += [Rejection(ends=ends, type=kind, symmetric=is_symmetric)] * (not undo)
        if not stating:
            problem = "is not rejected" if undo else "is stated by no document"
            raise ConfigurationError(f"{one.name} {kind} {other.name} {problem}. Check its type and direction.")
        self._save()
        return len(stating)

    def _unmerge(self, entity: Found, places: list[_Place]) -> tuple[str, str]:
        merged = [place for place in places if place.pin.history]
        former = {place.pin.history[-1] for place in merged} - {entity.id}
        if len(former) != 1:
            raise ConfigurationError(
                f"{entity.name} has no merge of yours to undo. Say what to take out, with --name or --document."
            )
        moved = [place for place in merged if place.pin.history[-1] in former]
        rest = [place for place in merged if place.pin.history[-1] not in former]
        for place in places:
            if not place.pin.history:  # It arrived after the merge, and is free to follow its name.
                self._opened[place.document].decisions.pins.pop(place.anchor, None)
            place.pin.history = place.pin.history[:-1]
        return self._divide((entity.id, rest), (former.pop(), moved), known=[entity.id] * entity.known)

    def _divide(self, *parts: tuple[str, Iterable[_Place]], known: list[str]) -> tuple[str, str]:
        split = uuid.uuid4().hex
        for side, (entity, places) in enumerate(parts):
            sides = {split: str(side)} | {membership(other): "out" for other in known if other != entity}
            for place in places:
                self._pin(place, Pin(entity=entity, sides=place.pin.sides | sides, history=place.pin.history))
        self._save()
        return parts[0][0], parts[1][0]

    def _two(self, first: str, second: str) -> tuple[Found, Found]:
        one, other = find_entity(first, self._graph), find_entity(second, self._graph)
        if one.id == other.id:
            raise ConfigurationError(f"Both are the entity {one.name} ({one.id}). Name two different entities.")
        return one, other

    def _local_ids(self, entity: Found) -> dict[str, list[str]]:
        return {row["document"]: row["local_ids"] for row in self._graph.read("places_of_entity", id=entity.id)}

    def _places(self, entity: Found) -> list[_Place]:
        local_ids = self._local_ids(entity)
        places = []
        for name, document in self._open(local_ids).items():
            for named in document.reading.record.entities:
                anchors = document.anchors[named.id] if named.id in local_ids[name] else {}
                pin = document.decisions.pin_of(anchors) or Pin(entity=entity.id)
                own = pin.model_copy(update={"entity": entity.id})
                places += [
                    _Place(name, key, name_key(named.name), anchor, own.model_copy())
                    for key in anchors
                    for anchor in anchors[key]
                ]
        return places

    def _open(self, ids: Iterable[str]) -> dict[str, _Opened]:
        wanted = sorted(ids)
        new = [name for name in wanted if name not in self._opened]
        decisions = decisions_of(new, self._graph)
        for stored in self._graph.documents(new):
            own = decisions[stored.record.id]
            self._opened[stored.record.id] = _Opened(stored, own, *anchored(stored.record, own))
        return {name: self._opened[name] for name in wanted}

    def _pin(self, place: _Place, pin: Pin) -> None:
        self._opened[place.document].decisions.pins[place.anchor] = pin

    def _save(self) -> None:
        opened = self._opened
        self._graph.set_decisions({n: d.decisions.model_dump_json(exclude_defaults=True) for n, d in opened.items()})
        self._writer.apply(Change(revised=[document.stored for document in opened.values()]), self._graph)


def _chosen(entity: Found, places: list[_Place], names: list[str], documents: list[str]) -> set[_Place]:
    """Where a name is the entity's own in a document, its aliases there go with it."""
    if unknown := {*documents} - {place.document for place in places}:
        raise ConfigurationError(f"{min(unknown)!r} does not mention {entity.name}. `entities show` lists its sources.")
    within = [place for place in places if not documents or place.document in documents]
    for name in names:
        if all(name_key(name) != place.spelling for place in within):
            raise ConfigurationError(f"{entity.name} is not called {name!r} there. `entities show` lists its names.")
    keys = {name_key(name) for name in names}
    return {place for place in within if not keys or keys & {place.spelling, place.name}}
