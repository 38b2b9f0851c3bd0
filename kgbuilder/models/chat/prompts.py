"""Versioned prompts, one a file. A user's folder overrides the built-in one file by file."""

import re
from dataclasses import dataclass
from pathlib import Path

from kgbuilder.errors import ConfigurationError
from kgbuilder.resources import PROMPTS


@dataclass(frozen=True)
class Prompt:
    version: str
    text: str


def load_prompts(overrides: Path | None) -> dict[str, Prompt]:
    paths = {path.stem: path for path in PROMPTS.glob("*.md")}
    if overrides and not overrides.is_dir():
        raise ConfigurationError(f"KGBUILDER_PROMPTS names {overrides}, which is not a folder.")
    for path in overrides.glob("*.md") if overrides else ():
        if path.stem not in paths:
            raise ConfigurationError(f"{path} overrides no prompt. Name it after one of: {', '.join(sorted(paths))}.")
        paths[path.stem] = path
    return {name: _read(path) for name, path in paths.items()}


def _read(path: Path) -> Prompt:
    try:
        parts = re.fullmatch(r"version: *(\S+)\s+(.+)", path.read_text("utf-8-sig"), re.DOTALL)
    except (OSError, UnicodeError) as error:
        raise ConfigurationError(f"Cannot read the prompt {path} as UTF-8: {error}.") from None
    if not parts:
        raise ConfigurationError(f"The prompt {path} must start with a line such as `version: 1`, then its text.")
    return Prompt(parts[1], parts[2].strip())
