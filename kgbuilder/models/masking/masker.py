"""Placeholders for personal data on the way out, and the data again on the way back."""

import re
import threading
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import filterfalse
from typing import Any, Literal

from kgbuilder.models.masking.identifiers import Secret, identifiers
from kgbuilder.names import TITLES
from kgbuilder.phrases import Phrases
from kgbuilder.records import Span

Level = Literal["identifiers", "names", "off"]
# Models drop the brackets, or change the case.
_PLACEHOLDER = re.compile(r"(?i)\[([a-z]+_\d+)\]|(?<![a-z])([a-z]{2,7}_\d+)")
MIN_PIECE = 4
# The id of an entity or a chunk, which an agent must be able to pass on. Its digits are nobody's number.
_OWN_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=.*[a-f])[0-9a-f]{32}")
_MONTH_IN_DATE = re.compile(r"(?:April|May|June|August)\s\d")


@dataclass(frozen=True)
class Excerpt:
    """The part of a document that a call is about. What is secret anywhere in the document is secret in the call."""

    document: str
    text: str
    span: Span


class Masker:
    def __init__(self, level: Level, patterns: Iterable[re.Pattern[str]], *, documents: int) -> None:
        self._level = level
        self._patterns = list(patterns)
        self._lock = threading.Lock()
        self._study = lru_cache(maxsize=2 * documents)(self._secrets_of)
        self._learned: list[_Known] = []

    def learn(self, document: str) -> None:
        """Before calls that quote several documents: an identifier may be recognisable only by a label elsewhere."""
        if self._level != "off" and (found := self._by_pattern(document)):
            self._learned.append(_Known(found, document))

    def mask(self, data: Any, excerpt: Excerpt | None = None) -> tuple[Any, Callable[[Any], Any]]:
        """Data of JSON's types, with placeholders in every string, and the function that restores a reply."""
        if self._level == "off":
            return data, lambda reply: reply
        strings: list[str] = []
        map_strings(data, strings.append)
        with self._lock:  # The chunks of a document arrive together, and one study serves them all.
            # Without a document, the call's own strings are studied as one.
            secrets, known = self._study(
                excerpt.text if excerpt else "\n\n".join(filterfalse(_OWN_ID.fullmatch, strings))
            )
        own = excerpt.text[slice(*excerpt.span)] if excerpt else None
        placeholders = _Placeholders(strings)

        def masked(text: str) -> str:
            found = [
                *self._by_pattern(text),
                *(secret for each in (known, *self._learned) for secret in each.find(text)),
            ]
            if excerpt and text == own:
                found += _clipped(secrets, excerpt.span)
            else:
                found += known.piece(text)
            pieces, reached = [], 0
            for start, end, kind in _joined(found, text):
                pieces += [text[reached:start], placeholders.issue(kind, text[start:end])]
                reached = end
            return "".join(pieces) + text[reached:]

        return map_strings(data, masked), lambda reply: map_strings(reply, placeholders.restore)

    def _by_pattern(self, text: str) -> list[Secret]:
        own = (found for pattern in self._patterns for found in pattern.finditer(text) if found[0].strip())
        return [
            *(() if _OWN_ID.fullmatch(text) else identifiers(text)),
            *(Secret(*found.span(), "ID") for found in own),
        ]

    def _secrets_of(self, text: str) -> tuple[list[Secret], "_Known"]:
        found = self._by_pattern(text)
        if self._level == "names":
            from kgbuilder.models.masking.people import people

            found += people(text)
        return _joined(found, text), _Known(found, text)


class _Known:
    """A document's secrets, to be found wherever else they stand: a name also by each of its words."""

    def __init__(self, secrets: list[Secret], text: str) -> None:
        self._kinds = {text[start:end]: kind for start, end, kind in secrets}
        for name in [value for value, kind in self._kinds.items() if kind == "PERSON"]:
            for word in re.findall(r"[^\W\d_]{2,}", name):
                if word.lower() not in TITLES and (name.islower() or not word.islower()):
                    self._kinds |= dict.fromkeys((word, word.upper(), word.title()), "PERSON")
        self._phrases = Phrases(self._kinds)
        values = [(" ".join(value.split()), kind) for value, kind in self._kinds.items() if kind != "PERSON"]
        self._starts, self._ends = sorted(values), sorted((value[::-1], kind) for value, kind in values)

    def piece(self, text: str) -> list[Secret]:
        """A secret that a chunk's end cut through may come back as an entity, named by its start or its end."""
        name = " ".join(text.split())
        for values, part in ((self._starts, name), (self._ends, name[::-1])):
            place = bisect_left(values, (part,))
            if len(part) >= MIN_PIECE and place < len(values) and values[place][0].startswith(part):
                return [Secret(0, len(text), values[place][1])]
        return []

    def find(self, text: str) -> list[Secret]:
        found = self._phrases.find(text)
        return [Secret(*span, self._kinds[value]) for span, value in found if not _MONTH_IN_DATE.match(text, span[0])]


class _Placeholders:
    """Numbered within one call, so that a provider cannot follow a person from one call to the next."""

    def __init__(self, strings: list[str]) -> None:
        # A label that the text already holds is never issued, and so is never restored.
        self._taken = {(found[1] or found[2]).upper() for text in strings for found in _PLACEHOLDER.finditer(text)}
        self._counts: Counter[str] = Counter()
        self._labels: dict[str, str] = {}
        self._values: dict[str, str] = {}

    def issue(self, kind: str, value: str) -> str:
        key = " ".join(value.split())
        while key not in self._labels:
            self._counts[kind] += 1
            if (label := f"{kind}_{self._counts[kind]}") not in self._taken:
                self._labels[key], self._values[label] = label, value
        return f"[{self._labels[key]}]"

    def restore(self, text: str) -> str:
        return _PLACEHOLDER.sub(lambda found: self._values.get((found[1] or found[2]).upper(), found[0]), text)


def map_strings(data: Any, change: Callable[[str], Any]) -> Any:
    match data:
        case str():
            return change(data)
        case dict():
            return {key: map_strings(value, change) for key, value in data.items()}
        case list():
            return [map_strings(item, change) for item in data]
    return data


def _clipped(secrets: list[Secret], span: Span) -> list[Secret]:
    """The secrets in a span, by its own offsets, even those that its ends cut through."""
    low, high = span
    inside = secrets[bisect_left(secrets, low + 1, key=lambda s: s.end) : bisect_left(secrets, (high,))]
    return [Secret(max(start, low) - low, min(end, high) - low, kind) for start, end, kind in inside]


def _joined(found: list[Secret], text: str) -> list[Secret]:
    """In order, with those that overlap as one, and the words of a name too."""
    joined: list[Secret] = []
    for secret in sorted(found, key=lambda secret: (secret.start, -secret.end)):
        last = joined[-1] if joined else None
        is_same_name = last and last.kind == secret.kind == "PERSON" and secret.start == last.end + 1
        if last and (secret.start < last.end or (is_same_name and text[last.end] in " -")):
            joined[-1] = last._replace(end=max(last.end, secret.end))
        else:
            joined.append(secret)
    return joined
