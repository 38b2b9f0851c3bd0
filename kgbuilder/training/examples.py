"""Records as the labelled windows that the reader learns from."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from kgbuilder.dates import iso_date
from kgbuilder.evaluation.extraction import Labelled
from kgbuilder.models.reader.card import CATEGORIES, ENDED, QUALIFIERS, SAME, SINCE, UNTIL, Card
from kgbuilder.models.reader.fitting import Example
from kgbuilder.models.reader.windows import Window, windows
from kgbuilder.names import is_pronoun
from kgbuilder.reading.segments import sentences
from kgbuilder.records import Relation
from kgbuilder.schema import AGREEMENT, KINDS_OF_THING, THEME, THING, built_in_schema


def card_for(records: list[Labelled]) -> Card:
    kinds = {entity.type for record in records for entity in record.entities} - {"", THEME}
    # For each type, how often the agreement is its source, its target, or neither.
    uses: dict[str, Counter[bool | None]] = defaultdict(Counter)
    for record in records:
        agreement = _agreement(record)
        for relation in record.relations:
            uses[relation.type][{relation.source: True, relation.target: False}.get(agreement)] += 1
    usual = {kind: counts.most_common(1)[0][0] for kind, counts in sorted(uses.items())}
    roles = {kind: is_source for kind, is_source in usual.items() if is_source is not None}
    return Card(entity_types=sorted(kinds), labels=[*QUALIFIERS, *usual], roles=roles)


def examples(record: Labelled, card: Card, tokenizer: Any) -> Iterator[Example]:
    marked = sorted((span, entity.id) for entity in record.entities if entity.type != THEME for span in entity.mentions)
    kinds = {entity.id: entity.type for entity in record.entities}
    labels = {label: number for number, label in enumerate(card.labels)}
    checked = [
        n for label, n in labels.items() if label != SAME and (record.checked is None or label in record.checked)
    ]
    facts = defaultdict(list)
    for relation, source, target, label in _facts(record, card):
        facts[source].append((relation, target, labels[label]))
    for window in windows(record.text, [start for start, _ in sentences(record.text)], tokenizer):
        start, end = window.spans[0][0], window.spans[-1][1]
        inside = marked[bisect_left(marked, ((start, 0), "")) : bisect_left(marked, ((end, 0), ""))]
        named = _word_ranges([m for m in inside if m[0][1] <= end and not is_pronoun(record.quote(m[0]))], window)
        numbers = {name: number for number, name in enumerate(dict.fromkeys(named.values()))}
        here: list[tuple[int, int, int]] = []
        elsewhere: list[tuple[int, int, int]] = []
        for source in numbers:
            for relation, target, kind in facts[source]:
                if target in numbers:
                    is_here = not relation.evidence or start <= relation.evidence[-1][0] < end
                    (here if is_here else elsewhere).append((numbers[source], numbers[target], kind))
        yield Example(
            window=window,
            category=CATEGORIES.index(record.category),
            mentions={words: numbers[name] for words, name in named.items()},
            types=[_possible_types(kinds[name], card) for name in numbers],
            facts=here,
            unknown=elsewhere,
            checked=checked,
            has_all_entities=record.coverage == "all",
            has_all_facts=record.coverage != "pair",
        )


def _agreement(record: Labelled) -> str:
    return next((entity.id for entity in record.entities if entity.type == AGREEMENT), "")


def _facts(record: Labelled, card: Card) -> Iterator[tuple[Relation, str, str, str]]:
    dates = {iso_date(record.quote(e.mentions[0])): e.id for e in record.entities if e.type == "Date" and e.mentions}
    for relation in record.relations:
        source, target = relation.source, relation.target
        if relation.type in card.roles:
            if _agreement(record) not in {source, target}:
                continue
            source = target = target if card.roles[relation.type] else source
        pairs = [(source, target)] + [(target, source)] * built_in_schema().is_symmetric(relation.type)
        for pair in pairs:
            yield relation, *pair, relation.type
            if relation.ended:
                yield relation, *pair, ENDED
        for date, label in ((relation.valid_from, SINCE), (relation.valid_to, UNTIL)):
            if date and date in dates:
                yield from ((relation, end, dates[date], label) for end in (source, target))


def _word_ranges(marked: list[tuple[tuple[int, int], str]], window: Window) -> dict[tuple[int, int], str]:
    """Mentions by their words. Of two that overlap, the one that starts first, or else the longer, is kept."""
    starts, ends = zip(*window.spans, strict=True)
    ranges: dict[tuple[int, int], str] = {}
    reached = -1
    for (start, end), name in sorted(marked, key=lambda mention: (mention[0][0], -mention[0][1])):
        first, last = bisect_right(ends, start), bisect_left(starts, end) - 1
        if reached < first <= last:
            ranges[first, last], reached = name, last
    return ranges


def _possible_types(kind: str, card: Card) -> dict[int, float]:
    """A Thing may well be a Work or a Product that its labeller had no word for."""
    weights = {kind: 1.0} | (dict.fromkeys(KINDS_OF_THING, 0.6) if kind == THING else {})
    return {card.entity_types.index(name): weight for name, weight in weights.items() if name in card.entity_types}
