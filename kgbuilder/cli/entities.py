"""`kgbuilder entities`."""

import sys
import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer

from kgbuilder.api import KnowledgeGraph
from kgbuilder.cli.options import Entity, Json, Project
from kgbuilder.cli.terminal import say, say_json, say_table, warn
from kgbuilder.errors import ConfigurationError

app = typer.Typer(help="Inspect and correct which names are one thing.", no_args_is_help=True)


@app.command()
def show(entity: Entity, project: Project = None, as_json: Json = False) -> None:
    """Show an entity's aliases, sources and facts, and the reason for each merge."""
    with KnowledgeGraph(project=project) as graph:
        found = graph.show_entity(entity)
    if as_json:
        say_json(found)
        return
    say(f"{found['name']} ({found['type']})\nId: {found['id']}")
    if found["aliases"]:
        say(f"Aliases: {'; '.join(found['aliases'])}")
    if found["description"]:
        say(found["description"])
    merges = [
        {"names": " = ".join(m["names"]), "score": m["score"] or "", "reason": m["reason"], "in": m["document"] or ""}
        for m in found["merges"]
    ]
    facts = [
        {"source": f["source"], "type": f["type"], "target": f["target"], "quote": _short(f["quotes"][0])}
        for f in found["facts"]
    ]
    for title, rows in (("Sources", found["sources"]), ("Merges", merges), ("Facts", facts)):
        if rows:
            say(f"\n{title}:")
            say_table(rows)


@app.command()
def review(
    only_list: Annotated[bool, typer.Option("--list", help="Ask nothing, even at a terminal.")] = False,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """List the pairs that may be one thing, or at a terminal walk through them."""
    with KnowledgeGraph(project=project) as graph:
        pairs = graph.review_entities()
        if as_json:
            say_json(pairs)
        elif not pairs:
            warn("Nothing to review.")
        elif only_list or not (sys.stdin.isatty() and sys.stdout.isatty()):
            for pair in pairs:
                _say_pair(pair)
        else:
            _walk(pairs, graph)


@app.command()
def merge(first: Entity, second: Entity, project: Project = None, as_json: Json = False) -> None:
    """Make two entities one."""
    with KnowledgeGraph(project=project) as graph:
        merged = graph.merge_entities(first, second)
    if as_json:
        say_json({"id": merged})
    else:
        say(f"Merged into {merged}. `kgbuilder entities split {merged}` undoes it.")


@app.command()
def split(
    entity: Entity,
    names: Annotated[list[str] | None, typer.Option("--name", help="Take out the mentions with this name.")] = None,
    documents: Annotated[list[str] | None, typer.Option("--document", help="Take out those in this document.")] = None,
    other: Annotated[str | None, typer.Option("--apart-from", help="Record that this other entity is not it.")] = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Take mentions out of an entity. With no option, undo its latest merge."""
    if other and (names or documents):
        raise ConfigurationError("--apart-from moves no mentions. Give it without --name and --document.")
    with KnowledgeGraph(project=project) as graph:
        if other:
            ids = graph.keep_apart(entity, other)
        else:
            ids = graph.split_entity(entity, names=names or (), documents=documents or ())
    if as_json:
        say_json({"ids": ids})
    else:
        say(f"{ids[0]} and {ids[1]} are two entities. `kgbuilder entities merge` joins them.")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A CSV file with the columns id, name, type and aliases.")],
    replace: Annotated[bool, typer.Option("--replace", help="Forget the known entities that are not in it.")] = False,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Add known entities, whose ids, names and aliases win."""
    with KnowledgeGraph(project=project) as graph:
        count = graph.import_entities(file, replace=replace)
    if as_json:
        say_json({"entities": count})
    else:
        say(f"Known entities imported: {count}.")


@app.command()
def regroup(project: Project = None) -> None:
    """Apply the present thresholds to the whole graph."""
    with KnowledgeGraph(project=project) as graph:
        graph.regroup_entities()
        say(f"Entities: {graph.status()['entities']}.")


def _walk(pairs: list[dict[str, Any]], graph: KnowledgeGraph) -> None:
    skipped = set()
    while waiting := [pair for pair in pairs if _ids(pair) not in skipped]:
        _say_pair(waiting[0])
        answer = typer.prompt(f"One thing? [y]es, [n]o, [s]kip, [q]uit ({len(waiting)} left)").strip().lower()
        if answer in {"y", "yes", "n", "no"}:
            (graph.merge_entities if answer[0] == "y" else graph.keep_apart)(*_ids(waiting[0]))
            pairs = graph.review_entities()  # An answer may settle further pairs.
        elif answer in {"s", "skip"}:
            skipped.add(_ids(waiting[0]))
        elif answer in {"q", "quit"}:
            return


def _ids(pair: dict[str, Any]) -> tuple[str, str]:
    return pair["entities"][0]["id"], pair["entities"][1]["id"]


def _say_pair(pair: dict[str, Any]) -> None:
    say(f"{pair['score']:.2f}  {pair['reason']}")
    for entity in pair["entities"]:
        say(f"  {entity['name']} ({entity['type']})  {entity['id']}")
        if example := entity["example"]:
            say(f"    “{' '.join(example['text'].split())}” ({example['document']})")
    say()


def _short(quote: str) -> str:
    return textwrap.shorten(quote, 120, placeholder=" …")
