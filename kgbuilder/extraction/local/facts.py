"""From scores of pairs of mentions to facts between entities that can all be true together."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter

from kgbuilder.dates import iso_date
from kgbuilder.extraction.extractor import TaggedRelation
from kgbuilder.extraction.local.scene import Scene
from kgbuilder.models.reader.card import ENDED, QUALIFIERS, SINCE, UNTIL
from kgbuilder.models.reader.reader import Reading
from kgbuilder.records import Entity, Relation, Span
from kgbuilder.schema import Schema, built_in_schema

# Between the same two entities, at most one type of each group holds.
_EXCLUSIVE = [{"SPOUSE_OF", "SIBLING_OF", "CHILD_OF"}, {"BORN_ON", "DIED_ON"}, {"DEPENDS_ON", "REPLACES", "IMPLEMENTS"}]
_ONE_TARGET = {"BORN_ON", "DIED_ON", "FOUNDED_ON", "DATED", "EFFECTIVE_ON"}
# Facts that hold for a time, and so can begin and end.
_STATES = set("WORKS_FOR LED_BY LIVES_IN SPOUSE_OF OWNED_BY HEADQUARTERED_IN MEMBER_OF_PARTY DEPENDS_ON".split())
MAX_COMPANY = 6
# How many sentences back a pronoun may point, and characters count as company.
MAX_REACH = 2
_PERSON, _THING = "he|she|they|his|her|him|their", "it|its|they|their|there|the (?:company|firm|group)"
_FOR_PEOPLE, _FOR_THINGS, REFERS_BACK = (
    re.compile(rf"(?i)\b({p})\b") for p in (_PERSON, _THING, f"{_PERSON}|{_THING}")
)
_REFERS_TO_TWO = re.compile(r"(?i)\b(they|their|both|the (two|couple|pair))\b")


def claim(source: Entity, kind: str, target: Entity, confidence: float, evidence: list[Span]) -> TaggedRelation:
    return TaggedRelation(
        source=source.id, type=kind, target=target.id, quote="", confidence=round(confidence, 3), evidence=evidence
    )


def owners(cast: list[tuple[Span, Entity]]) -> dict[int, Entity]:
    """The entity at each offset, since `resolve` may have widened a mention."""
    longest_last = sorted(cast, key=lambda mention: mention[0][1] - mention[0][0])
    return {offset: entity for span, entity in longest_last for offset in range(*span)}


def fits(schema: Schema, source: str, kind: str, target: str) -> bool:
    """The built-in endpoints say nothing about the entity types that a user has taught."""
    usual = built_in_schema()
    if schema is not usual and kind in schema.relations:
        return schema.relations[kind].joins(source, target)
    is_known = kind in usual.relations and {source, target} <= usual.entities.keys()
    return not is_known or usual.relations[kind].joins(source, target)


def scored_facts(
    scene: Scene, at: dict[int, Entity], schema: Schema, min_confidence: float, *, may_infer: bool
) -> Iterator[TaggedRelation]:
    """Unless `may_infer`, a fact joins two sentences only through a pronoun: the reader learned inference from
    encyclopedia text, and in other writing it guesses."""
    for reading in scene.readings:
        spans = [mention.span for mention in reading.mentions]
        named = [at.get(start) for start, _ in spans]
        pairs = defaultdict(list)
        for (first, kind, second), confidence in reading.scores.items():
            source, target = named[first], named[second]
            is_new = max(spans[first], spans[second])[0] >= reading.own_from
            is_fact = is_new and source is not target and kind not in QUALIFIERS
            if not (source and target and is_fact and fits(schema, source.type, kind, target.type)):
                continue
            if may_infer or _is_stated(scene, (spans[first], source.type), (spans[second], target.type)):
                pairs[source.id, kind, target.id].append((confidence, first, second))
        for (_, kind, _), options in pairs.items():
            best = max(options)[0]
            if best >= min_confidence:
                # Of the places that say it about equally well, the tightest is the best quote.
                good = [(a, b) for confidence, a, b in options if confidence >= 0.75 * best]
                first, second = min(good, key=lambda pair: abs(spans[pair[0]][0] - spans[pair[1]][0]))
                ends = spans[first], spans[second]
                fact = claim(at[ends[0][0]], kind, at[ends[1][0]], best, _evidence(scene, *ends))
                yield _dated(fact, scene, reading, first, second)


def company(scene: Scene, cast: list[tuple[Span, Entity]]) -> Iterator[TaggedRelation]:
    """Who deals with whom in a story. All that is claimed is that the two are named close together."""
    # Only where the reader saw a name: `resolve` also counts the "Will" of "Will you come?".
    tagged = {offset for mention in scene.mentions for offset in range(*mention.span)}
    people = [(span, entity) for span, entity in cast if entity.type == "Person" and span[1] - 1 in tagged]
    latest: dict[str, tuple[Span, Entity]] = {}
    closest: dict[frozenset[str], tuple[int, TaggedRelation]] = {}
    for span, person in people:
        latest.pop(person.id, None)
        for earlier, other in list(latest.values())[-MAX_COMPANY:]:
            pair, distance = frozenset((person.id, other.id)), _place(scene, span) - _place(scene, earlier)
            if distance < (closest[pair][0] if pair in closest else MAX_REACH + 1):
                closest[pair] = distance, claim(other, "MENTIONED_WITH", person, 1.0, scene.evidence(earlier, span))
        latest[person.id] = span, person
    return (fact for _, fact in closest.values())


def consistent(facts: list[Relation], schema: Schema) -> list[Relation]:
    """Most confident first; a fact that contradicts one already kept is left out."""
    seats = {(fact.source, fact.target) for fact in facts if fact.type == "HEADQUARTERED_IN"}
    holders: dict[object, object] = {}

    def stands(fact: Relation) -> bool:
        pair = frozenset((fact.source, fact.target))
        statement = fact.type, pair if schema.is_symmetric(fact.type) else (fact.source, fact.target)
        group = next((min(group) for group in _EXCLUSIVE if fact.type in group), fact.type)
        # Two firms may well supply each other: only the built-in types are known to run one way.
        slots: list[object] = [(group, pair)] if fact.type in built_in_schema().relations else []
        slots += [(fact.type, fact.source)] * (fact.type in _ONE_TARGET)
        says_less = fact.type == "LOCATED_IN" and (fact.source, fact.target) in seats
        if says_less or any(holders.get(slot, statement) != statement for slot in slots):
            return False
        holders.update(dict.fromkeys(slots, statement))
        return True

    return sorted(filter(stands, sorted(facts, key=lambda fact: -fact.confidence)), key=lambda fact: fact.evidence[-1])


def _place(scene: Scene, span: Span) -> int:
    """The number of the sentence in which it starts."""
    return bisect_right(scene.sentences, span[0], key=itemgetter(0)) - 1


def _is_stated(scene: Scene, *ends: tuple[Span, str]) -> bool:
    (earlier, kind), (later, _) = sorted(ends)
    first, last = _place(scene, earlier), _place(scene, later)
    pronouns = _FOR_PEOPLE if kind == "Person" else _FOR_THINGS
    return first == last or (last - first <= MAX_REACH and bool(pronouns.search(scene.text(scene.sentences[last]))))


def _evidence(scene: Scene, *ends: Span) -> list[Span]:
    """The sentences that name the ends, and the next if it may speak of both: "They married in 1992"."""
    evidence = scene.evidence(*ends)
    following = next((sentence for sentence in scene.sentences if sentence[0] >= evidence[-1][1]), (0, 0))
    text = scene.text(following)
    return evidence + [following] * bool(len(REFERS_BACK.findall(text)) > 1 or _REFERS_TO_TWO.match(text))


def _dated(fact: TaggedRelation, scene: Scene, reading: Reading, source: int, target: int) -> TaggedRelation:
    if fact.type in built_in_schema().relations and fact.type not in _STATES:
        return fact
    start, end = fact.evidence[0][0], fact.evidence[-1][1]

    def date(label: str) -> str:
        options = [
            (min(reading.scores.get((side, label, n), 0) for side in (source, target)), mention.span)
            for n, mention in enumerate(reading.mentions)
            if mention.type == "Date" and start <= mention.span[0] < end
        ]
        confidence, span = max(options, default=(0, (0, 0)))
        return (confidence > 0.5 and iso_date(scene.text(span))) or ""

    until = date(UNTIL)
    # An end date may lie ahead, so it only makes the end likelier.
    ended = reading.scores.get((source, ENDED, target), 0) > (0.1 if until else 0.5)
    return fact.model_copy(update={"valid_from": date(SINCE), "valid_to": until, "ended": ended})
