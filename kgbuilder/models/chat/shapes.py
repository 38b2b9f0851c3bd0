"""The JSON Schema that a reply is asked to follow. Every call pays for it, so it holds only what constrains."""

import json
from functools import cache
from typing import Any

from langchain_core.utils.json_schema import dereference_refs
from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import WithDefaultSchema


class _Lean(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])


@cache
def _as_text(shape: type[BaseModel]) -> str:
    schema = dereference_refs(shape.model_json_schema(schema_generator=_Lean))
    for part in schema.get("properties", {}).values():
        part.get("items", {}).pop("title", None)
    return json.dumps({key: value for key, value in schema.items() if key != "$defs"})


def json_schema(shape: type[BaseModel]) -> dict[str, Any]:
    """A new copy each time: providers' clients may change it."""
    return dict(json.loads(_as_text(shape)))
