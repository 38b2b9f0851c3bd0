"""What runs did, or would do, in words."""

import textwrap
from collections.abc import Iterable
from typing import Any

from kgbuilder.api import KnowledgeGraph
from kgbuilder.cli.db import how_to_browse
from kgbuilder.cli.terminal import say, say_json, say_table, warn
from kgbuilder.ingestion.report import Report
from kgbuilder.settings import load_settings
from kgbuilder.store.managed.server import ManagedServer

SHOWN = 20


def say_report(report: Report, graph: KnowledgeGraph, as_json: bool, *, is_first_look: bool = False) -> int:
    """Returns the exit code."""
    for warning in report.warnings[:10]:
        warn(f"Warning: {warning}")
    for reason, count in report.dropped.items():
        warn(f"Dropped {count}: {reason}")
    if report.skipped:
        warn(f"Skipped {len(report.skipped)} hidden, excluded or of other types: {', '.join(report.skipped[:10])}")
    if report.postponed:
        warn(f"{report.postponed} stale documents wait for the next sync. --max-stale raises the limit.")
    if report.stopped:
        warn(report.stopped)
    elif not (any(_documents(report).values()) or report.postponed):
        warn("No documents were found.")
    elif (report.added or report.replaced) and not report.relations:
        warn("No facts were found." if report.entities else "No entities or facts were found.")
    if as_json:
        say_json(report.model_dump())
    else:
        _summarise(report, graph)
        (_say_first_look if is_first_look else _say_changes)(report)
    return say_failures(map(dict, report.failures)) or int(bool(report.stopped))


def say_failures(failures: Iterable[dict[str, str]]) -> int:
    """Returns the exit code."""
    lines = ["Failed: {document}: {message}".format_map(failure) for failure in failures]
    for line in lines:
        warn(line)
    return int(bool(lines))


def say_cost(estimate: dict[str, Any]) -> None:
    say("Documents to extract: {documents}; {unchanged} unchanged.".format_map(estimate))
    cost = "Chat calls: about {calls:,}, with {input_tokens:,} tokens in and {output_tokens:,} out, before retries."
    say(cost.format_map(estimate) if estimate["calls"] else "No chat calls.")


def say_comparison(comparison: dict[str, Any]) -> None:
    def column(side: dict[str, Any]) -> dict[str, Any]:
        figures = {key.replace("_", " "): value for key, value in side.items() if not isinstance(value, dict)}
        scores = {f"{kind} F1": side["scores"][kind]["f1"] for kind in ("entities", "relations") if "scores" in side}
        return {**side["configuration"], **figures, **scores}

    first, second = column(comparison["first"]), column(comparison["second"])
    say_table([{"": key, "first": first.get(key, ""), "second": second.get(key, "")} for key in first | second])
    say("\nFacts only in the first: {only_first}; only in the second: {only_second}.".format_map(comparison))
    for fact in comparison["differences"][:SHOWN]:
        say(f"  {fact['only']:6}  {_edge(fact)}  ({fact['document']})")
    if len(comparison["differences"]) > SHOWN:
        say("  --json lists the rest.")


def totals(state: dict[str, Any]) -> str:
    return "Project {project}: {documents} documents, {entities} entities, {relations} facts.".format_map(state)


def _documents(report: Report) -> dict[str, int]:
    rare = {name: count for name in ("renamed", "removed") if (count := getattr(report, name))}
    usual = {"added": report.added, "replaced": report.replaced}
    return {**usual, **rare, "unchanged": report.unchanged, "failed": len(report.failures)}


def _summarise(report: Report, graph: KnowledgeGraph) -> None:
    say(f"Documents: {', '.join(f'{count} {name}' for name, count in _documents(report).items())}.")
    say(f"Facts: {report.facts_added} added, {report.facts_retracted} retracted.\n{totals(graph.status())}")
    if any(report.usage.values()):
        usage = "Chat calls: {calls:,}, with {input_tokens:,} tokens in and {output_tokens:,} out; {cached:,} cached."
        say(usage.format_map(report.usage))
    if report.shadow:
        say("\nThis run (first) and its shadow (second):")
        say_comparison(report.shadow)


def _say_changes(report: Report) -> None:
    for sign, change in (("+", "added"), ("-", "retracted")):
        for fact in [fact for fact in report.changes if fact.change == change][:SHOWN]:
            say(f"  {sign} {_edge(dict(fact))}")


def _say_first_look(report: Report) -> None:
    for fact in report.sample:
        say(f"\n  {_edge(dict(fact))}")
        say(f"    “{textwrap.shorten(fact.quote, 200, placeholder=' …')}” ({fact.document})")
    say("\nExplore:\n  kgbuilder query 'MATCH (a:Entity)-[r]->(b:Entity) RETURN a.name, type(r), b.name LIMIT 25'")
    settings = load_settings()
    if not settings.neo4j_uri:
        say(textwrap.indent(how_to_browse(ManagedServer(settings.home)), "  "))


def _edge(fact: dict[str, Any]) -> str:
    return "({source})-[{type}]->({target})".format_map(fact)
