"""The extractor that needs no key: a trained reader, and an entailment model for the user's own relation types."""

import re
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path

from kgbuilder.dates import iso_date
from kgbuilder.errors import ConfigurationError
from kgbuilder.extraction.extractor import (
    OPENING,
    EntityClaim,
    Passage,
    RelationClaim,
    TaggedEntity,
    TaggedRelation,
    Unreadable,
)
from kgbuilder.extraction.local import contracts
from kgbuilder.extraction.local.doubts import DOUBTFUL_FROM, reconsidered
from kgbuilder.extraction.local.facts import company, consistent, owners, scored_facts
from kgbuilder.extraction.local.memory import Memory
from kgbuilder.extraction.local.mentions import is_name, usually_names
from kgbuilder.extraction.local.patterns import entailed_facts
from kgbuilder.extraction.local.scene import Scene
from kgbuilder.extraction.local.technical import suggested_facts
from kgbuilder.models.journal import Journal
from kgbuilder.models.language import foreign_language
from kgbuilder.models.reader.card import QUALIFIERS, SAME
from kgbuilder.models.reader.reader import Mention, reader_in
from kgbuilder.records import Category, Entity, Relation, Span
from kgbuilder.schema import AGREEMENT, DEFINED_TERM, KINDS_OF_THING, THING, RelationSpec, Schema, built_in_schema

MIN_CONFIDENCE = 0.7
MIN_SAME = 0.8
_VERSION = re.compile(r"\sv?(\d+(?:\.\d+)+|(?<=v)\d+)$")


