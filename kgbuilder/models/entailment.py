"""How likely a text makes a statement true."""

from functools import cache
from typing import Any

from kgbuilder.models.hub import best_device, load_pretrained, load_tokenizer

ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-base"


def entailment(pairs: list[tuple[str, str]]) -> list[float]:
    """For each (text, statement), the probability that the first entails the second."""
    if not pairs:
        return []
    inputs = [{"text": text, "text_pair": statement} for text, statement in pairs]
    results = _classifier()(inputs, top_k=None, truncation=True, batch_size=8)
    return [next(label["score"] for label in labels if label["label"] == "entailment") for labels in results]


@cache
def _classifier() -> Any:
    def load(local: bool) -> Any:
        from transformers import AutoModelForSequenceClassification, pipeline

        model = AutoModelForSequenceClassification.from_pretrained(ENTAILMENT_MODEL, local_files_only=local)
        tokenizer = load_tokenizer(ENTAILMENT_MODEL)
        return pipeline("text-classification", model=model, tokenizer=tokenizer, device=best_device())

    return load_pretrained(ENTAILMENT_MODEL, load)
