"""Named entities, from a pretrained tagger."""

from functools import cache
from typing import Any

from kgbuilder.models.hub import best_device, load_pretrained
from kgbuilder.records import Span

TAGGER_MODEL = "dslim/bert-base-NER"
_TYPES = {"PER": "Person", "ORG": "Organization", "LOC": "Location", "MISC": "Thing"}


def tag(text: str) -> list[tuple[Span, str]]:
    return [((int(e["start"]), int(e["end"])), _TYPES[e["entity_group"]]) for e in _tagger()(text) if e["score"] > 0.5]


@cache
def _tagger() -> Any:
    def load(local: bool) -> Any:
        from transformers import AutoModelForTokenClassification, AutoTokenizer, pipeline

        model = AutoModelForTokenClassification.from_pretrained(TAGGER_MODEL, local_files_only=local)
        tokenizer = AutoTokenizer.from_pretrained(TAGGER_MODEL, local_files_only=local, model_max_length=512)
        options: dict[str, Any] = {"aggregation_strategy": "first", "stride": 64, "device": best_device()}
        return pipeline("token-classification", model=model, tokenizer=tokenizer, **options)

    return load_pretrained(TAGGER_MODEL, load)
