"""Bringing the touched entities and facts up to date, while reading as few of their inputs as will do."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from kgbuilder.identity.clusters import Member
from kgbuilder.ingestion.derive import SHOWN, entity_row, fact_rows
from kgbuilder.store.database import Row
from kgbuilder.store.transaction import NamedFact, Pair, Tally, Transaction, oriented


@dataclass(frozen=True)
class Refresh:
    graph: Transaction
    # The documents that were written or removed, and the readings that they have now.
    documents: Collection[str]
    readings: list[Row]
    # The variants in view, with the entities that they had; and the entities that they have now.
    members: Mapping[str, Member]
    entity_of: Mapping[str, str]

    @cached_property
    def moved(self) -> list[str]:
        """The stored variants that go to another entity."""
        return [name for name, m in self.members.items() if m.entity and m.entity != self.entity_of[name]]

    def entities(self, touched: Iterable[str]) -> list[Row]:
        """The rows of these entities. Call it before the variants are moved."""
        groups: dict[str, list[Member]] = {entity: [] for entity in {*touched, *self._regrouped}}
        for name, member in self.members.items():
            groups.get(self.entity_of[name], []).append(member)
        hubs = [entity for entity, group in groups.items() if sum(m.documents for m in group) > SHOWN]
        bases = {e: basis for e, basis in self.graph.bases(hubs).items() if self._holds(basis, e)}
        variants = [m.variant.id for e, group in groups.items() if e not in bases for m in group if m.entity]
        earlier = self.graph.details(variants) + self.graph.details_in(bases)
        details = defaultdict(list)
        for row in earlier:
            if row["document"] not in self.documents:
                details[self.entity_of[row["variant"]]].append(row)
        for row in self.readings:
            for named in row["entities"]:
                place = {"document": row["id"], "position": named["properties"]["start"]}
                details[self.entity_of[named["variant"]]].append(named["properties"] | place)
        return [entity_row(entity, group, details[entity]) for entity, group in groups.items() if group]

    def facts(self, removed: Tally, moved: Collection[Pair]) -> tuple[list[Row], dict[NamedFact, NamedFact]]:
        """Remove the touched edges. Returns the rows of those to make, and the old ones' names by their ids.
        `removed` is what the documents stated before, and `moved` what moved variants' documents state."""
        own = self._own_statements()
        pairs = {*removed, *moved, *own}
        with_old_ends = {pair for pair in pairs if self._new.isdisjoint((pair.first, pair.second))}
        edges = self.graph.remove_facts({*removed, *moved, *with_old_ends})
        bases, totals = {}, defaultdict[Pair, Counter[bool]](Counter)
        for edge in edges:
            pair, forward = oriented(*edge["ids"])
            if self._holds(edge["basis"], pair.first, pair.second):
                bases[pair] = edge["basis"]
                totals[pair][forward] = edge["statements"]
        earlier = self.graph.statements(with_old_ends - bases.keys()) | self.graph.statements_in(bases)
        rows = []
        for pair in pairs:
            others = [row for row in earlier.get(pair, ()) if row["document"] not in self.documents]
            counted = own[pair] if pair in bases else own[pair] + others
            totals[pair].update(statement["forward"] for statement in counted)
            totals[pair].subtract(removed.get(pair, ()) if pair in bases else ())
            rows += fact_rows(pair, others + own[pair], totals[pair])
        return rows, {tuple(edge["ids"]): tuple(edge["names"]) for edge in edges}

    @cached_property
    def _regrouped(self) -> set[str]:
        return {entity for name in self.moved for entity in (str(self.members[name].entity), self.entity_of[name])}

    @cached_property
    def _new(self) -> set[str]:
        """The entities that no other document names."""
        return {*self.entity_of.values()} - {self.entity_of[name] for name, m in self.members.items() if m.entity}

    def _holds(self, basis: list[str] | None, *entities: str) -> bool:
        is_regrouped = not self._regrouped.isdisjoint(entities)
        return basis is not None and not is_regrouped and not any(name in self.documents for name in basis)

    def _own_statements(self) -> dict[Pair, list[Row]]:
        found = defaultdict(list)
        for row in self.readings:
            for stated in row["statements"]:
                given = {key: value for key, value in stated["properties"].items() if value is not None}
                source, target = self.entity_of[stated["source"]], self.entity_of[stated["target"]]
                if source != target:
                    pair, forward = oriented(source, given["type"], target)
                    found[pair].append({**given, "document": row["id"], "forward": forward})
        return found
