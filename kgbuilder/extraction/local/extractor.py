"""A tagger finds the entities, and an entailment model checks each fact that their types allow."""

import re
from itertools import permutations

from kgbuilder.extraction.extractor import EntityClaim, Passage, RelationClaim, TaggedEntity, TaggedRelation
from kgbuilder.models.entailment import ENTAILMENT_MODEL, entailment
from kgbuilder.models.tagger import TAGGER_MODEL, tag
from kgbuilder.names import TITLES, tidy
from kgbuilder.reading.segments import sentences
from kgbuilder.records import Category, Entity
from kgbuilder.schema import Schema, built_in_schema

THRESHOLD = 0.95
_MONTH = "January|February|March|April|May|June|July|August|September|October|November|December"
_DATE = re.compile(rf"\b(?:(?:\d\d?(?:st|nd|rd|th)?\s)?(?:{_MONTH})(?:\s\d\d?)?,?\s)?(?:1\d|20)\d\d\b")
_TITLE = re.compile(rf"\b(?:{'|'.join(map(str.capitalize, TITLES))})\.?\s$")
_CATEGORIES: dict[Category, str] = {
    "narrative": "This is a passage from a novel.",
    "legal": "This is a legal contract.",
    "technical": "This is a technical document about software.",
}


class LocalExtractor:
    concurrency = 1

    def __init__(self, schema: Schema) -> None:
        self._relations = {
            kind: (spec, pattern)
            for kind, spec in schema.relations.items()
            if (pattern := spec.pattern or built_in_schema().relations.get(kind, spec).pattern)
        }
        self.fingerprint = {"model": f"local:{TAGGER_MODEL}+{ENTAILMENT_MODEL}"}

    def route(self, opening: str) -> Category:
        scores = entailment([(opening[:600], statement) for statement in _CATEGORIES.values()])
        return list(_CATEGORIES)[scores.index(max(scores))] if max(scores) > 0.3 else "other"

    def entities(self, passage: Passage) -> list[EntityClaim]:
        text, offset = passage.chunk.text, passage.chunk.start
        claims: list[EntityClaim] = []
        for (start, end), kind in tag(text) + [(match.span(), "Date") for match in _DATE.finditer(text)]:
            if kind == "Person" and (title := _TITLE.search(text, max(start - 15, 0), start)):
                start = title.start()
            if end - start > 1:
                claims.append(TaggedEntity(name=text[start:end], type=kind, mentions=[(offset + start, offset + end)]))
        return claims

    def relations(self, passage: Passage, entities: list[Entity], orphans: list[Entity]) -> list[RelationClaim]:
        if orphans:  # Asking again would give the same answers.
            return []
        spans = [(passage.chunk.start + a, passage.chunk.start + b) for a, b in sentences(passage.chunk.text)]
        claims: list[RelationClaim] = []
        for start, end in spans:
            premise = tidy(passage.document[start:end])
            present = [
                (entity, tidy(passage.document[slice(*inside[0])]))
                for entity in entities
                if (inside := [span for span in entity.mentions if start <= span[0] < end])
            ]
            best: dict[frozenset[str], TaggedRelation] = {}
            for (source, left), (target, right) in permutations(present[:8], 2):
                kinds = [kind for kind, (spec, _) in self._relations.items() if spec.joins(source.type, target.type)]
                facts = [self._relations[k][1].replace("{source}", left).replace("{target}", right) for k in kinds]
                for kind, score in zip(kinds, entailment([(premise, f"{fact}.") for fact in facts]), strict=True):
                    pair = frozenset((source.id, target.id))
                    if score > (best[pair].confidence if pair in best else THRESHOLD):
                        ends = {"source": source.id, "target": target.id}
                        best[pair] = TaggedRelation(
                            **ends, type=kind, quote="", confidence=score, evidence=[(start, end)]
                        )
            claims += best.values()
        return claims
