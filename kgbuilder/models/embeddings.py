"""Unit vectors for chunks and questions."""

import threading
from functools import cache, cached_property
from typing import TYPE_CHECKING

from kgbuilder.models.hub import load_pretrained, require_vocabulary

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

# A tokenizer serves one thread at a time.
_TURN = threading.Lock()


class Embedder:
    """The model is loaded at first use: a run with nothing to do loads none."""

    def __init__(self, name: str) -> None:
        self._name = name

    @cached_property
    def dimensions(self) -> int:
        return len(self.embed(["a"])[0])

    def embed(self, texts: list[str]) -> list[list[float]]:
        if not texts:
            return []
        with _TURN:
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
