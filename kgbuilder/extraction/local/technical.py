"""Technical facts that a verb between two names suggests. They are only suspicions, for `doubts` to settle."""

import re
from collections.abc import Iterator
from itertools import pairwise

from kgbuilder.extraction.extractor import TaggedRelation
from kgbuilder.extraction.local.doubts import DOUBTFUL_FROM
from kgbuilder.extraction.local.facts import claim, fits
from kgbuilder.extraction.local.scene import Scene
from kgbuilder.names import tidy
from kgbuilder.records import Entity, Span
from kgbuilder.schema import Schema

MAX_GAP = 50
_VERB = re.compile(
    r"\b(?:(?P<DEPENDS_ON>(?:depends?|rel(?:y|ies)|based|built|builds?) (?:up)?on|require[sd]?|use[sd]|needs)"
    r"|(?P<REPLACES>(?:replace|supersede|obsolete)[sd]?|successor (?:to|of))"
    r"|(?P<IMPLEMENTS>(?:implement|support)(?:s|ed)?|implementation of|conforms? to|compl(?:y|ies) with))"
    r"(?P<passive> by)?\b"
)
_PROSE = re.compile(r"[\w\s,`'’*-]+")
_AND = re.compile(r"[`*]*(?:,|,? and) [`*]*")


def suggested_facts(scene: Scene, cast: list[tuple[Span, Entity]], schema: Schema) -> Iterator[TaggedRelation]:
    subject, verb = None, None
    for (left, before), (right, other) in pairwise(cast):
        gap, evidence = scene.text((left[1], right[0])), scene.evidence(left, right)
        if not _AND.fullmatch(re.sub(r"\s+", " ", gap)):  # In "needs A and B", the verb reaches B too.
            is_near = len(evidence) == 1 and len(tidy(gap)) <= MAX_GAP and _PROSE.fullmatch(gap)
            subject, verb = before, [None, *_VERB.finditer(tidy(gap))][-1] if is_near else None
        if subject and verb and subject is not other and right[0] >= scene.start:
            kind = next(name for name, words in verb.groupdict().items() if words)
            source, target = (other, subject) if verb["passive"] else (subject, other)
            if fits(schema, source.type, kind, target.type):
                yield claim(source, kind, target, DOUBTFUL_FROM, evidence)
