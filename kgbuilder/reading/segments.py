"""Sentences and chunks, as exact offsets into the text."""

import re
import zlib
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import sentencex

from kgbuilder.records import Document, Span, digest

# Markdown's `# Title`, or a line that is underlined.
_HEADING = re.compile(r"^(?:#{1,6}[ \t]+(\S.{0,200})|(\S.{0,200})\n(?:={3,}|-{3,}|~{3,})[ \t]*)$", re.MULTILINE)
_PARAGRAPH = re.compile(r"\n[ \t\r]*\n")
_SPACE = re.compile(r"\s+")
_NO_QUOTES = str.maketrans('"“”', "   ")
_OPENS_QUOTE = re.compile(r'(?<=\s)["“]\S')
_GOES_ON = re.compile(r'(?<=["”]\s)[a-z]')  # “Why?” said he.
# sentencex takes these for abbreviations (of Maine, number, article...), and so would never end a sentence at one.
_PLAIN_WORD = re.compile(r"\b(?:me|[Nn]o|[Mm]ay|art|miss|ill|ok|OK|fed|arc|ore|con|Ken)(?=\.\s+[A-Z][a-z\s’'])")
# sentencex is quadratic in a paragraph's quotes, so it reads a window at a time, and a margin to close open quotes.
_WINDOW, _MARGIN = 8000, 2000


@dataclass(frozen=True)
class Chunk:
    id: str
    index: int
    start: int
    end: int
    text: str
    heading: str | None
    # Where it starts, in a text whose pages end in form feeds.
    page: int | None = None


def sentences(text: str) -> list[Span]:
    # sentencex never splits inside quotation marks, and a speech can fill a page.
    unquoted = _PLAIN_WORD.sub(lambda word: "z" * len(word[0]), text.translate(_NO_QUOTES))
    cuts, start = [0], 0
    while start < len(text):
        found = sentencex.get_sentence_boundaries("en", unquoted[start : start + _WINDOW + _MARGIN])
        ends = [start + boundary["end_index"] for boundary in found if 0 < boundary["end_index"] <= _WINDOW]
        cuts += [end - bool(_OPENS_QUOTE.match(text, end - 1)) for end in ends if not _GOES_ON.match(text, end)]
        start = ends[-1] if ends else start + _WINDOW
    spans = (_trimmed(text, *span) for span in pairwise([*cuts, len(text)]))
    return [(start, end) for start, end in spans if start < end]


def covering(spans: list[Span], start: int, end: int) -> Span:
    """Widen a span to the sorted spans (sentences, say) that it touches."""
    first = spans[max(bisect_right(spans, start, key=lambda span: span[0]) - 1, 0)]
    last = spans[min(bisect_left(spans, end, key=lambda span: span[1]), len(spans) - 1)]
    return min(first[0], start), max(last[1], end)


def chunks(document: Document, size: int) -> list[Chunk]:
    """Chunks of at most `size` characters that together hold every character but the spaces between them."""
    text = document.text
    headings = {match.start(): (match[1] or match[2]).strip() for match in _HEADING.finditer(text)}
    heading_starts = list(headings)
    page_ends = [match.end() for match in re.finditer("\f", text)]
    found: list[Chunk] = []
    repeats: Counter[str] = Counter()
    for span in _cut(text, size, heading_starts):
        start, end = _trimmed(text, *span)
        if start < end:
            content = text[start:end]
            repeats[content] += 1
            section = bisect_right(heading_starts, start)
            heading = headings[heading_starts[section - 1]] if section else None
            page = bisect_right(page_ends, start) + 1 if page_ends else None
            found.append(
                Chunk(digest(document.id, content, repeats[content]), len(found), start, end, content, heading, page)
            )
    return found


def halves(chunk: Chunk) -> list[Chunk]:
    """Cut at the sentence nearest the middle, or else the space."""
    size = len(chunk.text)
    starts = [start for start, _ in sentences(chunk.text)], [found.end() for found in _SPACE.finditer(chunk.text)]
    usable = ([place for place in places if size / 5 < place < size * 4 / 5] for places in starts)
    cut = min(next(filter(None, usable), [size // 2]), key=lambda place: abs(place - size / 2))
    return [
        replace(chunk, start=chunk.start + start, end=chunk.start + end, text=chunk.text[start:end])
        for start, end in ((0, cut), (cut, size))
    ]


def _cut(text: str, size: int, sections: list[int]) -> Iterator[Span]:
    if len(text) <= size:
        yield 0, len(text)
        return
    boundaries = [sections, [match.end() for match in _PARAGRAPH.finditer(text)], [s for s, _ in sentences(text)]]
    start = 0
    while len(text) - start > size:
        limit = start + size
        windows = [(places, start + size // 2) for places in boundaries] + [(boundaries[-1], start + 1)]
        choices = (places[bisect_left(places, low) : bisect_right(places, limit)] for places, low in windows)
        best = next(filter(None, choices), None) or [m.end() for m in _SPACE.finditer(text, start + size // 2, limit)]
        # Choosing by content rather than position lets the cuts after an edit fall where they fell before.
        end = min(best or [limit], key=lambda place: (zlib.crc32(text[place : place + 40].encode()), -place))
        yield start, end
        start = end
    yield start, len(text)


def _trimmed(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())
