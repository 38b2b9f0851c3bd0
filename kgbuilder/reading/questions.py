"""A file of questions: JSON Lines, or plain text with a question a line."""

import json
import os
from io import BytesIO
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from kgbuilder.errors import ConfigurationError, DocumentError, explain
from kgbuilder.reading.formats import read_text
from kgbuilder.reading.inputs import input_name, lines_of


class Asked(BaseModel):
    """A misspelt key would silently cost a figure, so others are refused."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    question: str
    answer: str | list[str] | None = None
    # The ids of the documents that are needed to answer it.
    supporting: list[str] = []
    id: Any = None
    metadata: Any = None

    def answers(self) -> list[str]:
        return [self.answer] if isinstance(self.answer, str) else self.answer or []


def read_questions(file: str | os.PathLike[str]) -> list[Asked]:
    name, questions = input_name(file), []
    try:
        lines = read_text(BytesIO(b"".join(lines_of(file)))).split("\n")
    except DocumentError as error:
        raise ConfigurationError(f"{name}: {error}") from None
    is_json = name.lower().endswith((".jsonl", ".json")) or "".join(lines).lstrip().startswith("{")
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                questions.append(Asked.model_validate(json.loads(line)) if is_json else Asked(question=line.strip()))
        except (ValueError, RecursionError) as error:
            cause = explain(error) if isinstance(error, ValidationError) else f"Not JSON: {error}"
            keys = ", ".join(Asked.model_fields)
            raise ConfigurationError(
                f"{name}:{number}: {cause}. Write one object a line, with the keys {keys}."
            ) from None
    return questions
