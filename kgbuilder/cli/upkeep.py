"""`kgbuilder reembed` and `kgbuilder eval`."""

from pathlib import Path
from typing import Annotated

import typer

from kgbuilder.api import KnowledgeGraph
from kgbuilder.cli.options import Json, Project
from kgbuilder.cli.terminal import progress, say, say_json, say_table, warn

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


@app.command("eval")
def evaluate(
    labels: Annotated[Path, typer.Argument(help="A JSONL file that says what each mention really names.")],
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Score the graph's identity against labels."""
    with KnowledgeGraph(project=project) as graph:
        scores = graph.evaluate(labels)
    identity = scores["identity"]
    if identity["missing_documents"]:
        warn(f"Warning: {identity['missing_documents']} labelled documents are not in the project.")
    if as_json:
        say_json(scores)
    else:
        say_table([{"": "B-cubed", **identity["b_cubed"]}, {"": "alias pairs", **identity["alias_pairs"]}])
