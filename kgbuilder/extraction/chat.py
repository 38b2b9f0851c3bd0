"""The extractor that asks a chat model."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BaseModel, ValidationError, WrapValidator, field_validator

from kgbuilder.extraction.extractor import EntityClaim, Passage, RelationClaim
from kgbuilder.models.gateway import Gateway
from kgbuilder.records import Category, Entity, Relation, digest
from kgbuilder.schema import RelationSpec, Schema


class Route(BaseModel):
    """The kind of document."""

    category: Category

    @field_validator("category", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.strip().lower() if isinstance(value, str) else value


def _none_if_malformed(claim: type[BaseModel]) -> WrapValidator:
    """One bad item must not cost the rest of a reply. The model is still asked for well-formed ones only."""

    def validate(value: Any, handler: Callable[[Any], Any]) -> Any:
        try:
            return handler(value)
        except ValidationError:
            return None

    return WrapValidator(validate, json_schema_input_type=claim)


class Entities(BaseModel):
    """The entities in the text."""

    entities: list[Annotated[EntityClaim | None, _none_if_malformed(EntityClaim)]]


class Relations(BaseModel):
    """The facts in the text."""

    relations: list[Annotated[RelationClaim | None, _none_if_malformed(RelationClaim)]]


class ChatExtractor:
    def __init__(self, gateway: Gateway, schema: Schema, *, name: str, concurrency: int) -> None:
        self._gateway = gateway
        self._is_open = schema.open
        self._entity_types = {kind: spec.description for kind, spec in schema.entities.items()}
        self._relation_types = {kind: _describe(spec) for kind, spec in schema.relations.items()}
        self.concurrency = concurrency
        self.warnings: list[str] = []
        self.fingerprint = {"model": name, "prompts": digest({key: vars(p) for key, p in gateway.prompts.items()})}

    def route(self, opening: str) -> Category:
        return self._gateway.call("route", {"text": opening}, Route).category

    def entities(self, passage: Passage) -> list[EntityClaim | None]:
        data = {"types": self._entity_types, "other_types_allowed": self._is_open, "text": passage.chunk.text}
        return self._gateway.call(f"extract_{passage.category}", data, Entities).entities

    def relations(self, passage: Passage, entities: list[Entity], orphans: list[Entity]) -> list[RelationClaim | None]:
        data = {
            "types": self._relation_types,
            "other_types_allowed": self._is_open,
            "entities": [entity.model_dump(include={"id", "name", "type"}) | _aliases(entity) for entity in entities],
            **({"orphans": [entity.model_dump(include={"id", "name"}) for entity in orphans]} if orphans else {}),
            "text": passage.chunk.text,
        }
        return self._gateway.call("relate", data, Relations).relations

    def sift(self, entities: list[Entity], text: str) -> list[Entity]:
        return entities

    def reconcile(self, relations: list[Relation]) -> list[Relation]:
        """All of them: a chat model's confidence is too rough to settle a contradiction."""
        return relations


def _aliases(entity: Entity) -> dict[str, list[str]]:
    return {"aliases": entity.local_aliases} if entity.local_aliases else {}


def _describe(spec: RelationSpec) -> str:
    ends = f"{'|'.join(spec.source) or 'any'} -> {'|'.join(spec.target) or 'any'}"
    return f"{ends}: {spec.description}" if spec.description else ends
