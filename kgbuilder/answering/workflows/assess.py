"""extract -> classify, for each item with evidence of its own -> assess"""

import operator
import re
import textwrap
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple

from langgraph.graph import StateGraph
from langgraph.types import Send
from pydantic import BeforeValidator

from kgbuilder.answering.citations import Reference, unmarked
from kgbuilder.answering.desk import Desk, State
from kgbuilder.answering.local.verdicts import verdict
from kgbuilder.answering.results import Assessment, Item, Risk, Verdict
from kgbuilder.answering.retrieval.retriever import encodable
from kgbuilder.errors import ConfigurationError, DocumentError
from kgbuilder.extraction.locate import count_words, locate
from kgbuilder.names import tidy
from kgbuilder.reading.segments import chunks, sentences
from kgbuilder.records import Document, Part

MAX_CHARACTERS = 50_000
PIECE = 4000
_OBLIGES = re.compile(r"(?i)\b(shall|must|agrees? to|undertakes? to|is required to|may not)\b")
_ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Found(Part):
    text: str
    kind: Annotated[Literal["claim", "obligation"], _ANY_CASE] = "claim"
    quote: str


class Items(Part):
    """The claims and obligations in the text."""

    items: list[Found]


class Judgement(Part):
    """Whether the sources bear the item out."""

    citations: list[Reference] = []
    label: Annotated[Verdict, _ANY_CASE]


class Overall(Part):
    """The risk of relying on the text."""

    reason: str = ""
    risk: Annotated[Risk, _ANY_CASE]


class Numbered(NamedTuple):
    number: int
    item: Item
    label: Verdict = "unsure"


@dataclass
class Assessing(State):
    found: list[Item] = field(default_factory=list)
    judged: Annotated[list[Numbered], operator.add] = field(default_factory=list)


def assess(desk: Desk, text: str) -> Assessment:
    if len(text) > MAX_CHARACTERS:
        raise ConfigurationError(f"The text has more than {MAX_CHARACTERS:,} characters. Assess it in parts.")

    def to_classify(state: Assessing) -> list[Send] | str:
        return [Send("classify", Numbered(*numbered)) for numbered in enumerate(state.found)] or "assess"

    graph = StateGraph(Assessing).add_node("extract", partial(_extract, desk)).set_entry_point("extract")
    graph.add_node("classify", partial(_classify, desk), input_schema=Numbered).add_node(
        "assess", partial(_assess, desk)
    )
    graph.add_conditional_edges("extract", to_classify, ["classify", "assess"]).add_edge("classify", "assess")
    return desk.run(graph, Assessing(encodable(text)), Assessment)


def _extract(desk: Desk, state: Assessing) -> dict[str, Any]:
    text, gaps = state.question, []
    if desk.is_local("extract"):
        said = filter(lambda sentence: count_words(sentence) > 2, (tidy(text[a:b]) for a, b in sentences(text)))
        found = [Found(text=s, kind="obligation" if _OBLIGES.search(s) else "claim", quote=s) for s in said]
    else:
        found = []
        for piece in chunks(Document(id="text", text=text), PIECE):
            claimed = desk.gateway.call("extract", "assess_items", {"statement": piece.text}, Items).items
            grounded = [item for item in claimed if count_words(item.quote) and locate(item.quote, piece.text)]
            gaps += ["An item was left out: its quote is not in the text."] * (len(claimed) - len(grounded))
            found += grounded
    items = {item.text: Item(text=unmarked(item.text), kind=item.kind, citations=[]) for item in found}
    gaps += ["The text holds no claim or obligation."] * (not items)
    return {"found": list(items.values()), "gaps": gaps, **desk.version("extract", "assess_items")}


def _classify(desk: Desk, state: Numbered) -> dict[str, Any]:
    item, retrieved = state.item, desk.retrieve(State(state.item.text))
    report: dict[str, Any] = {"gaps": retrieved["gaps"]}
    label: Verdict = "unsure"
    if retrieved["chunks"] and desk.is_local("classify"):
        label, _, citations = verdict(item.text, retrieved["chunks"])
    elif retrieved["chunks"]:
        try:
            reply, sources = desk.write("classify", "assess_label", {"item": item.text}, Judgement, retrieved["chunks"])
            citations, report = sources.checked(reply.citations), sources.report()
            label = reply.label if citations else "unsure"
        except DocumentError as error:  # The other items are paid for.
            report["gaps"].append(f"An item was not judged: {error}")
    if label == "unsure":
        citations = []
        report["gaps"].append(f"No source settles: {textwrap.shorten(item.text, 200, placeholder=' …')}")
    judged = Numbered(state.number, item.model_copy(update={"citations": citations}), label)
    versions = retrieved["prompt_version"], desk.version("classify", "assess_label")["prompt_version"]
    return {"judged": [judged], "chunks": retrieved["chunks"], **report, "prompt_version": ", ".join(versions)}


def _assess(desk: Desk, state: Assessing) -> dict[str, Any]:
    judged = sorted(state.judged, key=lambda numbered: numbered.number)
    result: dict[str, Any] = {"items": [j.item for j in judged], "labels": [j.label for j in judged]}
    counts, gaps = Counter(result["labels"]), []
    if counts["unsure"] == len(judged):
        pass  # With no evidence there is no telling.
    elif desk.is_local("analyze"):
        result["risk"] = "high" if counts["no"] else "medium" if counts["unsure"] else "low"
        result["reason"] = f"Borne out: {counts['yes']}. Contradicted: {counts['no']}. Open: {counts['unsure']}."
    else:
        rows = [
            {
                **j.item.model_dump(include={"text", "kind"}),
                "label": j.label,
                "quotes": [c.quote for c in j.item.citations],
            }
            for j in judged
        ]
        try:
            overall = desk.gateway.call("analyze", "assess_risk", {"items": rows}, Overall)
            result |= {"risk": overall.risk, "reason": unmarked(overall.reason)}
        except DocumentError as error:
            gaps.append(f"The risk was not judged: {error}")
    return {"result": result, "gaps": gaps, **desk.version("analyze", "assess_risk")}
