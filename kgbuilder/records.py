"""The record: one document and what was found in it. The graph is derived from records."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    model_validator,
)

from kgbuilder.dates import iso_date
from kgbuilder.names import tidy

Category = Literal["narrative", "legal", "technical", "other"]
Span = tuple[int, int]
Properties = dict[str, JsonValue]

MAX_CHARACTERS = 20_000_000
MAX_TAG = 300
_canonical = json.JSONEncoder(sort_keys=True, check_circular=False).encode


def digest(*parts: Any) -> str:
    return hashlib.sha256(_canonical(parts).encode()).hexdigest()[:32]


def tags(metadata: Mapping[str, Any]) -> list[str]:
    """`key=value` for each value, or each item of a list, in the form that a search's filter compares."""
    values = (
        (key, item) for key, value in metadata.items() for item in (value if isinstance(value, list) else [value])
    )
    return sorted({f"{key}={v if isinstance(v, str) else json.dumps(v, default=str)}"[:MAX_TAG] for key, v in values})


def _iso(text: str) -> str:
    if date := iso_date(text):
        return date
    raise ValueError("expected an ISO date such as 2019, 2019-06 or 2019-06-12")


IsoDate = Annotated[str, AfterValidator(_iso)]


class Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


class Entity(Part):
    id: str
    name: str = ""
    type: str
    description: str = ""
    properties: Properties = {}
    mentions: list[Span]
    # Spellings, such as a contract's "Licensee", that name this entity in this document only.
    local_aliases: list[str] = []
    # Why each of its other names was taken for it.
    joins: dict[str, str] = {}


class Relation(Part):
    source: str
    type: str
    target: str
    description: str = ""
    properties: Properties = {}
    confidence: float = Field(default=1.0, ge=0, le=1)
    evidence: list[Span] = []
    valid_from: IsoDate | None = None
    valid_to: IsoDate | None = None
    ended: bool = False


class Document(Part):
    id: str = Field(min_length=1, max_length=1000)
    text: str = Field(max_length=MAX_CHARACTERS)
    date: IsoDate | None = None
    metadata: Properties = {}
    # The id of the file that it came from, which for a line of JSONL differs from its own.
    file: str | None = None

    def content_hash(self) -> str:
        return digest(self.text, self.date, self.metadata)


class Record(Document):
    category: Category = "other"
    gaps: list[str] = []
    entities: list[Entity] = []
    relations: list[Relation] = []
    dropped: dict[str, int] = {}
    fingerprint: dict[str, str] = {}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for name, count in Counter(entity.id for entity in self.entities).items():
            if count > 1:
                raise ValueError(f"the entity id {name!r} is used {count} times")
        spans = [span for entity in self.entities for span in entity.mentions]
        spans += [span for relation in self.relations for span in relation.evidence]
        for start, end in spans:
            if not 0 <= start < end <= len(self.text):
                raise ValueError(f"[{start}, {end}] is no span of a text of {len(self.text)} characters")
        return self

    def document(self) -> Document:
        return Document(**{name: getattr(self, name) for name in Document.model_fields})

    def quote(self, *spans: Span) -> str:
        return " … ".join(tidy(self.text[start:end]) for start, end in spans)


class Failure(BaseModel):
    document: str
    message: str
    # For a line of JSONL, whose own id does not say where it lies.
    file: str | None = Field(default=None, exclude=True)
