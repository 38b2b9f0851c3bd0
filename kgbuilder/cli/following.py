"""The commands that keep a graph current: `sync`, `delete` and `compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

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
    Project,
    Schema,
    Shadow,
    Source,
    configuration,
)
from kgbuilder.cli.reports import say_comparison, say_cost, say_failures, say_report
from kgbuilder.cli.terminal import progress, say, say_json, warn
from kgbuilder.errors import ConfigurationError

app = typer.Typer()
_SIDE = "A mode, or KEY=VALUE for a setting; repeat it for several."


@app.command()
def sync(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files and folders.")],
    cron: Annotated[str | None, Option("--cron", metavar="EXPR", help="Keep running, and sync at these times.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only print the plan.")] = False,
    max_stale: Annotated[int | None, Option("--max-stale", help="Refresh at most this many stale documents.")] = None,
    allow_empty: Annotated[bool, Option("--allow-empty", help="Remove the documents of an empty folder.")] = False,
    shadow: Shadow = None,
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
    as_json: Json = False,
) -> None:
    """Ingest, follow renames, and remove what has gone from these paths."""
    limits = {"min_confidence": min_confidence, "max_tokens": max_tokens, "max_stale": max_stale}
    extraction = {"pipeline_mode": mode, "model": model, "schema_file": schema, "cluster": cluster}
    settings: dict[str, Any] = {"project": project, "include": include, "exclude": exclude, **limits, **extraction}
    trial = configuration(shadow)

    def once() -> int:
        with KnowledgeGraph(**settings) as graph:
            if dry_run:
                return _say_plan(graph.plan_sync(*paths, source=source, allow_empty=allow_empty), as_json)
            with progress():
                report = graph.sync(*paths, source=source, allow_empty=allow_empty, shadow=trial)
            return say_report(report, graph, as_json)

    if cron is None:
        raise typer.Exit(once())
    if dry_run:
        raise ConfigurationError("--dry-run prints one plan. Give it without --cron.")
    from kgbuilder.cli.schedule import repeat

    # A wrong setting must not wait for the night: extracting nothing checks the model, its key and the schema.
    list(KnowledgeGraph(**settings).extract())
    KnowledgeGraph(**{**settings, **(trial or {})})
    for path in paths:
        if not Path(path).exists():
            warn(f"Warning: {path} does not exist. Runs will fail until it does.")
    repeat(once, cron)


@app.command()
def delete(
    ids: Annotated[list[str], Argument(metavar="ID...", help="The ids of documents, or of JSONL files.")],
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Remove documents, and everything that came from them alone."""
    with KnowledgeGraph(project=project) as graph:
        raise typer.Exit(say_report(graph.delete(*ids), graph, as_json))


@app.command()
def compare(
    paths: Annotated[list[str] | None, Argument(metavar="PATH...", help="By default, the labels' texts.")] = None,
    first: Annotated[list[str] | None, Option("--first", help=f"{_SIDE} By default, your settings.")] = None,
    second: Annotated[list[str] | None, Option("--second", help=f"{_SIDE} By default, the other mode.")] = None,
    labels: Annotated[Path | None, Option("--labels", help="A JSONL file of true records, for F1.")] = None,
    model: Model = None,
    schema: Schema = None,
    max_tokens: MaxTokens = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Run two configurations on the same documents, and store nothing."""
    graph = KnowledgeGraph(model=model, schema_file=schema, max_tokens=max_tokens, project=project)
    with progress():
        result = graph.compare(*paths or (), first=configuration(first), second=configuration(second), labels=labels)
    (say_json if as_json else say_comparison)(result)
    raise typer.Exit(say_failures(result["failures"]))


def _say_plan(plan: dict[str, Any], as_json: bool) -> int:
    if as_json:
        say_json(plan)
    else:
        forms = {"refresh": "{0[document]}  ({0[reason]})", "rename": "{0[document]} -> {0[to]}"}
        for action in ("add", "replace", "refresh", "rename", "remove"):
            for item in plan[action]:
                say(f"{action:8} {forms.get(action, '{0}').format(item)}")
        if plan["postponed"]:
            say(f"Stale documents left for a later sync: {plan['postponed']}.")
        say_cost(plan)
    return say_failures(plan["failures"])
