"""retrieve -> compose"""

from typing import Any

from kgbuilder.answering.citations import Statement, unmarked
from kgbuilder.answering.desk import Desk, State
from kgbuilder.answering.local.answers import answer
from kgbuilder.answering.results import Answer, Cited
from kgbuilder.records import Part


class Composed(Part):
    """The answer, from the sources."""

    statements: list[Statement]
    answer: str = ""
    gaps: list[str] = []


def ask(desk: Desk, start: State) -> Answer:
    return desk.retrieve_then("compose", compose, start, Answer)


def compose(desk: Desk, state: State) -> dict[str, Any]:
    version = desk.version("synthesize", "answer")
    if not state.chunks:
        return {"gaps": [], **version}
    if desk.is_local("synthesize"):
        short, statements, gaps = answer(state.question, state.chunks)
        return {"result": _answer(short, statements), "gaps": gaps, **version}
    reply, sources = desk.write("synthesize", "answer", state.asked(), Composed, state.chunks)
    supported: list[Cited] = [*sources.supported(reply.statements)]
    gaps = reply.gaps or ["The sources do not answer the question."] * (not supported)
    # The short answer may rest on a statement that was left out.
    short = unmarked(reply.answer) if supported and len(supported) == len(reply.statements) else ""
    return {"result": _answer(short, supported), **sources.report(gaps), **version}


def _answer(short: str, statements: list[Cited]) -> dict[str, Any]:
    citations = {(c.chunk, c.start, c.end): c for statement in statements for c in statement.citations}
    return {"answer": short, "text": " ".join(s.marked() for s in statements), "citations": list(citations.values())}
