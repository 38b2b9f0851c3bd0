"""Finding each new variant's candidates through the indexes, and linking those that match."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kgbuilder.identity.matching import Link, match
from kgbuilder.identity.variants import Variant
from kgbuilder.models.embeddings import Embedder
from kgbuilder.schema import VALUE_TYPES
from kgbuilder.store.transaction import Transaction

NEIGHBOURS = 10
MIN_COSINE = 0.5


@dataclass(frozen=True)
class Linked:
    """The variants that the graph does not have yet, with their vectors and links."""

    variants: list[Variant]
    vectors: dict[str, list[float]]
    links: list[Link]


def link(variants: list[Variant], graph: Transaction, embedder: Embedder) -> Linked:
    distinct = {variant.id: variant for variant in variants}
    known = graph.known_variants(distinct)
    new = [variant for variant in distinct.values() if variant.id not in known]
    embedded = [variant for variant in new if not variant.document and variant.type not in VALUE_TYPES]
    vectors = embedder.embed([variant.name for variant in embedded])
    pairs = [*_sharing_a_key(new, graph), *_near(embedded, vectors, graph)]
    candidates = {frozenset((one.id, other.id)): (one, other) for one, other in pairs if one.id != other.id}
    links = [found for pair in candidates.values() if (found := match(*pair))]
    return Linked(new, {variant.id: vector for variant, vector in zip(embedded, vectors, strict=True)}, links)


def _sharing_a_key(new: list[Variant], graph: Transaction) -> Iterator[tuple[Variant, Variant]]:
    holders = defaultdict(list)
    for row in graph.variants_by_key({key for variant in new for key in variant.keys}):
        holders[row["key"]].append(Variant.model_validate_json(row["profile"]))
    for variant in new:
        for key in variant.keys:
            yield from ((variant, other) for other in holders[key])
            holders[key].append(variant)


def _near(new: list[Variant], vectors: list[list[float]], graph: Transaction) -> Iterator[tuple[Variant, Variant]]:
    for row in graph.variants_by_vector(vectors, neighbours=NEIGHBOURS, min_cosine=MIN_COSINE):
        yield new[row["position"]], Variant.model_validate_json(row["profile"])
    # The index does not see its own transaction's writes, so the batch is searched in memory.
    matrix = np.array(vectors, dtype=np.float32)
    for position, variant in enumerate(new):
        cosines = matrix[:position] @ matrix[position]
        close = np.flatnonzero(cosines >= MIN_COSINE)
        yield from ((variant, new[other]) for other in close[np.argsort(-cosines[close])[:NEIGHBOURS]])
