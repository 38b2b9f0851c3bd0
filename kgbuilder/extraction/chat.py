"""The extractor that asks a chat model."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ValidationError, WrapValidator, field_validator

from kgbuilder.extraction.extractor import EntityClaim, Passage, RelationClaim
from kgbuilder.models.chat.faults import TooLong
from kgbuilder.models.chat.gateway import Gateway, Reply
from kgbuilder.models.masking.masker import Excerpt
from kgbuilder.models.meter import count_tokens
from kgbuilder.reading.segments import halves
from kgbuilder.records import Category, Entity, Relation
from kgbuilder.schema import RelationSpec, Schema
from kgbuilder.settings import Label

T = TypeVar("T")
MIN_PIECE = 150
# Guesses, as shares of the text's tokens: the list of its entities, and the two replies together.
LIST_SHARE, REPLIES_SHARE = 0.7, 2.0


class Route(BaseModel):
    """The kind of document."""

    category: Category

    @field_validator("category", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.strip().lower() if isinstance(value, str) else value


def none_if_malformed(claim: type[BaseModel]) -> WrapValidator:
    """One bad item must not cost the rest of a reply. The model is still asked for well-formed ones only."""

    def validate(value: Any, handler: Callable[[Any], Any]) -> Any:
        try:
            return handler(value)
        except ValidationError:
            return None

    return WrapValidator(validate, json_schema_input_type=claim)


def not_all_malformed(items: list[T]) -> list[T]:
    if items and all(item is None for item in items):
        raise ValueError("none of its items has the required form")
    return items


class Entities(BaseModel):
    """The entities in the text."""

    entities: list[Annotated[EntityClaim | None, none_if_malformed(EntityClaim)]]
    _usable = field_validator("entities")(not_all_malformed)


class Relations(BaseModel):
    """The facts in the text."""

    relations: list[Annotated[RelationClaim | None, none_if_malformed(RelationClaim)]]
    _usable = field_validator("relations")(not_all_malformed)


class ChatExtractor:
    def __init__(self, gateway: Gateway, schema: Schema, *, concurrency: int) -> None:
        self._gateway = gateway
        self._is_open = schema.open
        self._entity_types = {kind: spec.description for kind, spec in schema.entities.items()}
        self._relation_types = {kind: _describe(spec) for kind, spec in schema.relations.items()}
        self.concurrency = concurrency
        self.warnings: list[str] = []

    def warm_up(self) -> None:
        """The gateway is connected already."""

    def estimate(self, passages: list[Passage]) -> Counter[str]:
        sent = self._gateway.tokens("route", {"text": passages[0].opening().chunk.text}, Route)
        text = sum(count_tokens(passage.chunk.text) for passage in passages)
        fixed = self._gateway.tokens("extract_other", self._offer(self._entity_types), Entities)
        fixed += self._gateway.tokens("relate", self._offer(self._relation_types), Relations)
        sent += fixed * len(passages) + round(text * (2 + LIST_SHARE))
        return Counter(calls=1 + 2 * len(passages), input_tokens=sent, output_tokens=round(text * REPLIES_SHARE))

    def route(self, first: Passage) -> Category:
        def ask(part: Passage) -> list[Category]:
            return [self._call("classify", "route", {}, Route, part).category]

        return next(in_pieces(ask, first.opening()))

    def entities(self, passage: Passage) -> list[EntityClaim | None]:
        def ask(part: Passage) -> list[EntityClaim | None]:
            return self._call(
                "extract", f"extract_{part.category}", self._offer(self._entity_types), Entities, part
            ).entities

        return list(in_pieces(ask, passage))

    def relations(self, passage: Passage, entities: list[Entity], orphans: list[Entity]) -> list[RelationClaim | None]:
        def ask(part: Passage) -> list[RelationClaim | None]:
            named, alone = (given if part is passage else _near(given, part) for given in (entities, orphans))
            if len(named) < 2 or (orphans and not alone):
                return []
            # Numbered within the call, so that an edit elsewhere in the document leaves its cached reply valid.
            sent = {entity.id: f"e{number}" for number, entity in enumerate(named)}
            data = {
                **self._offer(self._relation_types),
                "entities": [{"id": sent[e.id], "name": e.name, "type": e.type, **_aliases(e)} for e in named],
                **({"orphans": [{"id": sent[e.id], "name": e.name} for e in alone]} if alone else {}),
            }
            ids = {short: own for own, short in sent.items()}
            return [
                claim
                and claim.model_copy(update={end: ids.get(getattr(claim, end), "") for end in ("source", "target")})
                for claim in self._call("extract", "relate", data, Relations, part).relations
            ]

        return list(in_pieces(ask, passage))

    def sift(self, entities: list[Entity], text: str) -> list[Entity]:
        return entities

    def reconcile(self, relations: list[Relation]) -> list[Relation]:
        """All of them: a chat model's confidence is too rough to settle a contradiction."""
        return relations

    def _offer(self, types: dict[str, str]) -> dict[str, Any]:
        return {"types": types, "other_types_allowed": self._is_open}

    def _call(self, label: Label, prompt: str, data: dict[str, Any], shape: type[Reply], passage: Passage) -> Reply:
        """The text goes last, so that providers can cache what comes before it."""
        about = Excerpt(passage.document_id, passage.document, (passage.chunk.start, passage.chunk.end))
        return self._gateway.call(label, prompt, {**data, "text": passage.chunk.text}, shape, about=about)


def in_pieces(ask: Callable[[Passage], list[T]], passage: Passage) -> Iterator[T]:
    """What is too long for the model is asked for in halves."""
    try:
        yield from ask(passage)
    except TooLong:
        if len(passage.chunk.text) < MIN_PIECE:
            raise
        for half in halves(passage.chunk):
            yield from in_pieces(ask, replace(passage, chunk=half))


def _near(entities: list[Entity], passage: Passage) -> list[Entity]:
    """Those that it names, or that a pronoun in it may stand for."""
    low, high = passage.chunk.start - MIN_PIECE, passage.chunk.end
    return [entity for entity in entities if any(low <= start < high for start, _ in entity.mentions)]


def _aliases(entity: Entity) -> dict[str, list[str]]:
    return {"aliases": entity.local_aliases} if entity.local_aliases else {}


def _describe(spec: RelationSpec) -> str:
    ends = f"{'|'.join(spec.source) or 'any'} -> {'|'.join(spec.target) or 'any'}"
    return f"{ends}: {spec.description}" if spec.description else ends
