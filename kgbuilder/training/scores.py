"""How well a trained model does on records that it has not seen, through the whole extraction pipeline."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from kgbuilder.extraction.local.extractor import LocalExtractor
from kgbuilder.extraction.pipeline import Pipeline
from kgbuilder.models.meter import Meter
from kgbuilder.models.reader.storage import read_card
from kgbuilder.records import Document, Record
from kgbuilder.schema import THEME, built_in_schema
from kgbuilder.settings import Settings
from kgbuilder.training.examples import Labelled


def held_out_scores(records: list[Labelled], folder: Path) -> dict[str, Any]:
    """An entity is right if it has a labelled mention and that one's type; a relation, if its ends and type are."""
    schema, settings = built_in_schema(), Settings.model_validate({})
    pipeline = Pipeline(LocalExtractor(folder, schema, None), schema, settings, Meter(settings, "train"))
    complete = [record for record in records if record.coverage != "pair"]
    taught = set(read_card(folder).relation_types)
    entities: Counter[str] = Counter()
    relations: dict[str, Counter[str]] = defaultdict(Counter)
    for gold, found in zip(
        complete, pipeline.extract_all(Document(id=r.id, text=r.text) for r in complete), strict=True
    ):
        found = found if isinstance(found, Record) else Record(id=gold.id, text=gold.text)
        owner = {span: entity.id for entity in gold.entities for span in entity.mentions}
        ids = {e.id: next((owner[span] for span in e.mentions if span in owner), f"?{e.id}") for e in found.entities}
        if gold.coverage == "all":
            named = {(e.id, e.type) for e in gold.entities if e.type != THEME}
            _tally(entities, named, {(ids[e.id], e.type) for e in found.entities})
        for kind in taught if gold.checked is None else taught.intersection(gold.checked):
            order = frozenset if built_in_schema().is_symmetric(kind) else tuple
            wanted = {order((r.source, r.target)) for r in gold.relations if r.type == kind}
            _tally(
                relations[kind],
                wanted,
                {order((ids[r.source], ids[r.target])) for r in found.relations if r.type == kind},
            )
    return {
        "entities": _scores(entities),
        "relations": _scores(sum(relations.values(), Counter())),
        "relation_types": {kind: _scores(counts) for kind, counts in sorted(relations.items())},
    }


def _tally(counts: Counter[str], wanted: set[Any], found: set[Any]) -> None:
    counts.update(right=len(wanted & found), found=len(found), wanted=len(wanted))


def _scores(counts: Counter[str]) -> dict[str, float]:
    right, found, wanted = counts["right"], counts["found"], counts["wanted"]
    shares = {
        "precision": right / max(found, 1),
        "recall": right / max(wanted, 1),
        "f1": 2 * right / max(found + wanted, 1),
    }
    return {**{name: round(share, 3) for name, share in shares.items()}, "labelled": wanted}
