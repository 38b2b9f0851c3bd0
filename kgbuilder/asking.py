"""The wiring behind questions: a desk for each command, conversations, and evaluations."""

import os
import random
import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from langchain_core.tools import BaseTool

from kgbuilder.answering.desk import Desk, State
from kgbuilder.answering.results import Answer
from kgbuilder.answering.retrieval.retriever import Retriever, encodable
from kgbuilder.answering.tools import toolbox
from kgbuilder.answering.workflows.agent import ask_agent
from kgbuilder.answering.workflows.ask import ask
from kgbuilder.errors import ConfigurationError
from kgbuilder.evaluation.publishing import publisher
from kgbuilder.evaluation.questions import pairwise, question_scores
from kgbuilder.models.chat.gateway import Gateway
from kgbuilder.models.meter import Meter
from kgbuilder.reading.questions import read_questions
from kgbuilder.settings import Label
from kgbuilder.workspace import Workspace

MAX_QUESTION = 10_000
# What a local runtime must take: an agent's passages add up.
CONTEXT_TOKENS = 16_384
REMEMBERED_TURNS = 6
_LABELS: dict[str, tuple[Label, ...]] = {
    "ask": ("synthesize",),
    "chat": ("synthesize",),
    "eval": ("synthesize", "classify"),
    "precheck": ("analyze",),
    "assess": ("extract", "classify", "analyze"),
    "draft": ("draft",),
    "solve": ("analyze",),
}


@contextmanager
def open_desk(
    space: Workspace, command: str, documents: Sequence[str] = (), metadata: Mapping[str, Any] | None = None
) -> Iterator[Desk]:
    settings, models = space.settings, space.choice.for_answering(*_LABELS[command])
    if command in {"draft", "solve", "chat"} and _LABELS[command][0] not in models:
        raise _needs_chat(f"`{command}`")
    gateway = Gateway(models, settings, Meter(settings, command), context=CONTEXT_TOKENS)
    if models:
        gateway.connect()
    try:
        retriever = Retriever(space.project(), documents, metadata)
        yield Desk(retriever, gateway, settings.search_limit, settings.rewrite, settings.concurrency if models else 1)
    finally:
        gateway.close()


def checked(question: str) -> str:
    if len(question) > MAX_QUESTION:
        raise ConfigurationError(f"A question has at most {MAX_QUESTION:,} characters. Use `assess` for a longer text.")
    return encodable(question)


def answerer(space: Workspace, desk: Desk, mode: str, tools: Iterable[BaseTool] = ()) -> Callable[[State], Answer]:
    further = list(tools)
    if mode == "agent":
        if desk.is_local("synthesize"):
            raise _needs_chat("The agent")
        offered = toolbox(desk.retriever, further)
        return lambda start: ask_agent(desk, start, offered, space.settings.agent_rounds)
    if mode != "rag" or further:
        raise ConfigurationError("The mode is `rag` or `agent`, and only `agent` uses tools.")
    return lambda start: ask(desk, start)


def converse(space: Workspace, answer: Callable[[State], Answer], message: str, conversation: str | None) -> Answer:
    if not message.strip():
        return Answer(conversation=conversation)
    turns = space.journal.turns(conversation) if conversation else []
    history = [{"question": turn["question"], "answer": turn["text"]} for turn in turns[-REMEMBERED_TURNS:]]
    result = answer(State(checked(message), history))
    result.conversation = conversation or secrets.token_hex(4)
    turn = {"question": checked(message), **result.model_dump(include={"text", "citations", "gaps"})}
    ids, documents = [chunk.id for chunk in result.chunks], {chunk.document for chunk in result.chunks}
    space.journal.add_turn(result.conversation, {**turn, "chunks": ids}, documents)
    return result


def evaluate_questions(
    space: Workspace,
    file: str | os.PathLike[str],
    mode: str,
    subset: int | None,
    judge: str,
    earlier: list[dict[str, Any]] | None,
    send: str | None,
) -> dict[str, Any]:
    questions, publish = read_questions(file), send and publisher(send, space.settings)
    if not questions:
        raise ConfigurationError(f"{file} is empty. Write one question or labelled document a line.")
    if judge not in {"local", "chat"} or (subset is not None and subset < 1):
        raise ConfigurationError("The judge is `local` or `chat`, and a subset has at least one question.")
    # Seeded, so that two runs ask the same ones, and a larger subset holds a smaller.
    chosen = sorted(islice(random.Random(0).sample(range(len(questions)), len(questions)), subset))
    with open_desk(space, "eval") as desk:
        if judge == "chat" and desk.is_local("classify"):
            raise _needs_chat("That judge")
        answer = answerer(space, desk, mode)
        scores = question_scores(
            [questions[n] for n in chosen], lambda text: answer(State(checked(text))), desk, chat_judge=judge == "chat"
        )
    try:
        if publish:
            publish(scores["results"])
    except Exception as error:  # The results are paid for, whatever the service's client raises.
        cause = re.sub(r"\s+", " ", str(error))[:300]
        scores["failures"].append({"document": send, "message": f"{cause} Check its address and key."})
    against = {} if earlier is None else {"against": pairwise(scores["results"], earlier)}
    return {"mode": mode, "of": len(questions), **scores, **against}


def _needs_chat(what: str) -> ConfigurationError:
    return ConfigurationError(
        f"{what} needs a chat model. Set one with --model or KGBUILDER_MODEL, such as ollama:llama3.1 or "
        "openai:gpt-5-mini. See docs/chat-models.md."
    )
