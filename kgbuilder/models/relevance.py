"""How well a passage answers a question."""

from functools import cache
from typing import TYPE_CHECKING

from kgbuilder.models.hub import load_pretrained, require_vocabulary

if TYPE_CHECKING:
    from sentence_transformers import CrossEncoder

RELEVANCE_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"


def relevance(question: str, passages: list[str]) -> list[float]:
    """Log-odds."""
    pairs = [(question, passage) for passage in passages]
    return list(map(float, _model().predict(pairs, batch_size=8, show_progress_bar=False))) if pairs else []


@cache
def _model() -> "CrossEncoder":
    def load(local: bool) -> "CrossEncoder":
        from sentence_transformers import CrossEncoder

        model: CrossEncoder = CrossEncoder(RELEVANCE_MODEL, local_files_only=local)
        require_vocabulary(model.tokenizer)
        return model

    return load_pretrained(RELEVANCE_MODEL, load)
