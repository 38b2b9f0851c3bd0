"""How likely a text makes a statement true."""

from functools import cache
from typing import Any

from kgbuilder.models.hub import best_device, load_pretrained, load_tokenizer

ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-base"
STEEPNESS = 3


def entailment(pairs: list[tuple[str, str]], *, even_at: float) -> list[float]:
    """For each (text, statement), the confidence that the first entails the second. The model is overconfident, so
    its probability `even_at` is taken as a half."""
    scores = (found["entailment"] for found in inferences(pairs))
    weights = ((score * (1 - even_at), (1 - score) * even_at) for score in scores)
    return [yes**STEEPNESS / (yes**STEEPNESS + no**STEEPNESS) for yes, no in weights]


def inferences(pairs: list[tuple[str, str]]) -> list[dict[str, float]]:
    """The model's own probabilities of `entailment`, `contradiction` and `neutral`."""
    if not pairs:
        return []
    inputs = [{"text": text, "text_pair": statement} for text, statement in pairs]
    results = _classifier()(inputs, top_k=None, truncation=True, batch_size=8)
    return [{label["label"]: label["score"] for label in labels} for labels in results]


@cache
def _classifier() -> Any:
    def load(local: bool) -> Any:
        from transformers import AutoModelForSequenceClassification, pipeline

        model = AutoModelForSequenceClassification.from_pretrained(ENTAILMENT_MODEL, local_files_only=local)
        tokenizer = load_tokenizer(ENTAILMENT_MODEL)
        return pipeline("text-classification", model=model, tokenizer=tokenizer, device=best_device())

    return load_pretrained(ENTAILMENT_MODEL, load)
