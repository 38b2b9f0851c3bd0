"""`kgbuilder export` and `kgbuilder view`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from kgbuilder.api import KnowledgeGraph
from kgbuilder.cli.options import Project
from kgbuilder.cli.terminal import progress, say
from kgbuilder.errors import ConfigurationError

app = typer.Typer()


class Format(StrEnum):
    JSONL = "jsonl"
    GRAPHML = "graphml"
    CSV = "csv"
    BACKUP = "backup"


@app.command()
def export(
    form: Annotated[Format, Option("--format", help="The form of the output.")] = Format.JSONL,
    out: Annotated[Path | None, Option("--out", help="For CSV, the folder; `export` by default.")] = None,
    project: Project = None,
) -> None:
    """Print the stored records, the graph as GraphML, or a backup; or write the graph as CSV files."""
    if out and form is not Format.CSV:
        raise ConfigurationError("--out is for --format csv. Send the other forms to a file with `> FILE`.")
    with KnowledgeGraph(project=project) as graph:
        lines = {
            Format.JSONL: lambda: (record.model_dump_json(exclude_none=True) for record in graph.export()),
            Format.GRAPHML: graph.export_graphml,
            Format.CSV: lambda: map(str, graph.export_csv(out or "export")),
            Format.BACKUP: graph.backup,
        }
        for line in lines[form]():
            say(line)


@app.command()
def view(
    document: Annotated[str | None, Option("--document", metavar="ID", help="Only this document's facts.")] = None,
    entity: Annotated[str | None, Option("--entity", help="Only this entity and its neighbours.")] = None,
    out: Annotated[Path, Option("--out", help="The HTML file.")] = Path("graph.html"),
    project: Project = None,
) -> None:
    """Write a page that draws the graph, and needs no network."""
    with KnowledgeGraph(project=project) as graph, progress():
        page = graph.view(document=document, entity=entity)
    try:
        out.write_text(page, "utf-8")
    except OSError as error:
        raise ConfigurationError(f"Cannot write {out}: {error.strerror}. Choose another --out.") from None
    say(out.resolve().as_uri())
