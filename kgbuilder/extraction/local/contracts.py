"""What is particular to a contract: its agreement, its parties' short names, and the terms that it defines."""

import re
from collections.abc import Container, Iterable, Iterator

from kgbuilder.extraction.extractor import TaggedEntity, TaggedRelation
from kgbuilder.extraction.local.facts import claim
from kgbuilder.extraction.local.scene import Scene
from kgbuilder.models.reader.reader import Mention
from kgbuilder.names import words
from kgbuilder.records import Entity, Span
from kgbuilder.schema import AGREEMENT, DEFINED_TERM, built_in_schema

# Parties and dates are given at the head. Further on, the same words belong to exhibits and other agreements.
PREAMBLE = 6000
MAX_ALIAS_DISTANCE = 700
_ITSELF = re.compile(r"\b(?i:this)\s+(Agreement|AGREEMENT|Contract|Amendment|Addendum|Licen[cs]e|Lease|Deed)\b")
_ANY = re.compile(r"(?i)\b(agreement|contract|amendment|addendum|licen[cs]e|lease|deed)\b")
_TERM = r"(?P<term>[A-Z][^\"“”()]{0,50}?)"
_MEANS = r"\s+(?:shall\s+)?(?:means?|ha(?:s|ve)\s+the\s+meaning)\b"
_DEFINITIONS = [
    re.compile(rf"(?:\((?:[a-z,]+\s+){{0,5}}|\b(?:referred\s+to\s+as|called)\s+(?:the\s+)?)[\"“]{_TERM}[,.]?[\"”]"),
    re.compile(rf"[\"“]{_TERM}[\"”]{_MEANS}"),
    re.compile(rf"(?m)(?:^|[\d.)]\s)\s*(?P<term>[A-Z][a-z]+(?: [A-Z][a-z]+){{0,3}}){_MEANS}"),
]


def title(opening: Scene) -> Span | None:
    """The agreement's own name: the first that the reader found, or else the word that the text uses for it."""
    head = opening.document[:PREAMBLE]
    itself = _ITSELF.search(head)
    marked = [mention.span for mention in opening.mentions if mention.type == AGREEMENT]
    titles = [span for span in marked if _ANY.search(opening.text(span))] or ([] if itself else marked)
    if itself:  # In "This Amendment changes the Supply Agreement", that title is another agreement's.
        titles = [t for t in titles if t[0] < itself.end() or itself[1].lower() in opening.text(t).lower()]
    word = itself or _ANY.search(head)
    return next(iter(titles), word.span(1) if word else None)


def plausible(scene: Scene, name: Span | None, aliases: Container[Mention]) -> Iterator[Mention]:
    """Mentions other than defined terms, which are known by their definitions, and stray words of headings."""
    own = set(words(scene.text(name))) if name else set()
    for mention in scene.mentions:
        text = scene.text(mention.span)
        is_other_agreement = _ANY.search(text) and " " in text and not set(words(text)) <= own
        if mention in aliases or (is_other_agreement if mention.type == AGREEMENT else mention.type != DEFINED_TERM):
            yield mention


def definitions(scene: Scene) -> list[Span]:
    """Where the scene defines a term, other than a short name for an agreement."""
    found = (m for form in _DEFINITIONS for m in form.finditer(scene.document, scene.start, scene.sentences[-1][1]))
    return sorted({match.span("term") for match in found if not _ANY.fullmatch(match["term"])})


def term_claims(scene: Scene, aliases: Iterable[Mention]) -> Iterator[TaggedEntity]:
    taken = {offset for alias in aliases for offset in range(*alias.span)}
    for span in definitions(scene):
        if span[0] not in taken:
            yield TaggedEntity(name=scene.text(span), type=DEFINED_TERM, mentions=[span])


def agreement_claims(scene: Scene, name: Span) -> Iterator[TaggedEntity]:
    end = scene.sentences[-1][1]
    mentions = [match.span(1) for match in _ITSELF.finditer(scene.document, scene.start, end)]
    if mentions := mentions + [name] * (scene.start <= name[0] < end):
        yield TaggedEntity(name=scene.text(name), type=AGREEMENT, mentions=mentions)


def party_aliases(scene: Scene) -> dict[Mention, Mention]:
    """Each term that stands for a party, with the party last named before it."""
    roles = scene.roles("PARTY_TO")
    aliases: dict[Mention, Mention] = {}
    party = None
    for mention in scene.mentions:
        start, end = mention.span
        is_term = mention.type == DEFINED_TERM or scene.text((start - 1, start)) + scene.text((end, end + 1)) == "()"
        if roles.get(mention.span, 0) < 0.3 or start > PREAMBLE:
            continue
        if not is_term:
            party = mention if mention.type in {"Organization", "Person"} else party
        elif party and start - party.span[1] < MAX_ALIAS_DISTANCE:
            aliases[mention] = party
    return aliases


def agreement_facts(
    scene: Scene, at: dict[int, Entity], agreement: Entity, roles: dict[str, bool], min_confidence: float
) -> Iterator[TaggedRelation]:
    for kind, agreement_is_source in roles.items():
        spec = built_in_schema().relations.get(kind)
        stated = set()
        for span, confidence in sorted(scene.roles(kind).items(), key=lambda role: (-round(role[1], 1), role[0])):
            entity = at.get(span[0])
            is_in_place = scene.start <= span[0] and (span[0] < PREAMBLE or kind not in {"PARTY_TO", "DATED"})
            if entity and entity is not agreement and entity.id not in stated and is_in_place:
                source, target = (agreement, entity) if agreement_is_source else (entity, agreement)
                if confidence >= min_confidence and (not spec or spec.joins(source.type, target.type)):
                    stated.add(entity.id)
                    yield claim(source, kind, target, confidence, scene.evidence(span))
    for span in definitions(scene):
        if (term := at.get(span[0])) and term.type == DEFINED_TERM:
            yield claim(agreement, "DEFINES", term, 1.0, scene.evidence(span))
