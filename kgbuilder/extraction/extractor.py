"""What the pipeline asks of a model, and what a model claims in return. Claims are not yet grounded."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

from kgbuilder.reading.segments import Chunk
from kgbuilder.records import Category, Entity, Part, Properties, Relation, Span

OPENING = 2000


class EntityClaim(Part):
    name: str
    type: str
    aliases: list[str] = []
    description: str = ""
    properties: Properties = {}
    quote: str = ""


class RelationClaim(Part):
    source: str
    type: str
    target: str
    quote: str
    confidence: float = 1.0
    description: str = ""
    properties: Properties = {}
    valid_from: str = ""
    valid_to: str = ""
    ended: bool = False


class TaggedEntity(EntityClaim):
    """From a model that points at the text itself. Offsets count from the start of the document."""

    mentions: list[Span]
    # Names that the text relates it to, and that therefore are not its own: "Sony Music is owned by Sony".
    apart_from: list[str] = []


class TaggedRelation(RelationClaim):
    evidence: list[Span]


@dataclass(frozen=True)
class Passage:
    """A chunk, with its whole document for context."""

    document: str
    chunk: Chunk
    category: Category
    document_id: str
    # What the extractor keeps about it for a later step.
    notes: list[Any] = field(default_factory=list)

    def opening(self) -> Self:
        """The start of its document."""
        text = self.document[:OPENING]
        return replace(self, chunk=Chunk("", 0, 0, len(text), text, None))


class Unreadable(Exception):
    """The extractor cannot read this passage. The document is kept, with the message as a gap."""


class Extractor(Protocol):
    # How many threads may usefully call it at once.
    concurrency: int
    # What the schema asks for and this extractor cannot give.
    warnings: list[str]

    def warm_up(self) -> None:
        """Before a run is timed: load the model, and forget earlier runs."""

    def estimate(self, passages: list[Passage]) -> Counter[str]:
        """The `calls`, `input_tokens` and `output_tokens` that a document may take, before any retry."""

    def route(self, first: Passage) -> Category:
        """The category of the document that starts with this passage."""

    def entities(self, passage: Passage) -> Sequence[EntityClaim | None]:
        """Here and in `relations`, None stands for a malformed item of the model's reply."""

    def sift(self, entities: list[Entity], text: str) -> list[Entity]:
        """Of the entities found in a whole document's chunks, those to keep."""

    def relations(
        self, passage: Passage, entities: list[Entity], orphans: list[Entity]
    ) -> Sequence[RelationClaim | None]:
        """`entities` are those that the passage or the one before it mentions; `orphans` is a retry's feedback."""

    def reconcile(self, relations: list[Relation]) -> list[Relation]:
        """Of a whole document's relations, those to keep."""
