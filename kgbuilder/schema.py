"""The entity and relation types that extraction may use."""

import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, field_validator, model_validator

from kgbuilder.errors import ConfigurationError, explain

MAX_TYPE_LENGTH = 80
# Values say something about other entities: they are never orphans.
VALUE_TYPES = frozenset({"Date", "Amount", "Number"})
# A theme is the one type that the text need not name.
THEME = "Theme"
AGREEMENT = "Agreement"
DEFINED_TERM = "DefinedTerm"
THING = "Thing"
KINDS_OF_THING = frozenset({"Work", "Product", "Award", "Component", "Standard"})


def _type_words(text: str) -> list[str]:
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in unicodedata.normalize("NFKC", text))
    return [] if len(text) > MAX_TYPE_LENGTH else re.sub(r"(?<=[a-z])(?=[A-Z])", " ", kept).split()


def entity_type(text: str) -> str:
    """`spare part` and `SPARE_PART` are `SparePart`. Empty if the text cannot be a type."""
    joined = "".join(word.capitalize() for word in _type_words(text))
    # One-letter words would otherwise read back differently: `X Ray` gives `XRay`, and that `Xray`.
    return "".join(word.capitalize() for word in _type_words(joined))


def relation_type(text: str) -> str:
    """`works for` and `worksFor` are `WORKS_FOR`. Empty if the text cannot be a type."""
    joined = "_".join(_type_words(text)).upper()
    return joined if len(joined) <= MAX_TYPE_LENGTH else ""


Many = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class TypeSpec(BaseModel):
    model_config = ConfigDict(extra="forbid")

    description: str = ""

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, data: Any) -> Any:
        return {"description": data or ""} if data is None or isinstance(data, str) else data


class RelationSpec(TypeSpec):
    source: Many = []
    target: Many = []
    symmetric: bool = False
    pattern: str | None = None

    @field_validator("source", "target")
    @classmethod
    def _normalised(cls, names: list[str]) -> list[str]:
        return [entity_type(name) for name in names]

    @field_validator("pattern")
    @classmethod
    def _has_both_ends(cls, pattern: str | None) -> str | None:
        if pattern is not None and not ("{source}" in pattern and "{target}" in pattern):
            raise ValueError("a pattern needs both {source} and {target}")
        return pattern

    def joins(self, source: str, target: str) -> bool:
        def fits(first: str, second: str) -> bool:
            return first in (self.source or [first]) and second in (self.target or [second])

        return fits(source, target) or (self.symmetric and fits(target, source))


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid")

    entities: dict[str, TypeSpec]
    relations: dict[str, RelationSpec] = {}
    # An open schema suggests its types; a closed one is enforced.
    open: bool = False

    @field_validator("entities", "relations", mode="before")
    @classmethod
    def _bare_list(cls, data: Any) -> Any:
        is_names = isinstance(data, list) and all(isinstance(name, str) for name in data)
        return dict.fromkeys(data) if is_names else data

    @model_validator(mode="after")
    def _normalised(self) -> Self:
        declared = len(self.entities) + len(self.relations)
        self.entities = {entity_type(name): spec for name, spec in self.entities.items()}
        self.relations = {relation_type(name): spec for name, spec in self.relations.items()}
        if not self.entities or "" in self.entities or "" in self.relations:
            raise ValueError(f"give at least one entity type, and each type a name of 1 to {MAX_TYPE_LENGTH} letters")
        if len(self.entities) + len(self.relations) < declared:
            raise ValueError("two types differ only in case or punctuation; keep one of them")
        for name, spec in self.relations.items():
            if unknown := {*spec.source, *spec.target} - self.entities.keys():
                raise ValueError(f"{name} refers to {min(unknown)!r}; add that under entities")
        return self

    def allows_entity(self, kind: str) -> bool:
        return self.open or kind in self.entities

    def allows_relation(self, source: str, kind: str, target: str) -> bool:
        return self.open or (kind in self.relations and self.relations[kind].joins(source, target))

    def is_symmetric(self, kind: str) -> bool:
        spec = self.relations.get(kind) or built_in_schema().relations.get(kind)
        return spec is not None and spec.symmetric


class _UniqueKeys(yaml.SafeLoader):
    """PyYAML would keep only the last of two equal keys."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        names = [key.value for key, _ in node.value]
        for place, (key, _) in enumerate(node.value):
            if key.value in names[:place]:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} repeats the key {key.value!r}. Keep one of them.")
        return node


def read_schema(path: Path) -> Schema:
    try:
        return Schema.model_validate(yaml.load(path.read_bytes(), _UniqueKeys))
    except OSError as error:
        raise ConfigurationError(f"Cannot read the schema {path}: {error.strerror}. Check the path.") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise ConfigurationError(f"The schema {path} is not YAML in UTF-8: {' '.join(str(error).split())}") from None
    except ValidationError as error:
        raise ConfigurationError(f"The schema {path} is wrong. {explain(error)}. See docs/schemas.md.") from None


@cache
def built_in_schema() -> Schema:
    return read_schema(Path(__file__).with_name("schema.yaml"))
