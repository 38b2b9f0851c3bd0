"""The commands that fill and read a graph."""

import textwrap
from enum import StrEnum
from typing import Annotated, Any

import typer

from kgbuilder.api import KnowledgeGraph
from kgbuilder.cli.db import how_to_browse
from kgbuilder.cli.options import Json, MaxTokens, MinConfidence, Model, Paths, Project, RecordFile, Schema, Source
from kgbuilder.cli.terminal import progress, say, say_json, say_table, warn
from kgbuilder.ingestion.report import Report
from kgbuilder.records import Failure
from kgbuilder.settings import load_settings
from kgbuilder.store.managed.server import ManagedServer

app = typer.Typer()


class Format(StrEnum):
    JSONL = "jsonl"


@app.command()
def ingest(
    paths: Paths,
    model: Model = None,
    schema: Schema = None,
    source: Source = None,
    min_confidence: MinConfidence = None,
    max_tokens: MaxTokens = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only estimate the chat calls and tokens.")] = False,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Put documents into the graph. Unchanged ones are skipped."""
    limits = {"min_confidence": min_confidence, "max_tokens": max_tokens}
    with KnowledgeGraph(model=model, schema_file=schema, project=project, **limits) as graph:
        if dry_run:
            _say_estimate(graph.estimate(*paths, source=source), as_json)
            return
        with progress():
            report = graph.ingest(*paths, source=source)
        _finish(report, graph, as_json)


@app.command()
def extract(
    paths: Paths,
    model: Model = None,
    schema: Schema = None,
    source: Source = None,
    min_confidence: MinConfidence = None,
    max_tokens: MaxTokens = None,
    project: Project = None,
) -> None:
    """Print one record a document, with no database."""
    failures: list[Failure] = []
    documents = 0
    graph = KnowledgeGraph(
        model=model, schema_file=schema, min_confidence=min_confidence, max_tokens=max_tokens, project=project
    )
    for record in graph.extract(*paths, source=source, on_failure=failures.append):
        say(record.model_dump_json(exclude_none=True))
        documents += 1
        for gap in record.gaps:
            warn(f"Warning: {record.id}: {gap}")
    if not documents and not failures:
        warn("No documents were found.")
    _exit_with(failures)


@app.command()
def load(
    file: RecordFile,
    schema: Schema = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Put records into the graph."""
    with KnowledgeGraph(schema_file=schema, project=project) as graph:
        with progress():
            report = graph.load(file)
        _finish(report, graph, as_json)


@app.command()
def export(
    _format: Annotated[Format, typer.Option("--format", help="The form of the output.")] = Format.JSONL,
    project: Project = None,
) -> None:
    """Print the stored records, with the graph's entity ids."""
    with KnowledgeGraph(project=project) as graph:
        for record in graph.export():
            say(record.model_dump_json(exclude_none=True))


@app.command()
def status(project: Project = None, as_json: Json = False) -> None:
    """Show counts, failed documents and the latest runs."""
    with KnowledgeGraph(project=project) as graph:
        state = graph.status()
    if as_json:
        say_json(state)
        return
    say(_totals(state))
    for title, key in (("Failed documents", "failures"), ("Latest runs", "runs"), ("Chat models", "usage")):
        if state[key]:
            say(f"\n{title}:")
            say_table(state[key])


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


def _finish(report: Report, graph: KnowledgeGraph, as_json: bool) -> None:
    for warning in report.warnings[:10]:
        warn(f"Warning: {warning}")
    for reason, count in report.dropped.items():
        warn(f"Dropped {count}: {reason}")
    if report.skipped:
        warn(f"Skipped {len(report.skipped)} files of other types: {', '.join(report.skipped[:10])}")
    if report.stopped:
        warn(report.stopped)
    elif not (report.added or report.replaced or report.unchanged or report.failures):
        warn("No documents were found.")
    elif (report.added or report.replaced) and not report.relations:
        warn("No facts were found." if report.entities else "No entities or facts were found.")
    if as_json:
        say_json(report.model_dump())
    else:
        _summarise(report, graph)
    _exit_with(report.failures, is_unfinished=bool(report.stopped))


def _say_estimate(estimate: dict[str, Any], as_json: bool) -> None:
    if as_json:
        say_json(estimate)
    else:
        say("Documents to extract: {documents}; {unchanged} unchanged.".format_map(estimate))
        cost = "Chat calls: about {calls:,}, with {input_tokens:,} tokens in and {output_tokens:,} out, before retries."
        say(cost.format_map(estimate) if estimate["calls"] else "No chat calls.")
    _exit_with([Failure(**failure) for failure in estimate["failures"]])


def _summarise(report: Report, graph: KnowledgeGraph) -> None:
    done = f"{report.added} added, {report.replaced} replaced, {report.unchanged} unchanged"
    say(f"Documents: {done}, {len(report.failures)} failed.\n{_totals(graph.status())}")
    if any(report.usage.values()):
        usage = "Chat calls: {calls:,}, with {input_tokens:,} tokens in and {output_tokens:,} out; {cached:,} cached."
        say(usage.format_map(report.usage))
    for fact in report.sample:
        say(f"\n  ({fact.source})-[{fact.type}]->({fact.target})")
        say(f"    “{textwrap.shorten(fact.quote, 200, placeholder=' …')}” ({fact.document})")
    say("\nExplore:\n  kgbuilder query 'MATCH (a:Entity)-[r]->(b:Entity) RETURN a.name, type(r), b.name LIMIT 25'")
    settings = load_settings()
    if not settings.neo4j_uri:
        say(textwrap.indent(how_to_browse(ManagedServer(settings.home)), "  "))


def _totals(state: dict[str, object]) -> str:
    return "Project {project}: {documents} documents, {entities} entities, {relations} facts.".format_map(state)


def _exit_with(failures: list[Failure], *, is_unfinished: bool = False) -> None:
    for failure in failures:
        warn(f"Failed: {failure.document}: {failure.message}")
    raise typer.Exit(1 if failures or is_unfinished else 0)
