"""Loading pretrained models, quietly and with plain errors."""

import logging
import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from kgbuilder.errors import ConfigurationError

T = TypeVar("T")
# transformers changes global state while it loads a model.
_LOADING = threading.RLock()
log = logging.getLogger(__name__)


def load_pretrained(name: str, load: Callable[[bool], T]) -> T:
    """`load` takes `local_files_only`: the hub is contacted only for a model that is not on this machine yet."""
    with _LOADING:
        return _load(name, load)


def _load(name: str, load: Callable[[bool], T]) -> T:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from transformers.utils import logging as transformers_logging

    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        return load(True)
    except (OSError, ValueError, TypeError):
        log.info("Downloading the model %s (once per user)", name)
    try:
        return load(False)
    except (OSError, ValueError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ConfigurationError(
            f"Cannot load the model {name}: {cause} Check its name, and that huggingface.co can be reached."
        ) from None


def require_vocabulary(tokenizer: Any) -> None:
    """Where a model's configuration is cached but not its vocabulary, transformers builds an empty tokenizer."""
    if len(tokenizer) <= 2 * len(tokenizer.all_special_tokens):
        raise OSError("Its vocabulary is missing.")


def load_tokenizer(name: str) -> Any:
    def load(local: bool) -> Any:
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(name, local_files_only=local)
        require_vocabulary(tokenizer)
        return tokenizer

    return load_pretrained(name, load)


def best_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"
