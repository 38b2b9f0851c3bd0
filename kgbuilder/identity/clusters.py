"""From links to entities: which variants form one, and which id it keeps."""

import uuid
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from kgbuilder.identity.matching import Link, conflict
from kgbuilder.identity.variants import Variant
from kgbuilder.store.transaction import Transaction


@dataclass(frozen=True)
class Member:
    variant: Variant
    entity: str | None
    documents: int


def linked_members(seeds: Collection[str], graph: Transaction) -> tuple[dict[str, Member], set[Link]]:
    """Everything that a chain of links reaches from these variants."""
    members: dict[str, Member] = {}
    links: set[Link] = set()
    frontier = set(seeds)
    while rows := graph.linked_variants(frontier):
        for row in rows:
            members[row["id"]] = Member(Variant.model_validate_json(row["profile"]), row["entity"], row["documents"])
            for other, score, reason in row["links"]:
                links.add(Link(min(row["id"], other), max(row["id"], other), score, reason))
        frontier = {other for row in rows for other, _, _ in row["links"]} - members.keys()
    return members, links


def cluster(variants: Mapping[str, Variant], links: Collection[Link]) -> list[list[str]]:
    """Follow links, strongest first, unless that joins two that conflict. The order of arrival plays no part."""
    groups = {name: [name] for name in variants}
    for link in sorted(links, key=lambda link: (-link.score, link.first, link.second)):
        small, large = sorted((groups[link.first], groups[link.second]), key=len)
        if small is not large and not any(conflict(variants[a], variants[b]) for a in small for b in large):
            large += small
            groups.update(dict.fromkeys(small, large))
    return sorted(sorted(group) for name, group in groups.items() if group[0] == name)


def assign_ids(groups: list[list[str]], members: Mapping[str, Member], inherited: Mapping[str, str]) -> dict[str, str]:
    """Each variant's entity. An id goes to the group with most of its documents, or else to one that inherits it."""
    claims: Counter[tuple[int, str]] = Counter()
    for number, group in enumerate(groups):
        for name in group:
            if entity := members[name].entity:
                claims[number, entity] += members[name].documents
            elif name in inherited:
                claims[number, inherited[name]] += 0
    ids: dict[int, str] = {}
    taken: set[str] = set()
    for (number, entity), _ in claims.most_common():
        if number not in ids and entity not in taken:
            ids[number] = entity
            taken.add(entity)
    for number in range(len(groups)):
        ids.setdefault(number, str(uuid.uuid4()))
    return {name: ids[number] for number, group in enumerate(groups) for name in group}
