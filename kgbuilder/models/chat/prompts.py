"""Versioned prompts, one a file. A user's folder overrides the built-in one file by file."""

import re
from dataclasses import dataclass
from pathlib import Path

from kgbuilder.errors import ConfigurationError
from kgbuilder.resources import PROMPTS

# A user may add prompts whose names start so. Each is followed by `draft.md`, which gives the form of the reply.
DRAFT = "draft_"


@dataclass(frozen=True)
class Prompt:
    version: str
    text: str


def load_prompts(overrides: Path | None) -> dict[str, Prompt]:
    paths = {path.stem: path for path in PROMPTS.glob("*.md")}
    if overrides and not overrides.is_dir():
        raise ConfigurationError(f"KGBUILDER_PROMPTS names {overrides}, which is not a folder.")
    for path in overrides.glob("*.md") if overrides else ():
        if path.stem not in paths and not path.stem.startswith(DRAFT):
            raise ConfigurationError(f"{path} overrides no prompt. Name it after one of: {', '.join(sorted(paths))}.")
        paths[path.stem] = path
    prompts = {name: _read(path) for name, path in paths.items()}
    drafts = {name: prompt for name, prompt in prompts.items() if name.startswith(DRAFT)}
    return prompts | {name: Prompt(own.version, f"{own.text}\n{prompts['draft'].text}") for name, own in drafts.items()}


def _read(path: Path) -> Prompt:
    try:
        parts = re.fullmatch(r"version: *(\S+)\s+(.+)", path.read_text("utf-8-sig"), re.DOTALL)
    except (OSError, UnicodeError) as error:
        raise ConfigurationError(f"Cannot read the prompt {path} as UTF-8: {error}.") from None
    if not parts:
        raise ConfigurationError(f"The prompt {path} must start with a line such as `version: 1`, then its text.")
    return Prompt(parts[1], parts[2].strip())
