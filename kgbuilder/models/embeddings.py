"""Unit vectors for names and chunks."""

from functools import cache
from typing import TYPE_CHECKING

from kgbuilder.models.hub import load_pretrained, require_vocabulary

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer


class Embedder:
    """The model is loaded at first use: a run with nothing to do loads none."""

    def __init__(self, name: str) -> None:
        self._name = name

    @property
    def dimensions(self) -> int:
        return len(self.embed(["a"])[0])

    def embed(self, texts: list[str]) -> list[list[float]]:
        if not texts:
            return []
        vectors: list[list[float]] = (
            _model(self._name).encode(texts, normalize_embeddings=True, show_progress_bar=False).tolist()
        )
        return vectors


@cache
def _model(name: str) -> "SentenceTransformer":
    def load(local: bool) -> "SentenceTransformer":
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(name, local_files_only=local)
        if hasattr(model.tokenizer, "all_special_tokens"):  # Static embeddings have a tokenizer of another kind.
            require_vocabulary(model.tokenizer)
        return model

    return load_pretrained(name, load)
