"""A citation stands only if it names a chunk that was retrieved, and a quote that is in it."""

import re
from collections.abc import Iterable
from typing import Any

from kgbuilder.answering.results import Block, Chunk, Citation
from kgbuilder.extraction.locate import locate
from kgbuilder.records import Part, Span
from kgbuilder.terms import information, plain_words

_SOURCE_MARK = re.compile(r" ?\[S\d+(?:, ?S\d+){0,9}\]")
_ROUND = str.maketrans("[]", "()")
# A quote must tell as much as a word like "rent" does: "the" is in every text.
MIN_INFORMATION = 0.4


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
        # For each source and quote, counted once as those that stand are.
        self._problems: dict[tuple[str, str], str] = {}
        self._unsupported = 0
        self.is_partial = False

    def shown(self) -> list[dict[str, Any]]:
        return [
            {"source": name, **chunk.model_dump(include={"document", "heading", "text"}, exclude_none=True)}
            for name, chunk in self._chunks.items()
        ]

    def checked(self, references: Iterable[Reference]) -> list[Citation]:
        citations = []
        for reference in references:
            chunk = self._chunks.get(reference.source.strip("[] ").upper())
            said = reference.source, reference.quote
            if not chunk:
                self._problems[said] = "A citation was removed: its source was not retrieved."
            elif sum(map(information, plain_words(reference.quote))) < MIN_INFORMATION:
                self._problems[said] = "A citation was removed: its quote says nothing."
            elif not (spans := locate(reference.quote, chunk.text)):
                self._problems[said] = f"A citation was removed: its quote is not in {chunk.document}."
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
        left_out += [f"Only the first {len(self._chunks)} chunks fitted the model's context."] * self.is_partial
        named = filter(None, map(unmarked, gaps))
        return {
            "gaps": [*named, *dict.fromkeys(self._problems.values()), *left_out],
            "removed_citations": len(self._problems),
        }


def unmarked(text: str) -> str:
    """A model's own marks are not checked, and must not pass for those that are."""
    return _SOURCE_MARK.sub("", text).translate(_ROUND).strip()
