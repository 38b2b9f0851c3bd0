"""Text as words and tokens, in windows that fit the encoder."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

MAX_TOKENS = 510
# A longer text is read in pieces of about this size, each after some context from the one before.
PIECE, SLACK, CONTEXT = 330, 80, 90
MAX_WORD_TOKENS = 8
_WORD = re.compile(r"['’]s\b|(?:[^\W_]|[\u0300-\u036f]){1,40}|\S")
_PLAIN = str.maketrans("“”‘’", "\"\"''")


@dataclass(frozen=True)
class Window:
    tokens: list[int]
    # For each word: its first and last token, and its place in the text.
    pieces: list[tuple[int, int]]
    spans: list[tuple[int, int]]
    # The words before this one are context, which the window before has read.
    own: int


def windows(text: str, sentence_starts: list[int], tokenizer: Any, *, own_from: int = 0) -> Iterator[Window]:
    spans = [match.span() for match in _WORD.finditer(text)]
    if not spans:
        return
    gaps = [" ", *(text[end:start] for (_, end), (start, _) in pairwise(spans))]
    # Hard wraps and runs of spaces mean nothing to the reader; a paragraph break does.
    forms = [
        "\n" * (gap.count("\n") > 1) + " " * bool(gap) + unicodedata.normalize("NFC", text[a:b]).translate(_PLAIN)
        for gap, (a, b) in zip(gaps, spans, strict=True)
    ]
    distinct = list(set(forms))
    encoded = dict(zip(distinct, tokenizer(distinct, add_special_tokens=False)["input_ids"], strict=True))
    words = [encoded[form][:MAX_WORD_TOKENS] or [tokenizer.unk_token_id] for form in forms]
    offsets = [0, *accumulate(map(len, words))]
    starts = [start for start, _ in spans]
    breaks = sorted({bisect_left(starts, start) for start in sentence_starts})
    for first, own, last in _cuts(offsets, breaks, bisect_left(starts, own_from)):
        tokens = [tokenizer.cls_token_id, *(token for word in words[first:last] for token in word)]
        ends = [offset - offsets[first] for offset in offsets[first : last + 1]]
        pieces = [
            (min(start + 1 + form.startswith("\n"), end), end)
            for form, (start, end) in zip(forms[first:last], pairwise(ends), strict=True)
        ]
        yield Window([*tokens, tokenizer.sep_token_id], pieces, spans[first:last], own - first)


def _cuts(offsets: list[int], breaks: list[int], own: int) -> Iterator[tuple[int, int, int]]:
    """Each window's first word, first own word and end. `offsets` counts the tokens before each word."""
    count = len(offsets) - 1
    positions = [offsets[word] for word in breaks]
    while own < count:
        earliest = bisect_left(positions, offsets[own] - CONTEXT)
        first = min([*breaks[earliest : earliest + 1], own])
        end = count
        if offsets[count] - offsets[first] > MAX_TOKENS:
            remaining = offsets[count] - offsets[own]
            goal = offsets[own] + remaining // -(-remaining // PIECE)
            near = breaks[bisect_left(positions, goal - SLACK) : bisect_left(positions, goal + SLACK)]
            end = min(near or [bisect_left(offsets, goal)], key=lambda word: abs(offsets[word] - goal))
        yield first, own, end
        own = end
