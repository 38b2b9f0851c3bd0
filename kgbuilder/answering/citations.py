"""A citation stands only if it names a chunk that was retrieved, and a quote that is in it."""

import re
from collections.abc import Iterable
from typing import Any

from kgbuilder.answering.results import Block, Chunk, Citation
from kgbuilder.extraction.locate import count_words, locate
from kgbuilder.records import Part, Span

# A model's own marks are not checked, and must not pass for those that are: [S2], [a.pdf, p. 4].
_MARK = re.compile(r"\s*\[(?:S\d[^\[\]]{0,40}|[^\[\]]{1,200}(?:, pp?\. ?\d+|\.[A-Za-z]{2,5}))\]")


class Reference(Part):
    source: str
    quote: str


class Statement(Part):
    heading: str = ""
    text: str
    citations: list[Reference] = []


def cite(chunk: Chunk, span: Span) -> Citation:
    """The span counts from the start of the chunk."""
    start, end = span
    return Citation(
        chunk=chunk.id,
        document=chunk.document,
        page=chunk.page and chunk.page + chunk.text.count("\f", 0, start),
        heading=chunk.heading,
        quote=chunk.text[start:end],
        start=chunk.start + start,
        end=chunk.start + end,
    )


class Sources:
    """The chunks that one call is shown, under short names, and the check of what it cites."""

    def __init__(self, chunks: Iterable[Chunk]) -> None:
        self._chunks = {f"S{number}": chunk for number, chunk in enumerate(chunks, 1)}
        self._problems: list[str] = []
        self._unsupported = 0

    def shown(self) -> list[dict[str, Any]]:
        return [
            {"source": name, **chunk.model_dump(include={"document", "heading", "text"}, exclude_none=True)}
            for name, chunk in self._chunks.items()
        ]

    def checked(self, references: Iterable[Reference]) -> list[Citation]:
        citations = []
        for reference in references:
            chunk = self._chunks.get(reference.source.strip("[] ").upper())
            if not chunk:
                self._problems.append("A citation was removed: its source was not retrieved.")
            elif not count_words(reference.quote) or not (spans := locate(reference.quote, chunk.text)):
                self._problems.append(f"A citation was removed: its quote is not in {chunk.document}.")
            elif (citation := cite(chunk, spans[0])) not in citations:
                citations.append(citation)
        return citations

    def supported(self, statements: Iterable[Statement]) -> list[Block]:
        blocks = [
            Block(heading=unmarked(s.heading), text=text, citations=self.checked(s.citations))
            for s in statements
            if (text := unmarked(s.text))
        ]
        self._unsupported += sum(not block.citations for block in blocks)
        return [block for block in blocks if block.citations]

    def report(self, gaps: Iterable[str] = ()) -> dict[str, Any]:
        """A node's `gaps`, after those that the model named, and its `removed_citations`."""
        left_out = [f"Statements left out for want of a valid citation: {self._unsupported}."] * bool(self._unsupported)
        named = filter(None, map(unmarked, gaps))
        return {"gaps": [*named, *dict.fromkeys(self._problems), *left_out], "removed_citations": len(self._problems)}


def unmarked(text: str) -> str:
    return _MARK.sub("", text).strip()
