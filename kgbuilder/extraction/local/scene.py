"""A passage as the reader saw it, in the document's own offsets."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from kgbuilder.extraction.local.memory import Memory
from kgbuilder.extraction.local.mentions import whole
from kgbuilder.models.reader.reader import Mention, Reading
from kgbuilder.reading.segments import covering, sentences
from kgbuilder.records import Entity, Span

# How much of the text before a chunk is read with it, so that its first pronouns have someone to stand for.
LEAD_IN = 400


@dataclass(frozen=True)
class Scene:
    document: str
    start: int
    sentences: list[Span]
    readings: list[Reading]
    memory: Memory

    @classmethod
    def read(cls, memory: Memory, document: str, start: int, end: int) -> Self:
        earliest = max(start - LEAD_IN, 0)
        before = [(earliest + a, earliest + b) for a, b in sentences(document[earliest:start])]
        # Unless it opens the document, the first of these is a fragment.
        spans = before[bool(earliest) :] + [(start + a, start + b) for a, b in sentences(document[start:end])]
        offset = spans[0][0]
        own_from = max(start - offset, 0)
        readings = memory.read(document[offset : spans[-1][1]], tuple(a - offset for a, _ in spans), own_from)
        return cls(document, start, spans, [_placed(reading, offset, document) for reading in readings], memory)

    @property
    def mentions(self) -> list[Mention]:
        return [m for reading in self.readings for m in reading.mentions if m.span[0] >= reading.own_from]

    def text(self, span: Span) -> str:
        return self.document[span[0] : span[1]]

    def evidence(self, *spans: Span) -> list[Span]:
        return sorted({covering(self.sentences, *span) for span in spans})

    def roles(self, label: str) -> dict[Span, float]:
        return {
            reading.mentions[source].span: confidence
            for reading in self.readings
            for (source, name, target), confidence in reading.scores.items()
            if name == label and source == target
        }

    def cast(self, entities: Iterable[Entity]) -> list[tuple[Span, Entity]]:
        """The resolved entities' mentions in this scene, in order."""
        low, high = (self.sentences[0][0], 0), (self.sentences[-1][1], 0)
        found = [
            (s, e) for e in entities for s in e.mentions[bisect_left(e.mentions, low) : bisect_left(e.mentions, high)]
        ]
        return sorted(found, key=lambda mention: mention[0])


def _placed(reading: Reading, offset: int, document: str) -> Reading:
    mentions = [whole(replace(m, span=(m.span[0] + offset, m.span[1] + offset)), document) for m in reading.mentions]
    return replace(reading, own_from=reading.own_from + offset, mentions=mentions)
