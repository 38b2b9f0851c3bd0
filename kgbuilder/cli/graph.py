"""The commands that fill and read a graph."""

from typing import Annotated

import typer

from kgbuilder.api import KnowledgeGraph
from kgbuilder.cli.options import (
    Cluster,
    Exclude,
    Include,
    Json,
    MaxTokens,
    MinConfidence,
    Mode,
    Model,
    Paths,
    Project,
    RecordFile,
    Schema,
    Shadow,
    Source,
    configuration,
)
from kgbuilder.cli.reports import say_comparison, say_cost, say_failures, say_report, totals
from kgbuilder.cli.terminal import progress, say, say_json, say_table, warn
from kgbuilder.records import Failure

app = typer.Typer()


@app.command()
def ingest(
    paths: Paths,
    mode: Mode = None,
    model: Model = None,
    schema: Schema = None,
    source: Source = None,
    include: Include = None,
    exclude: Exclude = None,
    min_confidence: MinConfidence = None,
    max_tokens: MaxTokens = None,
    cluster: Cluster = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only estimate the chat calls and tokens.")] = False,
    shadow: Shadow = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Put documents into the graph. Unchanged ones are skipped."""
    limits = {"min_confidence": min_confidence, "max_tokens": max_tokens, "include": include, "exclude": exclude}
    with KnowledgeGraph(
        pipeline_mode=mode, model=model, schema_file=schema, cluster=cluster, project=project, **limits
    ) as graph:
        if dry_run:
            estimate = graph.estimate(*paths, source=source)
            (say_json if as_json else say_cost)(estimate)
            raise typer.Exit(say_failures(estimate["failures"]))
        with progress():
            report = graph.ingest(*paths, source=source, shadow=configuration(shadow))
        raise typer.Exit(say_report(report, graph, as_json, is_first_look=True))


@app.command()
def extract(
    paths: Paths,
    mode: Mode = None,
    model: Model = None,
    schema: Schema = None,
    source: Source = None,
    include: Include = None,
    exclude: Exclude = None,
    min_confidence: MinConfidence = None,
    max_tokens: MaxTokens = None,
    cluster: Cluster = None,
    project: Project = None,
) -> None:
    """Print one record a document, with no database."""
    failures: list[Failure] = []
    documents = 0
    limits = {"min_confidence": min_confidence, "max_tokens": max_tokens, "include": include, "exclude": exclude}
    graph = KnowledgeGraph(
        pipeline_mode=mode, model=model, schema_file=schema, cluster=cluster, project=project, **limits
    )
    for record in graph.extract(*paths, source=source, on_failure=failures.append):
        say(record.model_dump_json(exclude_none=True))
        documents += 1
        for gap in record.gaps:
            warn(f"Warning: {record.id}: {gap}")
    if not documents and not failures:
        warn("No documents were found.")
    raise typer.Exit(say_failures(map(dict, failures)))


@app.command()
def load(
    file: RecordFile,
    restore: Annotated[bool, typer.Option("--restore", help="The file is a backup, for an empty project.")] = False,
    schema: Schema = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Put records into the graph."""
    with KnowledgeGraph(schema_file=schema, project=project) as graph:
        if restore:
            with progress():
                graph.restore(file)
            state = graph.status()
            say_json(state) if as_json else say(totals(state))
            return
        with progress():
            report = graph.load(file)
        raise typer.Exit(say_report(report, graph, as_json, is_first_look=True))


@app.command()
def status(
    mode: Mode = None, model: Model = None, schema: Schema = None, project: Project = None, as_json: Json = False
) -> None:
    """Show counts, failed and stale documents, and the latest runs."""
    with KnowledgeGraph(pipeline_mode=mode, model=model, schema_file=schema, project=project) as graph:
        state = graph.status()
    if as_json:
        say_json(state)
        return
    say(totals(state))
    titles = {
        "failures": "Failed documents",
        "stale": "Stale documents, which `sync` extracts again",
        "runs": "Latest runs",
        "usage": "Chat models",
    }
    for key, title in titles.items():
        if state[key]:
            say(f"\n{title}:")
            say_table([{name: "" if value is None else value for name, value in row.items()} for row in state[key]])
    for shadow in state["shadows"][:1]:
        say(f"\nThe run of {shadow['started']} (first) and its shadow (second):")
        say_comparison(shadow)


@app.command()
def query(
    cypher: Annotated[str, typer.Argument(help="A Cypher query; $project is the project's name.")],
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Run read-only Cypher."""
    with KnowledgeGraph(project=project) as graph:
        rows = graph.query(cypher)
    if as_json:
        say_json(rows)
    elif rows:
        say_table(rows)
    else:
        warn("No rows.")
