"""Finding a model's words in the text: whitespace, case and small slips are forgiven."""

import re

from rapidfuzz import fuzz

from kgbuilder.phrases import PLAIN, TOKEN, Phrases
from kgbuilder.records import Span

MIN_SIMILARITY = 90
_NEGATION = re.compile(r"(?i)\b(?:no|not|cannot|never)\b|n['’]t\b")


def locate(phrase: str, text: str) -> list[Span]:
    """Every exact occurrence; failing that, those in another case; failing that, the best near match."""
    for any_case in (False, True):
        if spans := [span for span, _ in Phrases([phrase], any_case=any_case).find(text)]:
            return spans
    return _near(phrase, text)


def count_words(phrase: str) -> int:
    return sum(token.isalnum() for token in TOKEN.findall(phrase))


def _claims(phrase: str) -> tuple[list[str], int]:
    """Where a few characters change the meaning: numbers and negations."""
    return re.findall(r"\d+", phrase), len(_NEGATION.findall(phrase))


def _near(phrase: str, text: str) -> list[Span]:
    wanted = " ".join(phrase.split())
    best = fuzz.partial_ratio_alignment(wanted, text.replace("\n", " "), score_cutoff=MIN_SIMILARITY - 10)
    tokens = [
        t.span() for t in TOKEN.finditer(text) if best and t.end() > best.dest_start and t.start() < best.dest_end
    ]
    # The alignment may cut a word at either end: try the window with and without it.
    spans = [(start, end) for start, _ in tokens[:2] for _, end in tokens[-2:] if start < end]

    def similarity(span: Span) -> float:
        seen = " ".join(text[slice(*span)].split())
        agrees = _claims(seen) == _claims(wanted)
        return fuzz.ratio(wanted.translate(PLAIN).lower(), seen.translate(PLAIN).lower()) if agrees else 0

    return [span for span in sorted(spans, key=similarity)[-1:] if similarity(span) >= MIN_SIMILARITY]
