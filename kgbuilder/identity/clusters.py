"""From links to entities. The result depends on the variants and their links, not on the order in which they came."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from kgbuilder.identity.context import Context
from kgbuilder.identity.matching import Match, Rank, in_context, match
from kgbuilder.identity.variants import Variant

# A name that fits this nearly as well as the best is its rival.
RIVALRY = 1.5
Outcome = Literal["joined", "implied", "review", "different"]
Ends = tuple[str, str]


@dataclass(frozen=True)
class Rules:
    same: float
    review: float
    # How many candidates the vector index gives.
    neighbours: int


@dataclass(frozen=True)
class Member:
    variant: Variant
    entity: str | None = None
    documents: int = 1
    context: Context = field(default_factory=Context)


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    score: float
    reason: str


@dataclass(eq=False)
class _Group:
    variants: list[str]
    marks: set[tuple[str, str]]
    sides: set[tuple[str, str]]
    is_pinned: bool


def cluster(
    members: Mapping[str, Member], links: Iterable[Ends], rules: Rules
) -> tuple[list[list[str]], dict[Ends, Verdict]]:
    """The groups of variants that are one entity each, and what became of each link."""
    found = {ends: _weighed(members[ends[0]], members[ends[1]], rules) for ends in links}
    matches = sorted(filter(None, found.values()), key=lambda m: (m.rank, -m.score, m.first, m.second))
    grouping = _Grouping(members, matches)
    joined = set()
    strong = [m for m in matches if m.score >= rules.same or m.rank is not Rank.SCORED]
    for waiting in ([m for m in strong if m.rank is not Rank.SCORED], [m for m in strong if not m.vague], strong):
        # Each join may leave some other vague name with one entity to choose from.
        while done := [m for m in waiting if grouping.join(m)]:
            joined.update(done)

    def verdict(m: Match | None) -> Verdict:
        if not m:
            return Verdict("different", 0.0, "nothing speaks for it")
        if grouping.of[m.first] is grouping.of[m.second]:
            return Verdict("joined" if m in joined else "implied", m.score, m.reason)
        is_open = m.score >= rules.review and not grouping.is_ruled_out(m)
        rivals = "; it fits another entity too" * (not grouping.is_only_choice(m))
        return Verdict("review" if is_open else "different", m.score, m.reason + rivals)

    groups = sorted(sorted(group.variants) for group in set(grouping.of.values()))
    return groups, {ends: verdict(m) for ends, m in found.items()}


def _weighed(one: Member, other: Member, rules: Rules) -> Match | None:
    found = match(one.variant, other.variant)
    # Context only settles what names leave open, so that a sure link reads the same whatever documents come and go.
    return in_context(found, one.context, other.context) if found and found.score < rules.same else found


class _Grouping:
    def __init__(self, members: Mapping[str, Member], matches: list[Match]) -> None:
        self.of = {
            name: _Group([name], set(m.variant.marks.items()), set(m.variant.sides.items()), bool(m.variant.pin))
            for name, m in members.items()
        }
        self._choices: dict[str, list[tuple[float, str]]] = defaultdict(list)
        for m in matches:
            for end in m.vague:
                self._choices[end].append((m.fit, m.first if end == m.second else m.second))

    def join(self, m: Match) -> bool:
        small, large = sorted((self.of[m.first], self.of[m.second]), key=lambda group: len(group.variants))
        if small is large:
            return False
        are_settled = m.rank is Rank.SCORED and small.is_pinned and large.is_pinned
        if m.rank is not Rank.DECIDED and (are_settled or self._conflict(m) or not self.is_only_choice(m)):
            return False
        large.variants += small.variants
        large.marks |= small.marks
        large.sides |= small.sides
        large.is_pinned |= small.is_pinned
        self.of.update(dict.fromkeys(small.variants, large))
        return True

    def is_only_choice(self, m: Match) -> bool:
        return all(self._best_fits(end) <= {self.of[m.first if end == m.second else m.second]} for end in m.vague)

    def is_ruled_out(self, m: Match) -> bool:
        """By a conflict, or because its vague end has found its entity elsewhere."""
        return self._conflict(m) or any(self.of[end] in self._best_fits(end) for end in m.vague)

    def _conflict(self, m: Match) -> bool:
        one, other = self.of[m.first], self.of[m.second]
        return _differ(one.sides, other.sides) or (m.rank is Rank.SCORED and _differ(one.marks, other.marks))

    def _best_fits(self, end: str) -> set[_Group]:
        own = self.of[end]
        choices = [(fit, self.of[other]) for fit, other in self._choices[end]]
        possible = {group for group in {group for _, group in choices} if not _differ(own.marks, group.marks)}
        best = max((fit for fit, group in choices if group in possible), default=0)
        return {group for fit, group in choices if group in possible and fit >= best - RIVALRY}


def _differ(one: Collection[tuple[str, str]], other: Collection[tuple[str, str]]) -> bool:
    """Whether they have a trait in common, and no value of it. A group that people merged may hold several."""
    agreed = {trait for trait, value in one if (trait, value) in other}
    return bool({trait for trait, _ in one} & {trait for trait, _ in other} - agreed)


def assign_ids(groups: list[list[str]], members: Mapping[str, Member], inherited: Mapping[str, str]) -> dict[str, str]:
    """Each variant's entity. An id goes to the group that is pinned to it, else to the one with most of its documents,
    else to one that inherits it."""
    pinned, claims = [], Counter[tuple[int, str]]()
    for number, group in enumerate(groups):
        for name in group:
            member = members[name]
            if member.variant.pin:
                pinned.append((not member.variant.known, number, member.variant.pin))
            if entity := member.entity or inherited.get(name):
                claims[number, entity] += member.documents if member.entity else 0
    ids: dict[int, str] = {}
    taken: set[str] = set()
    for number, entity in [claim[1:] for claim in sorted(pinned)] + [claim for claim, _ in claims.most_common()]:
        if number not in ids and entity not in taken:
            ids[number] = entity
            taken.add(entity)
    for number in range(len(groups)):
        ids.setdefault(number, str(uuid.uuid4()))
    return {name: ids[number] for number, group in enumerate(groups) for name in group}
