"""`kgbuilder eval`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from kgbuilder.api import KnowledgeGraph
from kgbuilder.cli.options import AnswerMode, Json, Limit, MaxTokens, Model, Project, Schema
from kgbuilder.cli.reports import say_failures
from kgbuilder.cli.terminal import progress, say, say_json, say_table, warn
from kgbuilder.errors import ConfigurationError

app = typer.Typer()
USUAL_SUBSET = 20


@app.command("eval")
def evaluate(
    labels: Annotated[Path, Argument(help="A JSONL file of questions, of true records, or of identity labels.")],
    mode: AnswerMode = "rag",
    subset: Annotated[
        int | None, Option("--subset", help=f"Ask this many questions; {USUAL_SUBSET} by default.")
    ] = None,
    full: Annotated[bool, Option("--full", help="Ask every question.")] = False,
    judge: Annotated[str, Option("--judge", help="What looks for hallucination: `local` or `chat`.")] = "local",
    against: Annotated[Path | None, Option("--against", help="Compare with the --json of another run.")] = None,
    send: Annotated[str | None, Option("--send", help="Send the results to `langsmith` or `langfuse`.")] = None,
    model: Model = None,
    schema: Schema = None,
    limit: Limit = None,
    max_tokens: MaxTokens = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Score answers, extraction or identity against labels."""
    if full and subset is not None:
        raise ConfigurationError("Give either --subset or --full.")
    count = None if full else USUAL_SUBSET if subset is None else subset
    settings: dict[str, Any] = {"schema_file": schema, "search_limit": limit, "max_tokens": max_tokens}
    with KnowledgeGraph(model=model, project=project, **settings) as graph, progress():
        scores = graph.evaluate(labels, mode=mode, subset=count, judge=judge, against=against, send=send)
    ((kind, found),) = scores.items()
    if found.get("missing_documents"):
        warn(f"Warning: {found['missing_documents']} labelled documents are not in the project.")
    if found.get("stopped"):
        warn(found["stopped"])
    if as_json:
        say_json(scores)
    elif kind == "identity":
        say_table([{"": "B-cubed", **found["b_cubed"]}, {"": "alias pairs", **found["alias_pairs"]}])
    elif kind == "extraction":
        rows = {"entities": found["entities"], "relations": found["relations"], **found["relation_types"]}
        say_table([{"": name, **row} for name, row in rows.items()])
    else:
        _say_answers(found)
    raise typer.Exit(say_failures(found.get("failures", [])) or int(bool(found.get("stopped"))))


def _say_answers(found: dict[str, Any]) -> None:
    from kgbuilder.evaluation.questions import MEASURES

    say("Questions: {questions} of {of}, in the mode {mode}.".format_map(found))
    if against := found.get("against", {}):
        say(f"In common with the other run: {against['questions']}.")
    measures = [measure for measure in MEASURES if found[measure] is not None]
    say_table(
        [
            {"": name.replace("_", " "), "mean": found[name], **against.get(name, {})}
            for name in measures or ["questions"]
        ]
    )
