"""What stands around an entity's mentions, as hashes: the names of its neighbours, and uncommon words."""

import re
import zlib
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass

from kgbuilder.identity.likeness import frequency
from kgbuilder.identity.spellings import spelling
from kgbuilder.records import Record
from kgbuilder.schema import THEME, VALUE_TYPES

MENTIONS, REACH = 3, 200
MAX_NEIGHBOURS, MAX_WORDS = 8, 20
MAX_FREQUENCY = 4.9
# Cutting words short makes "computers" meet "computing".
STEM = 6
_WORD = re.compile(r"\b[^\W\d_]{4,}\b")


@dataclass(frozen=True)
class Context:
    neighbours: frozenset[int] = frozenset()
    words: frozenset[int] = frozenset()
    documents: frozenset[str] = frozenset()


def contexts_of(record: Record) -> dict[str, Context]:
    """By entity id."""
    names = {e.id: spelling(e.name, e.type) for e in record.entities if e.type not in {THEME, *VALUE_TYPES}}
    marked = sorted((span, e.id) for e in record.entities if e.id in names for span in e.mentions)
    # Names count as neighbours, and so not as words too. Sharing a country says too little to count at all.
    unnamed = list(record.text)
    for (start, end), _ in marked:
        unnamed[start:end] = " " * (end - start)
    text = "".join(unnamed)
    telling = [(span[0], key) for span, key in marked if names[key].travels and not names[key].region]
    contexts = {}
    for entity in record.entities:
        neighbours, words = [], []
        for start, end in entity.mentions[:MENTIONS] if entity.id in names else ():
            low, high = max(start - REACH, 0), end + REACH
            near = telling[bisect_left(telling, (low,)) : bisect_left(telling, (high,))]
            neighbours += [(abs(place - start), names[key].form) for place, key in near if key != entity.id]
            found = ((abs(word.start() - start), word[0].lower()) for word in _WORD.finditer(text, low, high))
            words += [(distance, word[:STEM]) for distance, word in found if frequency(word) < MAX_FREQUENCY]
        contexts[entity.id] = Context(_nearest(neighbours, MAX_NEIGHBOURS), _nearest(words, MAX_WORDS))
    return contexts


def _nearest(found: Iterable[tuple[int, str]], count: int) -> frozenset[int]:
    distinct = dict.fromkeys(text for _, text in sorted(found))
    return frozenset(zlib.crc32(text.encode()) for text in list(distinct)[:count])
