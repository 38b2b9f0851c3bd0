"""The commands that search the graph and write from it."""

import os
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from kgbuilder.answering.results import Block, Citation, Result
from kgbuilder.api import KnowledgeGraph
from kgbuilder.cli.options import AnswerMode, Documents, Json, Limit, MaxTokens, Metadata, Model, Project, filters
from kgbuilder.cli.terminal import progress, say, say_json, warn
from kgbuilder.errors import ConfigurationError, DocumentError
from kgbuilder.reading.formats import read_text
from kgbuilder.reading.inputs import read_file_text
from kgbuilder.reading.questions import read_questions

app = typer.Typer()


@app.command()
def search(
    question: Annotated[str | None, Argument(help="What to look for.")] = None,
    questions: Annotated[str | None, Option("--questions", metavar="FILE", help="Search for each line.")] = None,
    no_graph: Annotated[bool, Option("--no-graph", help="Use the vector and full-text indexes alone.")] = False,
    limit: Limit = None,
    documents: Documents = None,
    metadata: Metadata = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Find the chunks that bear on a question. No chat model is called."""
    if (question is None) == (questions is None):
        raise ConfigurationError("Give either a question or --questions FILE.")
    with KnowledgeGraph(project=project, search_limit=limit) as graph:
        for text in [asked.question for asked in read_questions(questions)] if questions else [question or ""]:
            chunks = graph.search(text, walk=not no_graph, **filters(documents, metadata))
            if as_json or questions:
                say_json({"question": text, "chunks": [chunk.model_dump() for chunk in chunks]})
                continue
            for chunk in chunks:
                place = f"p. {chunk.page}" if chunk.page else chunk.heading
                say(f"{chunk.score:.2f}  {chunk.document}{f', {place}' if place else ''}  ({chunk.start}-{chunk.end})")
                say(f"      {textwrap.shorten(chunk.text, 300, placeholder=' …')}")
                for fact in chunk.facts:
                    say(f"      via ({fact.source})-[{fact.type}]->({fact.target})")
            if not chunks:
                warn("Nothing was found.")


@app.command()
def ask(
    question: Annotated[str, Argument(help="The question.")],
    mode: AnswerMode = "rag",
    model: Model = None,
    limit: Limit = None,
    documents: Documents = None,
    metadata: Metadata = None,
    max_tokens: MaxTokens = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Answer a question with citations, or say what is missing."""
    with KnowledgeGraph(model=model, project=project, search_limit=limit, max_tokens=max_tokens) as graph, progress():
        result = graph.ask(question, mode=mode, **filters(documents, metadata))
    _say_result(result, as_json, filter(None, [result.answer, result.text]), result.citations)


@app.command()
def chat(
    conversation: Annotated[str | None, Option("--resume", metavar="ID", help="Go on with a conversation.")] = None,
    only_list: Annotated[bool, Option("--list", help="List the conversations.")] = False,
    mode: AnswerMode = "agent",
    model: Model = None,
    documents: Documents = None,
    metadata: Metadata = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Talk with the graph, a question a line. Conversations are kept."""
    with KnowledgeGraph(model=model, project=project) as graph:
        kept = graph.conversations()
        if only_list:
            lines = (f"{c['id']}  {len(c['turns'])} turns  {c['turns'][0]['question'][:80]}" for c in kept)
            say_json(kept) if as_json else say("\n".join(lines) or "There are no conversations.")
            return
        if conversation and all(c["id"] != conversation for c in kept):
            raise ConfigurationError(f"There is no conversation {conversation!r}. `kgbuilder chat --list` lists them.")
        options = {"mode": mode, **filters(documents, metadata)}
        graph.chat("", **options)  # An empty message only checks the model, before anyone has typed.
        has_failed = False
        for message in _messages():
            try:
                result = graph.chat(message, conversation=conversation, **options)
            except DocumentError as error:
                warn(f"Error: {error}")
                has_failed = True
                continue
            _say_result(result, as_json, filter(None, [result.text]), result.citations)
            if not conversation:
                conversation = result.conversation
                warn(f"To come back to this: kgbuilder chat --resume {conversation}")
    raise typer.Exit(int(has_failed))


@app.command()
def precheck(
    question: Annotated[str, Argument(help="A question or a requirement.")],
    model: Model = None,
    documents: Documents = None,
    metadata: Metadata = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Score, from 0 to 100, how well the documents cover a question or requirement."""
    with KnowledgeGraph(model=model, project=project) as graph, progress():
        result = graph.precheck(question, **filters(documents, metadata))
    _say_result(result, as_json, [f"Score: {result.score} of 100"], result.citations)


@app.command()
def assess(
    text: Annotated[str | None, Argument(help="The text, or - for standard input.")] = None,
    file: Annotated[Path | None, Option("--file", help="A file that holds the text.")] = None,
    model: Model = None,
    documents: Documents = None,
    metadata: Metadata = None,
    max_tokens: MaxTokens = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Check each claim and obligation of a text against the graph's evidence."""
    if (text is None) == (file is None):
        raise ConfigurationError("Give either a text or --file FILE.")
    if text and os.path.isfile(text):  # noqa: PTH113 - Path.is_file raises for a long text.
        raise ConfigurationError(f"To assess the file {text}, give it with --file.")
    given = read_file_text(file) if file else read_text(sys.stdin.buffer) if text == "-" else text or ""
    with KnowledgeGraph(model=model, project=project, max_tokens=max_tokens) as graph, progress():
        result = graph.assess(given, **filters(documents, metadata))
    lines = [f"{label:7} {item.marked()}" for item, label in zip(result.items, result.labels, strict=True)]
    risk = [f"Risk: {result.risk}. {result.reason}"] * bool(result.risk)
    _say_result(result, as_json, ["\n".join(lines), *risk], [c for item in result.items for c in item.citations])


@app.command()
def draft(
    subject: Annotated[str, Argument(help="What to write about.")],
    kind: Annotated[str, Option("--type", help="brief, entity-profile, timeline, or one of your own.")] = "brief",
    model: Model = None,
    limit: Limit = None,
    documents: Documents = None,
    metadata: Metadata = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Write a cited draft. Needs a chat model."""
    with KnowledgeGraph(model=model, project=project, search_limit=limit) as graph, progress():
        result = graph.draft(subject, type=kind, **filters(documents, metadata))
    _say_blocks(result, as_json, result.blocks)


@app.command()
def solve(
    issue: Annotated[str, Argument(help="The issue.")],
    model: Model = None,
    limit: Limit = None,
    documents: Documents = None,
    metadata: Metadata = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Propose cited solutions to an issue. Needs a chat model."""
    with KnowledgeGraph(model=model, project=project, search_limit=limit) as graph, progress():
        result = graph.solve(issue, **filters(documents, metadata))
    _say_blocks(result, as_json, result.solutions)


def _messages() -> Iterable[str]:
    while True:
        if sys.stdin.isatty():
            print("> ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.buffer.readline()):
            return
        if message := line.decode(errors="replace").strip():
            yield message


def _say_blocks(result: Result, as_json: bool, blocks: list[Block]) -> None:
    paragraphs = [f"{block.heading}\n{block.marked()}".strip() for block in blocks]
    _say_result(result, as_json, paragraphs, [citation for block in blocks for citation in block.citations])


def _say_result(result: Result, as_json: bool, paragraphs: Iterable[str], citations: list[Citation]) -> None:
    if as_json:
        say_json(result.model_dump())
        return
    shown = list(paragraphs)
    # An extractive answer is its own quote.
    quotes = ((citation.mark(), " ".join(citation.quote.split())) for citation in citations)
    sources = dict.fromkeys(
        f"{mark} “{quote}”" for mark, quote in quotes if all(f"{quote} {mark}" not in p for p in shown)
    )
    say("\n\n".join(filter(None, [*shown, "\n".join(sources), "\n".join(f"Gap: {gap}" for gap in result.gaps)])))
