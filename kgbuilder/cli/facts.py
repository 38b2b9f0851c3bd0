"""`kgbuilder facts`."""

from typing import Annotated

import typer

from kgbuilder.api import KnowledgeGraph
from kgbuilder.cli.options import Entity, Json, Project
from kgbuilder.cli.terminal import say, say_json

app = typer.Typer(help="Correct the graph's facts.", no_args_is_help=True)


@app.command()
def reject(
    source: Entity,
    kind: Annotated[str, typer.Argument(metavar="TYPE", help="The fact's type, such as WORKS_FOR.")],
    target: Entity,
    undo: Annotated[bool, typer.Option("--undo", help="Bring a rejected fact back.")] = False,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Retire a false fact."""
    with KnowledgeGraph(project=project) as graph:
        documents = graph.reject_fact(source, kind, target, undo=undo)
    if as_json:
        say_json({"documents": documents})
    else:
        say(f"{'Restored' if undo else 'Rejected'}. Documents that state it: {documents}.")
