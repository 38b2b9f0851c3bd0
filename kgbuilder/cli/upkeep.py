"""`kgbuilder reembed`."""

from typing import Annotated

import typer

from kgbuilder.api import KnowledgeGraph
from kgbuilder.cli.options import Json, Project
from kgbuilder.cli.terminal import progress, say, say_json

app = typer.Typer()


@app.command()
def reembed(
    model: Annotated[
        str | None, typer.Argument(help="A sentence-transformers model, if not the configured one.")
    ] = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Embed the project's chunks and names with another model."""
    with KnowledgeGraph(project=project) as graph, progress():
        count = graph.reembed(model)
    if as_json:
        say_json({"vectors": count})
    else:
        say(f"Vectors replaced: {count}.")
