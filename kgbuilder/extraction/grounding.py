"""Only what the text bears out, and the schema allows, is kept. The rest is counted, with its reason."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping

from kgbuilder.dates import iso_date
from kgbuilder.extraction.extractor import EntityClaim, RelationClaim, TaggedEntity, TaggedRelation
from kgbuilder.extraction.locate import count_words, locate
from kgbuilder.names import is_pronoun, tidy
from kgbuilder.reading.segments import Chunk, covering, sentences
from kgbuilder.records import Entity, Record, Relation, Span
from kgbuilder.schema import THEME, VALUE_TYPES, Schema, entity_type, relation_type

MAX_NAME_LENGTH = 300


class Grounder:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self.dropped: Counter[str] = Counter()

    def entity(self, claim: EntityClaim | None, chunk: Chunk) -> Entity | None:
        if claim is None:
            self.dropped["entity malformed in the model's reply"] += 1
            return None
        kind, name = entity_type(claim.type), tidy(claim.name)
        if isinstance(claim, TaggedEntity):
            mentions = claim.mentions
        elif kind == THEME:
            mentions = _find_quote(claim.quote, chunk)[:1]
        elif mentions := _find(name, chunk):
            # The text's own spelling, since the claim's may only be near it.
            name = tidy(chunk.text[mentions[0][0] - chunk.start : mentions[0][1] - chunk.start])
            mentions += [span for alias in claim.aliases if not is_pronoun(alias) for span in _find(alias, chunk)]
        details = claim.model_dump(include={"description", "properties"})
        return self.checked_entity(Entity(id="", name=name, type=kind, mentions=mentions, **details))

    def relation(self, claim: RelationClaim | None, chunk: Chunk, offered: Mapping[str, Entity]) -> Relation | None:
        if claim is None:
            self.dropped["relation malformed in the model's reply"] += 1
            return None
        evidence = claim.evidence if isinstance(claim, TaggedRelation) else _find_quote(claim.quote, chunk)
        relation = Relation(
            **claim.model_dump(include={"source", "target", "description", "properties", "ended"}),
            type=relation_type(claim.type),
            evidence=evidence,
            confidence=min(1.0, max(0.0, claim.confidence / 100 if claim.confidence > 10 else claim.confidence)),
            valid_from=iso_date(claim.valid_from),
            valid_to=iso_date(claim.valid_to),
        )
        checked = self.checked_relation(relation, offered)
        if checked and not isinstance(claim, TaggedRelation):
            checked.evidence = _about([offered[claim.source], offered[claim.target]], evidence, chunk)
            if not checked.evidence:
                self.dropped["relation's quote is about neither of its ends"] += 1
                return None
        return checked

    def checked_entity(self, entity: Entity) -> Entity | None:
        if not entity.type:
            self.dropped["entity without a usable type"] += 1
        elif not self._schema.allows_entity(entity.type):
            self.dropped["entity type not in the schema"] += 1
        elif not entity.mentions:
            self.dropped["entity not found in the text"] += 1
        elif not 0 < len(entity.name) <= MAX_NAME_LENGTH:
            self.dropped["entity name empty or too long"] += 1
        else:
            return entity
        return None

    def checked_relation(self, relation: Relation, entities: Mapping[str, Entity]) -> Relation | None:
        source, target = entities.get(relation.source), entities.get(relation.target)
        if not relation.type:
            self.dropped["relation without a usable type"] += 1
        elif not source or not target:
            self.dropped["relation to an unknown entity"] += 1
        elif source is target:
            self.dropped["relation of an entity to itself"] += 1
        elif not self._schema.allows_relation(source.type, relation.type, target.type):
            self.dropped["relation not allowed by the schema"] += 1
        elif not relation.evidence:
            self.dropped["relation's quote not found in the text"] += 1
        else:
            return relation
        return None


def check_record(record: Record, schema: Schema) -> Record:
    """Hold a record that was made elsewhere to the same rules, and fill in what it may leave out."""
    grounder = Grounder(schema)
    entities = {}
    for given in record.entities:
        mentions = sorted({span for span in given.mentions if record.quote(span)})
        name = tidy(given.name) or max((record.quote(span) for span in mentions), key=len, default="")
        entity = given.model_copy(update={"name": name, "type": entity_type(given.type), "mentions": mentions})
        if grounder.checked_entity(entity):
            entities[entity.id] = entity
    spans = [] if all(relation.evidence for relation in record.relations) else sentences(record.text)
    relations = []
    for stated in record.relations:
        relation = stated.model_copy(update={"type": relation_type(stated.type)})
        if not relation.evidence and {relation.source, relation.target} <= entities.keys():
            closest = _closest(entities[relation.source].mentions, entities[relation.target].mentions)
            relation.evidence = sorted({covering(spans, *mention) for mention in closest})
        if grounder.checked_relation(relation, entities):
            relations.append(relation)
    dropped = dict(Counter(record.dropped) + grounder.dropped)
    return record.model_copy(update={"entities": list(entities.values()), "relations": relations, "dropped": dropped})


def orphans_among(entities: list[Entity], relations: list[Relation]) -> tuple[list[Entity], list[Entity]]:
    """The entities that should have a fact, and those of them that have none."""
    related = {end for relation in relations for end in (relation.source, relation.target)}
    counted = [entity for entity in entities if entity.type not in VALUE_TYPES]
    return counted, [entity for entity in counted if entity.id not in related]


def _find(phrase: str, chunk: Chunk) -> list[Span]:
    return [(chunk.start + start, chunk.start + end) for start, end in locate(phrase, chunk.text)]


def _find_quote(quote: str, chunk: Chunk) -> list[Span]:
    return _find(quote, chunk) if count_words(quote) >= 2 else []


def _about(ends: list[Entity], quotes: list[Span], chunk: Chunk) -> list[Span]:
    """The occurrence of a quote whose sentences mention the most ends; none if they mention neither."""
    spans = [(chunk.start + start, chunk.start + end) for start, end in sentences(chunk.text)]

    def mentioned(quote: Span) -> int:
        low, high = covering(spans, *quote)
        return sum(any(start < high and low < end for start, end in entity.mentions) for entity in ends)

    best = max(quotes, key=mentioned)
    return [best] if mentioned(best) else []


def _closest(first: list[Span], second: list[Span]) -> tuple[Span, Span]:
    places = ((span, bisect_left(second, span)) for span in first)
    pairs = ((span, other) for span, place in places for other in second[max(place - 1, 0) : place + 1])
    return min(pairs, key=lambda pair: abs(pair[0][0] - pair[1][0]))
