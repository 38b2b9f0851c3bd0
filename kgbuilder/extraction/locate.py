"""Finding a model's words in the text: whitespace, case and small slips are forgiven."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

from rapidfuzz import fuzz

from kgbuilder.records import Span

MIN_SIMILARITY = 90
# Chinese, Japanese, Korean and Thai join words, or their endings, without spaces.
_LETTER = r"[^\W\u0e00-\u0e7f\u1100-\u11ff\u3040-\u9fff\uac00-\ud7af]"
_TOKEN = re.compile(rf"{_LETTER}+|\S")
_NEGATION = re.compile(r"(?i)\b(?:no|not|cannot|never)\b|n['’]t\b")
_PLAIN = str.maketrans("“”‘’–—", "\"\"''--")


def occurrences(phrases: Iterable[str], text: str, *, any_case: bool = False) -> Iterator[tuple[Span, str]]:
    """Where any of the phrases stands as whole words, longest first and without overlap, in one pass."""

    def fold(token: str) -> str:
        return token.translate(_PLAIN).casefold() if any_case else token.translate(_PLAIN)

    patterns: dict[tuple[str, ...], str] = {}
    lengths = defaultdict(set)
    for phrase in phrases:
        for form in {phrase, unicodedata.normalize("NFC", phrase), unicodedata.normalize("NFD", phrase)}:
            if pattern := tuple(map(fold, _TOKEN.findall(form))):
                patterns[pattern] = phrase
                lengths[pattern[0]].add(len(pattern))
    found = list(_TOKEN.finditer(text))
    tokens = [fold(token[0]) for token in found]
    position = 0
    while position < len(tokens):
        pieces = (
            tuple(tokens[position : position + n]) for n in sorted(lengths.get(tokens[position], ()), reverse=True)
        )
        piece = next((piece for piece in pieces if piece in patterns), ())
        if piece:
            yield (found[position].start(), found[position + len(piece) - 1].end()), patterns[piece]
        position += len(piece) or 1


def locate(phrase: str, text: str) -> list[Span]:
    """Every exact occurrence; failing that, those in another case; failing that, the best near match."""
    for any_case in (False, True):
        if spans := [span for span, _ in occurrences([phrase], text, any_case=any_case)]:
            return spans
    return _near(phrase, text)


def count_words(phrase: str) -> int:
    return sum(token.isalnum() for token in _TOKEN.findall(phrase))


def _claims(phrase: str) -> tuple[list[str], int]:
    """Where a few characters change the meaning: numbers and negations."""
    return re.findall(r"\d+", phrase), len(_NEGATION.findall(phrase))


def _near(phrase: str, text: str) -> list[Span]:
    wanted = " ".join(phrase.split())
    best = fuzz.partial_ratio_alignment(wanted, text.replace("\n", " "), score_cutoff=MIN_SIMILARITY - 10)
    tokens = [
        t.span() for t in _TOKEN.finditer(text) if best and t.end() > best.dest_start and t.start() < best.dest_end
    ]
    # The alignment may cut a word at either end: try the window with and without it.
    spans = [(start, end) for start, _ in tokens[:2] for _, end in tokens[-2:] if start < end]

    def similarity(span: Span) -> float:
        seen = " ".join(text[slice(*span)].split())
        agrees = _claims(seen) == _claims(wanted)
        return fuzz.ratio(wanted.translate(_PLAIN).lower(), seen.translate(_PLAIN).lower()) if agrees else 0

    return [span for span in sorted(spans, key=similarity)[-1:] if similarity(span) >= MIN_SIMILARITY]
