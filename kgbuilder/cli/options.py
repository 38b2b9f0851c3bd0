"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from kgbuilder.errors import ConfigurationError

Paths = Annotated[list[str], Argument(metavar="PATH...", help="Files, folders, or - for standard input.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Project = Annotated[str | None, Option("--project", help="The project, if not `default`.")]
Model = Annotated[str | None, Option("--model", help="`local`, `local:DIR`, or a chat model as provider:name.")]
Schema = Annotated[Path | None, Option("--schema", help="A YAML file of the only types to keep.")]
Source = Annotated[str | None, Option("--source", help="What the files' ids start with, if not the folder's name.")]
Include = Annotated[list[str] | None, Option("--include", metavar="GLOB", help="In folders, read only these files.")]
Exclude = Annotated[list[str] | None, Option("--exclude", metavar="GLOB", help="In folders, skip these.")]
MinConfidence = Annotated[float | None, Option("--min-confidence", help="Keep only facts at least this likely.")]
RecordFile = Annotated[str, Argument(help="A JSONL file of records, or - for standard input.")]
Entity = Annotated[str, Argument(help="An entity's id, name or alias.")]
MaxTokens = Annotated[int | None, Option("--max-tokens", help="Stop before chat calls have used more.")]
Cluster = Annotated[
    str | None, Option("--cluster", metavar="ADDRESS", help="Extract on this Dask scheduler's workers.")
]
Mode = Annotated[str | None, Option("--mode", help="`langgraph` or `single_pass`.")]
Shadow = Annotated[
    list[str] | None,
    Option("--shadow", metavar="MODE", help="Also extract in this mode, or with KEY=VALUE, and only compare."),
]
AnswerMode = Annotated[str, Option("--mode", help="`rag` retrieves once; `agent` lets a chat model use tools.")]
Limit = Annotated[int | None, Option("--limit", help="How many chunks to retrieve.")]
Documents = Annotated[list[str] | None, Option("--document", metavar="ID", help="Only this document, or folder.")]
Metadata = Annotated[
    list[str] | None, Option("--where", metavar="KEY=VALUE", help="Only documents with this metadata.")
]


def filters(documents: list[str] | None, metadata: list[str] | None) -> dict[str, Any]:
    wanted: dict[str, list[str]] = {}
    for key, is_pair, value in (item.partition("=") for item in metadata or ()):
        if not is_pair:
            raise ConfigurationError(f"Write --where as KEY=VALUE, not as {key!r}.")
        wanted.setdefault(key, []).append(value)
    return {"documents": documents or (), "metadata": wanted}


def configuration(given: list[str] | None) -> dict[str, str] | None:
    """Settings from `KEY=VALUE`; a bare word is a mode."""
    pairs = (item.partition("=")[::2] if "=" in item else ("mode", item) for item in given or ())
    keys = {"mode": "pipeline_mode", "schema": "schema_file"}
    return {keys.get(key, key.replace("-", "_")): value for key, value in pairs} or None
