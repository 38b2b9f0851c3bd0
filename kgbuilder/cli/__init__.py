"""The command line: a thin layer over `KnowledgeGraph`."""

import errno
import io
import os
import sys

import typer

from kgbuilder.cli import db, entities, exports, facts, following, graph, questions, scoring, training, upkeep
from kgbuilder.cli.terminal import show_logs, warn
from kgbuilder.errors import ConfigurationError, KGBuilderError

app = typer.Typer(
    help="Turn documents into a Neo4j knowledge graph in which every fact keeps its quote.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(graph.app)
app.add_typer(following.app)
app.add_typer(questions.app)
app.add_typer(exports.app)
app.add_typer(scoring.app)
app.add_typer(training.app)
app.add_typer(upkeep.app)
app.add_typer(entities.app, name="entities")
app.add_typer(facts.app, name="facts")
app.add_typer(db.app, name="db")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    show_logs()
    try:
        app(prog_name="kgbuilder")
    except KGBuilderError as error:
        warn(f"Error: {error}")
        sys.exit(2 if isinstance(error, ConfigurationError) else 1)
    except OSError as error:
        is_full = error.errno in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}
        warn(f"Error: {error}." + " The output is incomplete: free some space, and run this again." * is_full)
        if is_full and sys.stdout is sys.__stdout__:  # Python would try to flush it again, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(1)
