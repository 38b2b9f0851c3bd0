"""What people have decided about one document. It is tied to spellings, and so outlasts re-extraction."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from pydantic import BaseModel

from kgbuilder.identity.spellings import family_of, spelling
from kgbuilder.names import is_pronoun, name_key
from kgbuilder.records import Entity, Record, Relation, Span, digest
from kgbuilder.schema import THEME

# An entity's anchors, by the key of each of its spellings, the most exact first. Each is a hash, and holds no text.
Anchors = dict[str, list[str]]


def every(anchors: Anchors) -> list[str]:
    return [anchor for own in anchors.values() for anchor in own]


class Pin(BaseModel):
    entity: str
    # For each split that it has been through, its side. Two sides never join again by themselves.
    sides: dict[str, str] = {}
    # Its entity before each merge, the latest last.
    history: list[str] = []


class Rejection(BaseModel):
    # The anchors of its source, and those of its target.
    ends: tuple[list[str], list[str]]
    type: str
    symmetric: bool = False

    def covers(self, relation: Relation, anchors: Mapping[str, Anchors]) -> bool:
        source, target = ({*every(anchors[end])} for end in (relation.source, relation.target))
        ways = [(source, target)] + [(target, source)] * self.symmetric
        return self.type == relation.type and any(a & {*self.ends[0]} and b & {*self.ends[1]} for a, b in ways)


class Decisions(BaseModel):
    # By anchor.
    pins: dict[str, Pin] = {}
    rejected: list[Rejection] = []

    def pin_of(self, anchors: Anchors) -> Pin | None:
        return next((self.pins[anchor] for anchor in every(anchors) if anchor in self.pins), None)


def divided(record: Record, decisions: Decisions) -> tuple[Record, dict[str, Anchors]]:
    """The record with one entity for each pin of an entity's spellings, and every entity's anchors."""
    spelt = {entity.id: _by_spelling(entity, record) for entity in record.entities}
    given = _anchors(record, spelt)
    anchors: dict[str, Anchors] = {}
    parts: dict[str, list[Entity]] = {}
    for entity in record.entities:
        mentions, own = spelt[entity.id], given[entity.id]
        usual = decisions.pin_of(own)
        homes = defaultdict(list)
        for key in own:
            pin = decisions.pin_of({key: own[key]}) or usual
            homes[pin and pin.entity].append(key)
        parts[entity.id] = []
        for keys in homes.values():
            spans = sorted(span for key in keys for span in mentions[key])
            if part := entity if len(homes) == 1 else _part(entity, record, spans, keys):
                parts[entity.id].append(part)
                anchors[part.id] = {key: own[key] for key in keys}
    relations = [_attributed(relation, parts) for relation in record.relations]
    entities = [part for found in parts.values() for part in found]
    return record.model_copy(update={"entities": entities, "relations": relations}), anchors


def _anchors(record: Record, spelt: Mapping[str, Mapping[str, list[Span]]]) -> dict[str, Anchors]:
    """Another extraction may give a name another title, legal form or type. Looser anchors bridge that, wherever they
    fit only one entity."""
    seen: Counter[tuple[str, str]] = Counter()
    anchors: dict[str, Anchors] = defaultdict(dict)
    for entity in record.entities:
        family = family_of(entity.type)
        for key, spans in spelt[entity.id].items():
            text = entity.name if key == name_key(entity.name) else record.quote(spans[0])
            exact = digest(family, key, seen[family, key])
            seen[family, key] += 1
            anchors[entity.id][key] = [exact, digest(family, spelling(text, entity.type).form), digest(key)]
    holders = Counter(anchor for own in anchors.values() for anchor in {*every(own)})
    return {
        entity: {key: [anchor for anchor in found if holders[anchor] == 1] for key, found in own.items()}
        for entity, own in anchors.items()
    }


def _by_spelling(entity: Entity, record: Record) -> dict[str, list[Span]]:
    """The key of its name comes first, and takes the mentions that are no spelling of their own."""
    mentions: dict[str, list[Span]] = {name_key(entity.name): []}
    for span in entity.mentions:
        text = record.quote(span)
        key = name_key(entity.name if entity.type == THEME or is_pronoun(text) else text)
        mentions.setdefault(key, []).append(span)
    return mentions


def _part(entity: Entity, record: Record, spans: list[Span], keys: list[str]) -> Entity | None:
    if not spans:
        return None
    if name_key(entity.name) not in keys:
        name = max((record.quote(span) for span in spans), key=len)
        return Entity(id=f"{entity.id}@{spans[0][0]}", name=name, type=entity.type, mentions=spans)
    joins = {name: reason for name, reason in entity.joins.items() if name_key(name) in keys}
    local = [alias for alias in entity.local_aliases if name_key(alias) in keys]
    return entity.model_copy(update={"mentions": spans, "joins": joins, "local_aliases": local})


def _attributed(relation: Relation, parts: Mapping[str, list[Entity]]) -> Relation:
    """A fact goes with the part that is named in its evidence, or nearest to it; of several, nearest its other end."""
    if len(parts[relation.source]) == len(parts[relation.target]) == 1:
        return relation.model_copy(
            update={"source": parts[relation.source][0].id, "target": parts[relation.target][0].id}
        )

    def nearest(end: str) -> list[tuple[int, str]]:
        found = [
            (min(max(low - start, start - high + 1, 0) for low, high in relation.evidence), start, part.id)
            for part in parts[end]
            for start, _ in part.mentions
        ]
        least = min(found)[0]
        return [(start, part) for distance, start, part in found if distance == least]

    targets = nearest(relation.target)
    _, source, target = min(
        (abs(a - b), source, target) for a, source in nearest(relation.source) for b, target in targets
    )
    return relation.model_copy(update={"source": source, "target": target})