class LocalExtractor:
    concurrency = 1

    def __init__(self, folder: Path, schema: Schema, min_confidence: float | None, cache: Journal | None) -> None:
        self._reader = reader_in(folder)
        self._cache = cache
        self._schema = schema
        self._min_confidence = MIN_CONFIDENCE if min_confidence is None else min_confidence
        card = self._reader.card
        self._relation_types = {*card.relation_types, "DEFINES", "MENTIONED_WITH"}
        self._patterns = {k: s for k, s in schema.relations.items() if s.pattern and not self._is_trained(k, s)}
        self.warnings = [] if schema is built_in_schema() else self._unserved()

    def warm_up(self) -> None:
        self._reader.start_afresh()

    def estimate(self, passages: list[Passage]) -> Counter[str]:
        return Counter()

    def route(self, first: Passage) -> Category:
        opening = first.opening().chunk.text
        if not opening.strip() or foreign_language(opening):
            return "other"
        categories = [
            reading.category for reading in Scene.read(self._memory(first), opening, 0, len(opening)).readings
        ]
        return max(categories, key=categories.count)

    def entities(self, passage: Passage) -> list[EntityClaim]:
        if language := foreign_language(passage.chunk.text):
            raise Unreadable(
                f"text in another language ({language}) was left out: the local extractor reads English only, "
                "so use a chat model (--model)"
            )
        scene = self._scene(passage)
        is_legal = passage.category == "legal"
        aliases = contracts.party_aliases(scene) if is_legal else _other_names(scene, passage.category)
        # In a long story one wrong guess would split a character for good.
        apart = {} if passage.category == "narrative" else _related_names(scene)
        claims: list[EntityClaim] = []
        title = self._title(passage) if is_legal else None
        for mention in contracts.plausible(scene, title, aliases) if is_legal else scene.mentions:
            named = aliases.get(mention, mention)
            name, kind = scene.text(named.span), self._type(named, is_legal)
            # An encyclopedia's "12th century" is a date; a contract's "24 months" is not.
            is_stray = kind == "Date" and passage.category != "other" and not iso_date(name)
            if kind and is_name(named, passage.document) and not is_stray:
                version = _VERSION.search(name) if kind in {"Component", "Standard", "Product"} else None
                properties = {"version": version[1]} if version else {}
                details = {"properties": properties, "apart_from": apart.get(mention, [])}
                claims.append(TaggedEntity(name=name, type=kind, mentions=[mention.span], **details))
        if title:
            claims += contracts.agreement_claims(scene, title)
        if is_legal:
            claims += contracts.term_claims(scene, aliases)
        return [claim for claim in claims if self._schema.allows_entity(claim.type)]

    def sift(self, entities: list[Entity], text: str) -> list[Entity]:
        terms = {entity.name for entity in entities if entity.type == DEFINED_TERM}
        typed = [
            e.model_copy(update={"type": DEFINED_TERM}) if e.name in terms and e.type in KINDS_OF_THING | {THING} else e
            for e in entities
        ]
        return usually_names(typed, text, always={AGREEMENT, DEFINED_TERM})

    def relations(self, passage: Passage, entities: list[Entity], orphans: list[Entity]) -> list[RelationClaim]:
        if orphans or foreign_language(passage.chunk.text):  # Asked again, the reader would say the same.
            return []
        scene = self._scene(passage)
        cast = scene.cast(entities)
        at = owners(cast)
        facts = self._facts(scene, cast, at, passage.category)
        claims: list[RelationClaim] = [fact for fact in facts if fact.confidence >= self._min_confidence]
        if passage.category == "narrative":
            claims += company(scene, cast)
        if passage.category == "legal" and (title := self._title(passage)):
            for agreement in (
                e for e in entities if e.type == AGREEMENT and any(a <= title[0] < b for a, b in e.mentions)
            ):
                claims += contracts.agreement_facts(scene, at, agreement, self._reader.card.roles, self._min_confidence)
        if self._patterns:
            claims += entailed_facts(scene, cast, self._patterns, self._min_confidence)
        types = {entity.id: entity.type for entity in entities}
        return [c for c in claims if self._schema.allows_relation(types[c.source], c.type, types[c.target])]

    def reconcile(self, relations: list[Relation]) -> list[Relation]:
        return consistent(relations, self._schema)

    def _facts(
        self, scene: Scene, cast: list[tuple[Span, Entity]], at: dict[int, Entity], category: Category
    ) -> list[TaggedRelation]:
        if category == "other":
            return list(scored_facts(scene, at, self._schema, self._min_confidence, may_infer=True))
        # The reader has seen far less of the other kinds of writing, and hesitates over plain statements in them.
        facts = list(scored_facts(scene, at, self._schema, min(self._min_confidence, DOUBTFUL_FROM), may_infer=False))
        if category == "technical":
            seen = {(f.source, f.type, f.target) for f in facts if f.confidence >= DOUBTFUL_FROM}
            suggested = suggested_facts(scene, cast, self._schema)
            facts += [
                f for f in suggested if f.type in self._relation_types and (f.source, f.type, f.target) not in seen
            ]
        return reconsidered(facts, scene, cast)

    def _is_trained(self, kind: str, spec: RelationSpec) -> bool:
        """A user's CHILD_OF between companies is not the one that the reader learned."""
        usual = built_in_schema().relations.get(kind)
        ends = product(spec.source, spec.target)
        return kind in self._relation_types and (not usual or all(usual.joins(*pair) for pair in ends))

    def _memory(self, passage: Passage) -> Memory:
        return Memory(self._reader, self._cache, passage.document_id)

    def _scene(self, passage: Passage) -> Scene:
        return Scene.read(self._memory(passage), passage.document, passage.chunk.start, passage.chunk.end)

    def _title(self, passage: Passage) -> Span | None:
        if not passage.document[:OPENING].strip():
            return None
        return contracts.title(Scene.read(self._memory(passage), passage.document, 0, OPENING))

    def _type(self, mention: Mention, is_legal: bool) -> str | None:
        kind = THING if mention.type == AGREEMENT and not is_legal else mention.type
        if (kind == "Number" and kind not in self._schema.entities) or (kind == DEFINED_TERM and not is_legal):
            return None
        return THING if kind in KINDS_OF_THING and not self._schema.allows_entity(kind) else kind

    def _unserved(self) -> list[str]:
        known = self._reader.card.entity_types
        remedy = "Use a chat model, or teach it with `kgbuilder train`."
        entities = [kind for kind in self._schema.entities if kind not in known]
        if len(entities) == len(self._schema.entities) and not self._schema.open:
            raise ConfigurationError(
                f"The local extractor knows none of the schema's entity types, only {', '.join(known)}. {remedy}"
            )
        warnings = [f"The local extractor cannot find the entity type {kind}. {remedy}" for kind in entities]
        for kind, spec in self._schema.relations.items():
            problem = f"The local extractor cannot find the relation type {kind}"
            if any(ends and set(ends) <= set(entities) for ends in (spec.source, spec.target)):
                warnings.append(f"{problem}, since it cannot find its endpoints.")
            elif kind not in self._relation_types and kind not in self._patterns:
                warnings.append(f'{problem}. Give it a pattern, such as "{{source}} supplies {{target}}".')
        return warnings


def _other_names(scene: Scene, category: Category) -> dict[Mention, Mention]:
    """Mentions that the reader takes for another name of an earlier one, such as an abbreviation or a nickname."""
    names: dict[Mention, Mention] = {}
    # In a long story one wrong guess would merge two characters for good, so there only their spellings count.
    for reading in scene.readings if category == "other" else ():
        for (first, label, second), confidence in reading.scores.items():
            earlier, later = reading.mentions[first], reading.mentions[second]
            is_same = label == SAME and min(confidence, reading.scores.get((second, SAME, first), 0)) >= MIN_SAME
            if is_same and first < second and earlier.type == later.type != "Date":
                names.setdefault(later, names.get(earlier, earlier))
    return names


def _related_names(scene: Scene) -> dict[Mention, list[str]]:
    names = defaultdict(list)
    for reading in scene.readings:
        for (first, label, second), confidence in reading.scores.items():
            is_fact = label not in QUALIFIERS and first != second and confidence >= MIN_CONFIDENCE
            if is_fact and reading.scores.get((first, SAME, second), 0) < 0.5:
                names[reading.mentions[first]].append(scene.text(reading.mentions[second].span))
    return names
