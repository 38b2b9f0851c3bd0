"""`kgbuilder train`."""

from pathlib import Path
from typing import Annotated

import typer

from kgbuilder.api import KnowledgeGraph
from kgbuilder.cli.options import Json, RecordFile
from kgbuilder.cli.terminal import progress, say, say_json, say_table

app = typer.Typer()


@app.command()
def train(
    records: RecordFile,
    out: Annotated[Path, typer.Option("--out", help="The folder for the model.")],
    epochs: Annotated[int, typer.Option("--epochs", help="Passes over the records.")] = 8,
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Do not start from the shipped model.")] = False,
    as_json: Json = False,
) -> None:
    """Train a local extractor on records, and score it on those held out."""
    with progress():
        scores = KnowledgeGraph().train(records, out, epochs=epochs, from_scratch=from_scratch)
    if as_json:
        say_json(scores)
        return
    say(f"Trained on {scores['trained_on']} records. On the {scores['held_out']} held out:")
    rows = {"entities": scores["entities"], "relations": scores["relations"], **scores["relation_types"]}
    say_table([{"": name, **row} for name, row in rows.items()])
    say(f"Use it with --model local:{out}")
