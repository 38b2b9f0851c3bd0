"""Relation types that the reader never learned: each candidate fact is put, as a sentence, to an entailment model."""

import re
from collections.abc import Iterator
from itertools import permutations

from kgbuilder.extraction.extractor import TaggedRelation
from kgbuilder.extraction.local.facts import REFERS_BACK, claim
from kgbuilder.extraction.local.scene import Scene
from kgbuilder.names import tidy
from kgbuilder.records import Entity, Span
from kgbuilder.schema import RelationSpec

# Each further entity in a sentence costs a check with every other.
MAX_ENTITIES = 8
EVEN_AT = 0.9945
_ENDED = re.compile(r"(?i)\b(previously|formerly|no longer|used to)\b")
_SINCE, _UNTIL = (re.compile(rf"(?i)\b{cue}\s+(?:\w+\s+){{0,2}}?(\d{{4}})\b") for cue in ("since", "(?:until|till)"))


def entailed_facts(
    scene: Scene, cast: list[tuple[Span, Entity]], specs: dict[str, RelationSpec], min_confidence: float
) -> Iterator[TaggedRelation]:
    for previous, sentence in zip([None, *scene.sentences], scene.sentences, strict=False):
        if sentence[0] < scene.start:
            continue
        here = _named(scene, cast, sentence)
        before = _named(scene, cast, previous) if previous and REFERS_BACK.search(scene.text(sentence)) else {}
        present = list((here | {key: value for key, value in before.items() if key not in here}).values())
        best: dict[tuple[str, frozenset[str]], TaggedRelation] = {}
        candidates, checks = [], []
        for (source, left), (target, right) in permutations(present[:MAX_ENTITIES], 2):
            inside = (source.id in here) + (target.id in here)
            evidence = [previous, sentence] if previous and inside == 1 else [sentence]
            for kind, spec in specs.items():
                if inside and spec.pattern and spec.joins(source.type, target.type):
                    candidates.append((source, kind, target, evidence))
                    checks.append((tidy(scene.text((evidence[0][0], sentence[1]))), _fill(spec.pattern, left, right)))
        for (source, kind, target, evidence), score in zip(
            candidates, scene.memory.entailment(checks, even_at=EVEN_AT), strict=True
        ):
            # The model often accepts both directions; only the likelier is kept.
            key = (kind, frozenset((source.id, target.id)))
            if score >= (best[key].confidence if key in best else min_confidence):
                best[key] = claim(source, kind, target, score, evidence)
        yield from (fact.model_copy(update=_period(scene.text(sentence))) for fact in best.values())


def _period(sentence: str) -> dict[str, object]:
    since, until = (match[1] if (match := cue.search(sentence)) else "" for cue in (_SINCE, _UNTIL))
    return {"valid_from": since, "valid_to": until, "ended": bool(_ENDED.search(sentence))}


def _named(scene: Scene, cast: list[tuple[Span, Entity]], sentence: Span) -> dict[str, tuple[Entity, str]]:
    return {
        entity.id: (entity, tidy(scene.text(span))) for span, entity in cast if sentence[0] <= span[0] < sentence[1]
    }


def _fill(pattern: str, source: str, target: str) -> str:
    return (
        re.sub(r"\{(source|target)\}", lambda end: source if end[1] == "source" else target, pattern.rstrip(".")) + "."
    )
