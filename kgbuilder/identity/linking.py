"""Finding each new variant's candidates through the indexes, and following the stored links."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from kgbuilder.identity.clusters import Ends, Member, Verdict
from kgbuilder.identity.context import Context
from kgbuilder.identity.keys import held_keys, sought_keys
from kgbuilder.identity.letters import name_vector
from kgbuilder.identity.matching import match
from kgbuilder.identity.variants import Variant, stored_variant
from kgbuilder.schema import VALUE_TYPES
from kgbuilder.store.transaction import Transaction

MIN_COSINE = 0.6
# How many of a batch's names are compared with the rest at once.
BLOCK = 256
# Without a limit, the links of a name that is spelt in very many ways would grow with the square of their number.
MAX_HOLDERS = 50
EVERY_HOLDER = 2**31 - 1
# The documents from which a variant's context is taken.
CONTEXT_DOCUMENTS = 20


@dataclass(frozen=True)
class Linked:
    """The variants that the graph does not have yet, with their keys, vectors and links."""

    variants: list[Variant] = field(default_factory=list)
    keys: dict[str, list[str]] = field(default_factory=dict)
    vectors: dict[str, list[float]] = field(default_factory=dict)
    links: list[Ends] = field(default_factory=list)


def link(variants: list[Variant], graph: Transaction, neighbours: int) -> Linked:
    distinct = {variant.id: variant for variant in variants}
    stored = graph.stored_variants(distinct)
    new = [variant for variant in distinct.values() if variant.id not in stored]
    embedded = [variant for variant in new if variant.spellings and variant.type not in VALUE_TYPES]
    vectors = np.array([name_vector(variant.spellings[0]) for variant in embedded])
    keys = {variant.id: held_keys(variant) for variant in new}
    pairs = [*_sharing_a_key(new, keys, graph), *(_near(embedded, vectors, graph, neighbours) if neighbours else ())]
    candidates = {frozenset((one.id, other.id)): (one, other) for one, other in pairs if one.id != other.id}
    links = [(found.first, found.second) for pair in candidates.values() if (found := match(*pair))]
    return Linked(
        new, keys, {variant.id: vector for variant, vector in zip(embedded, vectors.tolist(), strict=True)}, links
    )


def linked_members(seeds: Collection[str], graph: Transaction) -> tuple[dict[str, Member], dict[Ends, Verdict]]:
    """Everything that a chain of links reaches from these variants, and each link's stored verdict."""
    members: dict[str, Member] = {}
    links: dict[Ends, Verdict] = {}
    frontier = set(seeds)
    while rows := graph.linked_variants(frontier, documents=CONTEXT_DOCUMENTS):
        for row in rows:
            context = Context(*(frozenset(x for part in row["context"] for x in part[n]) for n in range(3)))
            variant = stored_variant(row["profile"])
            members[row["id"]] = Member(variant, row["entity"], row["documents"], context)
            for other, *verdict in row["links"]:
                links[min(row["id"], other), max(row["id"], other)] = Verdict(*verdict)
        frontier = {other for row in rows for other, *_ in row["links"]} - members.keys()
    return members, links


def _sharing_a_key(
    new: list[Variant], held: dict[str, list[str]], graph: Transaction
) -> Iterator[tuple[Variant, Variant]]:
    sought = [(variant, sought_keys(variant), EVERY_HOLDER if variant.known else MAX_HOLDERS) for variant in new]
    holders = defaultdict(list)
    for limit in (MAX_HOLDERS, EVERY_HOLDER):
        wanted = {key for _, keys, own_limit in sought if own_limit == limit for key in keys}
        for row in graph.variants_by_key(wanted, limit=limit):
            holders[row["key"]].append(stored_variant(row["profile"]))
    for variant, keys, limit in sought:
        yield from ((variant, other) for key in keys for other in holders[key][:limit])
        for key in held[variant.id]:
            holders[key].append(variant)


def _near(
    new: list[Variant], vectors: NDArray[np.float32], graph: Transaction, neighbours: int
) -> Iterator[tuple[Variant, Variant]]:
    for row in graph.variants_by_vector(vectors.tolist(), neighbours=neighbours, min_cosine=MIN_COSINE):
        yield new[row["position"]], stored_variant(row["profile"])
    # The index does not see its own transaction's writes, so the batch is searched in memory.
    for start in range(0, len(new), BLOCK):
        block = vectors[start : start + BLOCK] @ vectors[: start + BLOCK].T
        for position, cosines in enumerate(block, start):
            close = np.flatnonzero(cosines[:position] >= MIN_COSINE)
            yield from ((new[position], new[other]) for other in close[np.argsort(-cosines[close])[:neighbours]])
