"""plan <-> tools, then compose. The model that gathers does not write, and the one that writes has no tools."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any

from langgraph.graph import StateGraph

from kgbuilder.answering.desk import Desk, State
from kgbuilder.answering.results import Answer
from kgbuilder.answering.tools import Tool
from kgbuilder.answering.workflows.ask import compose
from kgbuilder.models.chat.faults import TooLong
from kgbuilder.models.chat.gateway import ToolUse

MAX_CALLS_A_ROUND = 5


@dataclass
class Gathering(State):
    wanted: list[ToolUse] = field(default_factory=list)
    # Each round's calls, with their results.
    rounds: Annotated[list[list[ToolUse]], operator.add] = field(default_factory=list)


def ask_agent(desk: Desk, start: State, tools: Mapping[str, Tool], max_rounds: int) -> Answer:
    def after_tools(state: Gathering) -> str:
        return "plan" if len(state.rounds) < max_rounds else "retrieve"

    def fall_back(state: Gathering) -> dict[str, Any]:
        """A model that found nothing still gets evidence to write from."""
        found = {"gaps": [], "prompt_version": ""} if state.chunks else desk.retrieve(state)
        stopped = [f"The search was stopped after {max_rounds} rounds of tools."] * bool(state.wanted)
        return {**found, "gaps": [*stopped, *found["gaps"]]}

    graph = StateGraph(Gathering).add_node("plan", partial(_plan, desk, tools)).set_entry_point("plan")
    graph.add_node("tools", partial(_use, tools)).add_node("retrieve", fall_back)
    graph.add_node("compose", partial(compose, desk)).add_edge("retrieve", "compose")
    graph.add_conditional_edges("plan", lambda state: "tools" if state.wanted else "retrieve", ["tools", "retrieve"])
    graph.add_conditional_edges("tools", after_tools, ["plan", "retrieve"])
    return desk.run(graph, Gathering(start.question, start.history), Answer, steps=2 * max_rounds + 5)


def _plan(desk: Desk, tools: Mapping[str, Tool], state: Gathering) -> dict[str, Any]:
    offered, version = [tool.schema for tool in tools.values()], desk.version("simple-query", "agent")
    desk.study(state.chunks)
    try:
        wanted = desk.gateway.choose_tools("simple-query", "agent", state.asked(), state.rounds, offered)
    except TooLong:
        return {"wanted": [], "gaps": ["The search was stopped: its results filled the model's context."], **version}
    return {"wanted": wanted[:MAX_CALLS_A_ROUND], "gaps": [], **version}


def _use(tools: Mapping[str, Tool], state: Gathering) -> dict[str, Any]:
    seen = {chunk.id for chunk in state.chunks}
    done, found, gaps = [], [], []
    for call in state.wanted:
        try:
            if call.name not in tools:
                raise LookupError(f"There is no such tool. Use one of: {', '.join(tools)}.")
            data, chunks = tools[call.name].use(call.arguments)
        except Exception as error:  # A user's tools share no exception class. The model may try another way.
            if call.name in tools and tools[call.name].is_fatal(error):
                raise
            data, chunks = {"error": str(error)[:1000]}, []
            gaps += [f"The tool {call.name} failed."] * (call.name in tools and not tools[call.name].is_built_in)
        shown = [c.model_dump(include={"id", "document"} | ({"text"} if c.id not in seen else set())) for c in chunks]
        done.append(ToolUse(call.id, call.name, call.arguments, {**data, "chunks": shown}))
        seen.update(chunk.id for chunk in chunks)
        found += chunks
    return {"rounds": [done], "chunks": found, "gaps": gaps, "prompt_version": ""}
