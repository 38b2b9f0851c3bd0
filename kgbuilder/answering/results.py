"""What searches and workflows return."""

from typing import Literal

from pydantic import BaseModel

Verdict = Literal["yes", "no", "unsure"]
Risk = Literal["low", "medium", "high"]


class Fact(BaseModel):
    source: str
    type: str
    target: str
    quote: str
    document: str


class Chunk(BaseModel):
    """A passage of a document, or a result of a user's tool."""

    id: str
    document: str
    page: int | None = None
    heading: str | None = None
    start: int = 0
    end: int
    score: float = 0.0
    text: str
    # The entities, and the facts about them, through which the graph led to it.
    entities: list[str] = []
    facts: list[Fact] = []


class Citation(BaseModel):
    """`quote` is the document's own text, from `start` to `end`."""

    chunk: str
    document: str
    page: int | None
    heading: str | None
    quote: str
    start: int
    end: int

    def mark(self) -> str:
        return f"[{self.document}, p. {self.page}]" if self.page else f"[{self.document}]"


class Cited(BaseModel):
    text: str
    citations: list[Citation]

    def marked(self) -> str:
        return " ".join([self.text, *dict.fromkeys(citation.mark() for citation in self.citations)])


class Result(BaseModel):
    # What the evidence lacks, and what was removed for want of it.
    gaps: list[str] = []
    prompt_version: str = ""
    # Everything that was retrieved, cited or not.
    chunks: list[Chunk] = []
    removed_citations: int = 0


class Answer(Result):
    text: str = ""
    # In a few words.
    answer: str = ""
    citations: list[Citation] = []
    conversation: str | None = None

    def is_answered(self) -> bool:
        return bool(self.answer or (self.text and not self.gaps))


class Precheck(Result):
    score: int = 0
    citations: list[Citation] = []


class Item(Cited):
    kind: Literal["claim", "obligation"]


class Assessment(Result):
    items: list[Item] = []
    labels: list[Verdict] = []
    risk: Risk | None = None
    reason: str = ""


class Block(Cited):
    heading: str = ""


class Draft(Result):
    blocks: list[Block] = []


class Solutions(Result):
    solutions: list[Block] = []
