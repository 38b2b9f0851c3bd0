"""Other names that the text itself introduces: "X (XY)", "X, also known as Y"."""

import re
import unicodedata

from rapidfuzz import fuzz

from kgbuilder.extraction.resolve.groups import Group, Homes
from kgbuilder.names import is_acronym, name_key
from kgbuilder.records import Span
from kgbuilder.schema import AGREEMENT, DEFINED_TERM, THEME, VALUE_TYPES

MAX_GAP = 150
_FILLER = (
    "also|or|and|better|best|more|most|commonly|popularly|often|usually|sometimes|simply|professionally|officially|"
    "formerly|previously|originally|later|then|now|is|was|which|who|known|by|under|his|her|its|the"
)
_CUE = (
    r"(?:known|referred to|abbreviated|spelled|spelt|trading|doing business) (?:\w+ly )?as|renamed|"
    r"(?:(?<=\()|(?:also|is|was|formerly|originally|sometimes|often) )(?:called|named)|"
    r"abbreviated|spelled|spelt|formerly|(?<=[,(] )now|(?<=\()(?:now|also)|"
    r"a\.?k\.?a\.?|d/b/a|n[ée]e|born|alias|pseudonym|nicknamed?|"
    r"(?:pen|stage|ring|birth|full|real) name|changed (?:its|his|her) name to"
)
_ASIDE = r"(?:\([^()]*\)|\([^()]*[;,])?"
_CUED = re.compile(rf"[\"”']? ?{_ASIDE}[ ,;(–—-]*(?:(?:{_FILLER}) )*(?P<cue>{_CUE}):? (?:[Tt]he )?[\"“']?")
# A language or a stock exchange may label the name in brackets.
_BRACKET = re.compile(
    r"[\"”']?,? ?[(,;] ?(?:or )?(?P<label>(?:[A-Z][a-z]+(?:an|ish|ese|ch|ic|ek|ew|in|i)|[A-Z]{3,}): ?)?[\"“']?"
)
_CLOSES = re.compile(r"[\"”']?\s*(?:[),;]|or\b)")
_POSSESSES = re.compile(r"['’]s\b")


def introduced(groups: list[Group], text: str) -> Homes:
    named = [group for group in groups if group.type not in {THEME, AGREEMENT, DEFINED_TERM, *VALUE_TYPES}]
    latest: dict[str, tuple[Span, Group]] = {}
    homes: Homes = {}
    for span, group in sorted(((s, g) for g in named for s in g.mentions), key=lambda mention: mention[0]):
        before, other = latest.get(group.type, (span, group))
        if (
            other is not group
            and 0 <= span[0] - before[1] <= MAX_GAP
            and (reason := _reason(text, before, span, group))
        ):
            short, full = (other, group) if is_acronym(other.name) and not is_acronym(group.name) else (group, other)
            homes.setdefault(short, (full, reason))
        latest[group.type] = span, group
    return homes


def _reason(text: str, first: Span, second: Span, group: Group) -> str | None:
    gap = re.sub(r"\s+", " ", text[first[1] : second[0]])
    if (cued := _CUED.fullmatch(gap)) and not _POSSESSES.match(text, second[1]):
        is_fitting = cued["cue"] != "born" or group.type == "Person"
        return f"the text introduces it with {cued['cue']!r}" if is_fitting else None
    bracket = _BRACKET.fullmatch(gap)
    opening = text[max(second[0] - MAX_GAP, 0) : second[0]]
    if not bracket or opening.rfind("(") <= opening.rfind(")") or not _CLOSES.match(text, second[1]):
        return None
    one, other = text[slice(*first)], text[slice(*second)]
    is_alike = _script(one) != _script(other) or _resembles(one, other, group.type, opens="(" in gap)
    return "the text gives it in brackets" if bracket["label"] or is_alike else None


def _resembles(one: str, other: str, kind: str, *, opens: bool) -> bool:
    """Brackets also hold a role's actor, a town's country and a firm's owner."""
    if kind == "Person":
        return opens and fuzz.token_sort_ratio(one, other) >= 75
    short, full = sorted((one, other), key=len)
    letters = iter(name_key(full))
    is_spelt = name_key(short)[:1] == name_key(full)[:1] and all(letter in letters for letter in name_key(short))
    # An organization's acronym often comes from its name in another language.
    return is_acronym(short) and (is_spelt or (opens and kind == "Organization" and short == other and " " in full))


def _script(name: str) -> str:
    return next((unicodedata.name(letter, "").partition(" ")[0] for letter in name if letter.isalpha()), "LATIN")
