"""What `eval` is given."""

import json
import os
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter

from kgbuilder.errors import ConfigurationError
from kgbuilder.reading.inputs import lines_of


class _Saved(BaseModel, extra="allow"):
    question: str
    __pydantic_extra__: dict[str, float | str | list[str] | None]


def kind_of(labels: str | os.PathLike[str]) -> Literal["answers", "extraction", "identity"]:
    """By the keys of its first line."""
    try:
        first = json.loads(next((line for line in lines_of(labels) if line.strip()), b""))
    except (ValueError, RecursionError):
        return "answers"
    if not isinstance(first, dict) or "text" not in first:
        return "answers"
    return "identity" if "mentions" in first else "extraction"


def saved_results(file: str | os.PathLike[str]) -> list[dict[str, Any]]:
    try:
        rows = json.loads(Path(file).read_bytes())["answers"]["results"]
        return [row.model_dump() for row in TypeAdapter(list[_Saved]).validate_python(rows)]
    except (OSError, ValueError, LookupError, TypeError):
        raise ConfigurationError(f"{file} is no saved run. Make one with `eval QUESTIONS --json > FILE`.") from None
