"""What a run did."""

from collections import Counter
from typing import Any, Literal

from pydantic import BaseModel

from kgbuilder.records import Failure, Record
from kgbuilder.store.transaction import NamedFact

SAMPLE_SIZE = 6
MAX_WARNINGS = 100
MAX_CHANGES = 100


class SampleFact(BaseModel):
    source: str
    type: str
    target: str
    quote: str
    document: str


class FactChange(BaseModel):
    change: Literal["added", "retracted"]
    source: str
    type: str
    target: str


class Report(BaseModel):
    """`entities` and `relations` count what the documents written in this run contain, before linking."""

    added: int = 0
    replaced: int = 0
    renamed: int = 0
    removed: int = 0
    unchanged: int = 0
    # Stale documents that were left for a later sync.
    postponed: int = 0
    facts_added: int = 0
    facts_retracted: int = 0
    changes: list[FactChange] = []
    entities: int = 0
    relations: int = 0
    failures: list[Failure] = []
    skipped: list[str] = []
    dropped: dict[str, int] = {}
    warnings: list[str] = []
    sample: list[SampleFact] = []
    usage: dict[str, int] = {"calls": 0, "cached": 0, "input_tokens": 0, "output_tokens": 0}
    # Why the run ended before its last document, if it did.
    stopped: str | None = None
    shadow: dict[str, Any] | None = None

    def _count_facts(self, balance: Counter[NamedFact]) -> None:
        added, retracted = +balance, -balance
        self.facts_added, self.facts_retracted = added.total(), retracted.total()
        self.changes = [
            FactChange(change="added" if facts is added else "retracted", source=source, type=kind, target=target)
            for facts in (added, retracted)
            for source, kind, target in sorted(facts)[:MAX_CHANGES]
        ]

    def _count(self, record: Record, *, replaced: bool) -> None:
        self.added += not replaced
        self.replaced += replaced
        self.entities += len(record.entities)
        self.relations += len(record.relations)
        self.dropped = dict(Counter(self.dropped) + Counter(record.dropped))
        self.warnings += [f"{record.id}: {gap}" for gap in record.gaps][: max(MAX_WARNINGS - len(self.warnings), 0)]
        names = {entity.id: entity.name for entity in record.entities}
        for relation in sorted(record.relations, key=lambda relation: -relation.confidence):
            is_fresh = all(fact.type != relation.type for fact in self.sample)
            is_fair = sum(fact.document == record.id for fact in self.sample) < 2
            if is_fresh and is_fair and len(self.sample) < SAMPLE_SIZE:
                ends = {"source": names[relation.source], "target": names[relation.target]}
                quote = record.quote(*relation.evidence)
                self.sample.append(SampleFact(**ends, type=relation.type, quote=quote, document=record.id))
