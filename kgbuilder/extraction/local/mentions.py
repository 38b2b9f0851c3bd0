"""Which of the reader's mentions are names."""

import re
from collections import Counter
from dataclasses import replace

from kgbuilder.models.reader.reader import Mention
from kgbuilder.names import TITLES, is_pronoun, tidy
from kgbuilder.phrases import Phrases
from kgbuilder.records import Entity

MIN_MENTION = 0.6
# A spelling that the reader passes over in more than this many places for each one that it marks is a common word.
MAX_PASSED_OVER = 2
_NUMERIC = {"Date", "Number", "Work", "Product"}
_PARAGRAPH = re.compile(r"\n\s*\n")
_REDACTED = re.compile(r"[Xx]{4,}")
_IDENTIFIER = re.compile(r"(?<![^\W_])[^\W_]+(?:(?:_+|\.(?=[a-z]))[^\W_]+)+")
_AROUND = 60


def whole(mention: Mention, text: str) -> Mention:
    """The reader sees `build_wheel` and `setup.py` as three words each, and may mark only some."""
    start, end = mention.span
    for found in _IDENTIFIER.finditer(text, max(start - _AROUND, 0), end + _AROUND):
        if found.start() < end and start < found.end():
            start, end = min(start, found.start()), max(end, found.end())
    return replace(mention, span=(start, end))


def is_name(mention: Mention, text: str) -> bool:
    start, end = mention.span
    name, before, after = text[start:end], text[max(start - _AROUND, 0) : start], text[end : end + _AROUND]
    is_fragment = name[0] in "-/" or name[-1] in "-/" or bool(name[0] == "." and before[-1:].strip(' \n`("“'))
    is_in_address = bool(re.search(r"(://|\w@)\S*$", before) or re.match(r"\S*@\w", after))
    has_substance = any(map(str.isalnum if mention.type in _NUMERIC else str.isalpha, name))
    lacks_capital = mention.type in {"Person", "Location"} and name.islower() and not (before + after).islower()
    names_nobody = is_pronoun(name) or _REDACTED.fullmatch(name) or (mention.type == "Person" and _is_title(name))
    is_flawed = is_fragment or is_in_address or lacks_capital or names_nobody or _PARAGRAPH.search(name)
    return mention.confidence >= MIN_MENTION and has_substance and not is_flawed


def usually_names(found: list[Entity], text: str, *, always: set[str]) -> list[Entity]:
    """One slip would otherwise make an entity of every "Please" in the document. Types in `always` are trusted."""
    marked = Counter(tidy(text[start:end]) for entity in found for start, end in entity.mentions)
    present = Counter(spelling for _, spelling in Phrases(marked).find(text))
    return [
        entity
        for entity in found
        if entity.type in always
        or tidy(text[slice(*entity.mentions[0])]) != entity.name
        or present[entity.name] - marked[entity.name] <= MAX_PASSED_OVER * marked[entity.name]
    ]


def _is_title(name: str) -> bool:
    """Only the short forms: "Don" and "King" are names too."""
    return name.endswith(".") and name[:-1].lower() in TITLES
