"""A second opinion, from the entailment model, on facts that the reader only suspects."""

from kgbuilder.extraction.extractor import TaggedRelation
from kgbuilder.extraction.local.scene import Scene
from kgbuilder.names import tidy
from kgbuilder.records import Entity, Span

DOUBTFUL_FROM, DOUBTFUL_BELOW = 0.2, 0.7
# In a longer "sentence", such as an address block, the entailment model agrees with anything.
MAX_EVIDENCE = 400
# Lower than for a user's pattern, which has no reader to agree with it.
EVEN_AT = 0.987
_SAYS = {
    "BORN_IN": "was born in",
    "BORN_ON": "was born on",
    "DIED_IN": "died in",
    "DIED_ON": "died on",
    "LIVES_IN": "lives in",
    "CITIZEN_OF": "is a citizen of",
    "SPOUSE_OF": "is married to",
    "SIBLING_OF": "is a sibling of",
    "CHILD_OF": "is a child of",
    "EDUCATED_AT": "studied at",
    "WORKS_FOR": "works for",
    "MEMBER_OF_PARTY": "is a member of the party",
    "RECEIVED_AWARD": "won",
    "LED_BY": "is led by",
    "FOUNDED_BY": "was founded by",
    "FOUNDED_ON": "was founded in",
    "HEADQUARTERED_IN": "is based in",
    "OWNED_BY": "is owned by",
    "LOCATED_IN": "is located in",
    "CREATED_BY": "was created by",
    "PUBLISHED_ON": "was released in",
    "DEPENDS_ON": "depends on",
    "REPLACES": "replaces",
    "IMPLEMENTS": "implements",
}


def reconsidered(facts: list[TaggedRelation], scene: Scene, cast: list[tuple[Span, Entity]]) -> list[TaggedRelation]:
    """The same facts, with a higher confidence for those that their evidence clearly entails."""
    checks = {}
    for number, fact in enumerate(facts):
        evidence = " ".join(tidy(scene.text(span)) for span in fact.evidence)
        names = {e.id: tidy(scene.text(s)) for s, e in cast if any(a <= s[0] < b for a, b in fact.evidence)}
        is_doubtful = DOUBTFUL_FROM <= fact.confidence < DOUBTFUL_BELOW and len(evidence) <= MAX_EVIDENCE
        if is_doubtful and fact.type in _SAYS and {fact.source, fact.target} <= names.keys():
            checks[number] = evidence, f"{names[fact.source]} {_SAYS[fact.type]} {names[fact.target].rstrip('.')}."
    opinions = dict(zip(checks, scene.memory.entailment(list(checks.values()), even_at=EVEN_AT), strict=True))
    return [
        fact.model_copy(update={"confidence": max(fact.confidence, round(opinions.get(number, 0), 3))})
        for number, fact in enumerate(facts)
    ]
