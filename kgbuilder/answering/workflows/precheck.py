"""retrieve -> compose_precheck"""

from typing import Any

from kgbuilder.answering.citations import Reference
from kgbuilder.answering.desk import Desk, State
from kgbuilder.answering.local.verdicts import coverage
from kgbuilder.answering.results import Precheck
from kgbuilder.records import Part


class Coverage(Part):
    """How well the sources cover the question."""

    citations: list[Reference] = []
    gaps: list[str] = []
    score: float


def precheck(desk: Desk, question: str) -> Precheck:
    return desk.retrieve_then("compose_precheck", _compose, State(question), Precheck)


def _compose(desk: Desk, state: State) -> dict[str, Any]:
    version = desk.version("analyze", "precheck")
    if not state.chunks:
        return {"gaps": [], **version}
    if desk.is_local("analyze"):
        score, citations, gaps = coverage(state.question, state.chunks)
        return {"result": {"score": score, "citations": citations}, "gaps": gaps, **version}
    reply, sources = desk.write("analyze", "precheck", state.asked(), Coverage, state.chunks)
    citations = sources.checked(reply.citations)
    score = round(min(100, max(0, reply.score))) if citations else 0
    gaps = reply.gaps or ["No source covers it."] * (not citations)
    return {"result": {"score": score, "citations": citations}, **sources.report(gaps), **version}
