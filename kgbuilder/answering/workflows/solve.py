"""retrieve -> solutions"""

from typing import Any

from kgbuilder.answering.citations import Statement
from kgbuilder.answering.desk import Desk, State
from kgbuilder.answering.results import Solutions
from kgbuilder.records import Part


class Proposals(Part):
    """Solutions that the sources support."""

    solutions: list[Statement]
    gaps: list[str] = []


def solve(desk: Desk, issue: str) -> Solutions:
    return desk.retrieve_then("solutions", _solutions, State(issue), Solutions)


def _solutions(desk: Desk, state: State) -> dict[str, Any]:
    version = desk.version("analyze", "solve")
    if not state.chunks:
        return {"gaps": [], **version}
    reply, sources = desk.write("analyze", "solve", {"issue": state.question}, Proposals, state.chunks)
    solutions = sources.supported(reply.solutions)
    gaps = reply.gaps or ["The sources support no solution."] * (not solutions)
    return {"result": {"solutions": solutions}, **sources.report(gaps), **version}
