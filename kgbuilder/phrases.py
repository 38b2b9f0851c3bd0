"""Finding many phrases in a text at once, as whole words, whatever the spaces between them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

from kgbuilder.records import Span

# Chinese, Japanese, Korean and Thai join words, or their endings, without spaces.
_LETTER = r"[^\W\u0e00-\u0e7f\u1100-\u11ff\u3040-\u9fff\uac00-\ud7af]"
TOKEN = re.compile(rf"{_LETTER}+|\S")
PLAIN = str.maketrans("“”‘’–—", "\"\"''--")


class Phrases:
    def __init__(self, phrases: Iterable[str], *, any_case: bool = False) -> None:
        self._any_case = any_case
        self._patterns: dict[tuple[str, ...], str] = {}
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for phrase in phrases:
            for form in {phrase, unicodedata.normalize("NFC", phrase), unicodedata.normalize("NFD", phrase)}:
                if pattern := tuple(map(self._fold, TOKEN.findall(form))):
                    self._patterns[pattern] = phrase
                    self._lengths[pattern[0]].add(len(pattern))

    def find(self, text: str) -> Iterator[tuple[Span, str]]:
        """Where any of them stands, longest first and without overlap, in one pass."""
        found = list(TOKEN.finditer(text))
        tokens = [self._fold(token[0]) for token in found]
        position = 0
        while position < len(tokens):
            lengths = sorted(self._lengths.get(tokens[position], ()), reverse=True)
            pieces = (tuple(tokens[position : position + length]) for length in lengths)
            piece = next((piece for piece in pieces if piece in self._patterns), ())
            if piece:
                yield (found[position].start(), found[position + len(piece) - 1].end()), self._patterns[piece]
            position += len(piece) or 1

    def _fold(self, token: str) -> str:
        return token.translate(PLAIN).casefold() if self._any_case else token.translate(PLAIN)
