"""From scores of pairs of mentions to facts between entities that can all be true together."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, groupby

from kgbuilder.dates import iso_date
from kgbuilder.extraction.extractor import TaggedRelation
from kgbuilder.extraction.local.scene import Scene
from kgbuilder.models.reader.card import ENDED, QUALIFIERS, SINCE, UNTIL
from kgbuilder.models.reader.reader import Reading
from kgbuilder.records import Entity, Span
from kgbuilder.schema import Schema, built_in_schema

# Between the same two entities, at most one type of each group holds.
_EXCLUSIVE = [{"SPOUSE_OF", "SIBLING_OF", "CHILD_OF"}, {"BORN_ON", "DIED_ON"}, {"DEPENDS_ON", "REPLACES", "IMPLEMENTS"}]
_ONE_TARGET = {"BORN_ON", "DIED_ON", "FOUNDED_ON"}
# Facts that hold for a time, and so can begin and end.
_STATES = set("WORKS_FOR LED_BY LIVES_IN SPOUSE_OF OWNED_BY HEADQUARTERED_IN MEMBER_OF_PARTY DEPENDS_ON".split())
MAX_COMPANY = 6


def claim(source: Entity, kind: str, target: Entity, confidence: float, evidence: list[Span]) -> TaggedRelation:
    return TaggedRelation(
        source=source.id, type=kind, target=target.id, quote="", confidence=round(confidence, 3), evidence=evidence
    )


def owners(cast: list[tuple[Span, Entity]]) -> dict[int, Entity]:
    """The entity at each offset, since `resolve` may have widened a mention."""
    longest_last = sorted(cast, key=lambda mention: mention[0][1] - mention[0][0])
    return {offset: entity for span, entity in longest_last for offset in range(*span)}


def scored_facts(
    scene: Scene, at: dict[int, Entity], schema: Schema, min_confidence: float
) -> Iterator[TaggedRelation]:
    for reading in scene.readings:
        spans = [mention.span for mention in reading.mentions]
        named = [at.get(start) for start, _ in spans]
        pairs = defaultdict(list)
        for (first, kind, second), confidence in reading.scores.items():
            source, target = named[first], named[second]
            is_new = max(spans[first], spans[second])[0] >= reading.own_from
            if source and target and source is not target and kind not in QUALIFIERS and is_new:
                spec = schema.relations.get(kind) or built_in_schema().relations.get(kind)
                if not spec or spec.joins(source.type, target.type):
                    pairs[source.id, kind, target.id].append((confidence, first, second))
        found = []
        for (_, kind, _), options in pairs.items():
            best = max(options)[0]
            if best >= min_confidence:
                # Of the places that say it about equally well, the tightest is the best quote.
                good = [(a, b) for confidence, a, b in options if confidence >= 0.75 * best]
                first, second = min(good, key=lambda pair: abs(spans[pair[0]][0] - spans[pair[1]][0]))
                ends = spans[first], spans[second]
                fact = claim(at[ends[0][0]], kind, at[ends[1][0]], best, scene.evidence(*ends))
                found.append(_dated(fact, scene, reading, first, second))
        yield from _consistent(found)


def company(scene: Scene, cast: list[tuple[Span, Entity]]) -> Iterator[TaggedRelation]:
    """Who deals with whom in a story. All that is claimed is that one sentence names both."""
    people = [(span, entity) for span, entity in cast if entity.type == "Person" and span[0] >= scene.start]
    for evidence, mentions in groupby(people, key=lambda mention: scene.evidence(mention[0])):
        present = list({entity.id: entity for _, entity in mentions}.values())
        for one, other in combinations(present, 2) if len(present) <= MAX_COMPANY else ():
            yield claim(one, "MENTIONED_WITH", other, 1.0, evidence)


def _dated(fact: TaggedRelation, scene: Scene, reading: Reading, source: int, target: int) -> TaggedRelation:
    if fact.type in built_in_schema().relations and fact.type not in _STATES:
        return fact
    start, end = fact.evidence[-1]

    def date(label: str) -> str:
        options = [
            (min(reading.scores.get((side, label, n), 0) for side in (source, target)), mention.span)
            for n, mention in enumerate(reading.mentions)
            if mention.type == "Date" and start <= mention.span[0] < end
        ]
        confidence, span = max(options, default=(0, (0, 0)))
        return (confidence > 0.5 and iso_date(scene.text(span))) or ""

    until = date(UNTIL)
    ended = bool(until) or reading.scores.get((source, ENDED, target), 0) > 0.5
    return fact.model_copy(update={"valid_from": date(SINCE), "valid_to": until, "ended": ended})


def _consistent(facts: list[TaggedRelation]) -> Iterator[TaggedRelation]:
    """Most confident first; a fact that contradicts one already kept is left out."""
    seats = {(fact.source, fact.target) for fact in facts if fact.type == "HEADQUARTERED_IN"}
    taken: set[tuple[object, ...]] = set()
    for fact in sorted(facts, key=lambda fact: -fact.confidence):
        group = next((min(group) for group in _EXCLUSIVE if fact.type in group), fact.type)
        slots: set[tuple[object, ...]] = {(group, frozenset((fact.source, fact.target)))}
        slots |= {(fact.type, fact.source)} if fact.type in _ONE_TARGET else set()
        says_less = fact.type == "LOCATED_IN" and (fact.source, fact.target) in seats
        if taken.isdisjoint(slots) and not says_less:
            taken |= slots
            yield fact
