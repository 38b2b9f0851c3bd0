"""The extractor that asks a chat model once for each chunk."""

from collections import Counter
from typing import Annotated, Any

from pydantic import BaseModel, field_validator

from kgbuilder.extraction.chat import (
    REPLIES_SHARE,
    ChatExtractor,
    Route,
    in_pieces,
    none_if_malformed,
    not_all_malformed,
)
from kgbuilder.extraction.extractor import EntityClaim, Passage, RelationClaim
from kgbuilder.extraction.locate import locate
from kgbuilder.models.meter import count_tokens
from kgbuilder.names import name_key
from kgbuilder.records import Category, Entity


class Graph(BaseModel):
    """The entities and facts in the text."""

    category: Category = "other"
    entities: list[Annotated[EntityClaim | None, none_if_malformed(EntityClaim)]]
    relations: list[Annotated[RelationClaim | None, none_if_malformed(RelationClaim)]]
    _usable = field_validator("entities", "relations")(not_all_malformed)

    @field_validator("category", mode="before")
    @classmethod
    def _other_if_unknown(cls, value: Any) -> Category:
        try:
            return Route(category=value).category
        except ValueError:
            return "other"


class SinglePassExtractor(ChatExtractor):
    """The first step that needs a chunk's reply asks for it, and the later steps read the same one."""

    def estimate(self, passages: list[Passage]) -> Counter[str]:
        text = sum(count_tokens(passage.chunk.text) for passage in passages)
        fixed = self._gateway.tokens("single_pass", self._both_offers(), Graph)
        sent = fixed * len(passages) + text
        return Counter(calls=len(passages), input_tokens=sent, output_tokens=round(text * REPLIES_SHARE))

    def route(self, first: Passage) -> Category:
        return self._replies(first)[0].category

    def entities(self, passage: Passage) -> list[EntityClaim | None]:
        return [claim for reply in self._replies(passage) for claim in reply.entities]

    def relations(self, passage: Passage, entities: list[Entity], orphans: list[Entity]) -> list[RelationClaim | None]:
        def resolved(claim: RelationClaim) -> RelationClaim:
            ends = {end: _id_of(getattr(claim, end), entities, passage) for end in ("source", "target")}
            return claim.model_copy(update=ends)

        replies = [] if orphans else self._replies(passage)
        return [claim and resolved(claim) for reply in replies for claim in reply.relations]

    def _replies(self, passage: Passage) -> list[Graph]:
        def ask(part: Passage) -> list[Graph]:
            return [self._call("extract", "single_pass", self._both_offers(), Graph, part)]

        if not passage.notes:
            passage.notes.extend(list(in_pieces(ask, passage)))
        return passage.notes

    def _both_offers(self) -> dict[str, Any]:
        return {**self._offer(self._entity_types), "relation_types": self._relation_types}


def _id_of(name: str, entities: list[Entity], passage: Passage) -> str:
    """The entity that `resolve` made of a name: the one called so, or else the one that has its mention."""
    if called := [entity.id for entity in entities if name_key(entity.name) == name_key(name)]:
        return called[0]
    offset = passage.chunk.start
    spans = [(offset + start, offset + end) for start, end in locate(name, passage.chunk.text)]
    exact = (entity.id for span in spans for entity in entities if span in entity.mentions)
    wider = (e.id for start, end in spans for e in entities if any(a <= start and end <= b for a, b in e.mentions))
    return next(exact, None) or next(wider, "")
