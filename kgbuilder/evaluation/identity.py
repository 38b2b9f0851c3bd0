"""How well the graph's entities agree with labels of what each mention really names."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from kgbuilder.errors import ConfigurationError
from kgbuilder.names import name_key
from kgbuilder.records import Document, Failure, Part, Record


class Label(Part):
    start: int
    end: int
    entity: str


class Labels(Document):
    mentions: list[Label]


class _Item(NamedTuple):
    document: str
    spelling: str
    truth: str


def identity_scores(given: Iterable[Labels | Failure], records: Iterable[Record]) -> dict[str, Any]:
    """An item is a spelling of a true entity in one document. One that the graph lacks stands alone."""
    labelled: dict[str, Labels] = {}
    for row in given:
        if isinstance(row, Failure):
            raise ConfigurationError(f"{row.document}: {row.message} See docs/identity.md for the form of labels.")
        labelled[row.id] = row
    owners = {}
    for record in (record for record in records if record.id in labelled):
        if record.text != labelled[record.id].text:
            raise ConfigurationError(f"The labels of {record.id!r} are for another text. Load that, or label this.")
        owners[record.id] = {span: entity.id for entity in record.entities for span in entity.mentions}
    guesses: dict[_Item, Hashable] = {}
    for row in labelled.values():
        for label in row.mentions:
            item = _Item(row.id, name_key(row.text[label.start : label.end]), label.entity)
            guesses.setdefault(item, owners.get(row.id, {}).get((label.start, label.end), item))
    if not owners or not guesses:
        raise ConfigurationError("No labelled mention is in a document of this project. Load or ingest them first.")
    counts = {"documents": len(owners), "missing_documents": len(labelled) - len(owners)}
    return {**counts, "b_cubed": _b_cubed(guesses), "alias_pairs": _alias_pairs(guesses)}


def _b_cubed(guesses: dict[_Item, Hashable]) -> dict[str, float]:
    """For each item, how much of its cluster is right, and how much of its true cluster was found (Bagga, Baldwin)."""
    both = Counter((item.truth, guess) for item, guess in guesses.items())
    true, found = Counter(item.truth for item in guesses), Counter(guesses.values())
    precision = sum(count**2 / found[guess] for (_, guess), count in both.items())
    recall = sum(count**2 / true[truth] for (truth, _), count in both.items())
    return _scores(precision / len(guesses), recall / len(guesses))


def _alias_pairs(guesses: dict[_Item, Hashable]) -> dict[str, float]:
    """Pairs of different spellings in one cluster."""

    def pairs(members: set[tuple[Hashable, str]]) -> int:
        return sum(size * (size - 1) // 2 for size in Counter(cluster for cluster, _ in members).values())

    right = pairs({((item.truth, guess), item.spelling) for item, guess in guesses.items()})
    found = pairs({(guess, item.spelling) for item, guess in guesses.items()})
    wanted = pairs({(item.truth, item.spelling) for item in guesses})
    return _scores(right / found if found else 1, right / wanted if wanted else 1)


def _scores(precision: float, recall: float) -> dict[str, float]:
    f1 = 2 * precision * recall / (precision + recall) if precision else 0
    return {"precision": round(precision, 3), "recall": round(recall, 3), "f1": round(f1, 3)}
