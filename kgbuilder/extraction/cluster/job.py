"""What travels between a run and its workers."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from kgbuilder.errors import ConfigurationError, KGBuilderError
from kgbuilder.extraction.fingerprint import Fingerprint, fingerprint
from kgbuilder.models.choice import Choice
from kgbuilder.models.journal import Call
from kgbuilder.models.reader.card import SHIPPED
from kgbuilder.models.reader.storage import CARD, WEIGHTS
from kgbuilder.records import Record
from kgbuilder.schema import Schema

# No other setting is sent: none of the database's, and no path.
_SETTINGS = """mask mask_patterns max_tokens timeout chunk_size min_confidence concurrency pipeline_mode max_retries
orphan_threshold""".split()
# The name and the content of each.
Files = tuple[tuple[str, bytes], ...]


@dataclass(frozen=True)
class Job:
    """A run's configuration, whole."""

    settings: dict[str, Any]
    schema: Schema
    # The user's own prompts, and the user's own trained reader.
    prompts: Files
    reader: Files
    # A worker must arrive at the same, or its records would differ.
    version: str
    fingerprint: Fingerprint

    @classmethod
    def of(cls, choice: Choice, schema: Schema, *, workers: int, cache: bool) -> Self:
        own, models = choice.settings, choice.for_extraction()
        if not all(isinstance(model, str) for model in models.values()):
            raise ConfigurationError("A model object cannot be sent to a cluster. Name the model, as provider:name.")
        settings = {
            **{name: getattr(own, name) for name in _SETTINGS},
            **{f"model_{label}": model for label, model in models.items()},
            "cache": cache,
            "requests_per_minute": own.requests_per_minute and own.requests_per_minute / workers,
        }
        present, folder = fingerprint(choice, schema), choice.reader_folder
        prompts = sorted(own.prompts.glob("*.md")) if models and own.prompts else []
        reader = [] if models or folder == SHIPPED else [folder / CARD, folder / WEIGHTS]
        return cls(settings, schema, _packed(prompts), _packed(reader), version("kgbuilder"), present)


@dataclass(frozen=True)
class Delivery:
    """The replies and calls come back even from a document that failed: they are paid for."""

    result: Record | KGBuilderError
    replies: dict[str, Any]
    calls: list[Call]


def _packed(paths: list[Path]) -> Files:
    return tuple((path.name, path.read_bytes()) for path in paths)
