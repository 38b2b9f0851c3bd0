"""Every chat call passes through here: load the prompt, mask, call the label's model, trace."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from pydantic import BaseModel, ValidationError

from kgbuilder.errors import DocumentError, explain
from kgbuilder.models.chat.faults import Refused
from kgbuilder.models.chat.line import Line
from kgbuilder.models.chat.prompts import load_prompts
from kgbuilder.models.chat.providers import provide
from kgbuilder.models.chat.replies import content, encodable
from kgbuilder.models.chat.shapes import json_schema
from kgbuilder.models.chat.tracing import Tracer
from kgbuilder.models.choice import Chat
from kgbuilder.models.journal import Call
from kgbuilder.models.masking.masker import Excerpt, Masker
from kgbuilder.models.meter import Meter, count_tokens
from kgbuilder.records import digest
from kgbuilder.settings import Label, Settings

Reply = TypeVar("Reply", bound=BaseModel)
ATTEMPTS = 3


@dataclass(frozen=True)
class ToolUse:
    id: str
    name: str
    arguments: dict[str, Any]
    result: Any = None


class Gateway:
    """Good for one run."""

    def __init__(self, models: Mapping[Label, Chat], settings: Settings, meter: Meter, *, context: int = 0) -> None:
        """`context` is the least number of tokens that a local runtime must take."""
        self.prompts = load_prompts(settings.prompts)
        self._models = {label: provide(model, settings, context) for label, model in models.items()}
        self._meter = meter
        self._uses_cache = settings.cache
        self.masker = Masker(settings.mask, settings.mask_patterns, documents=settings.concurrency)
        self._lines: dict[str, Line] = {}
        self._tracer: Tracer | None = None

    def connect(self) -> None:
        """A missing key or package fails here, before any work. Estimates need neither."""
        models = {model.name: model for model in self._models.values()}
        opened = {name: model.open() for name, model in models.items()}
        self._tracer = Tracer()
        self._lines = {name: Line(model, self._meter, self._tracer) for name, model in opened.items()}

    def serves(self, label: Label) -> bool:
        return label in self._models

    def close(self) -> None:
        if self._tracer:
            self._tracer.flush()

    def call(
        self, label: Label, prompt: str, data: dict[str, Any], shape: type[Reply], *, about: Excerpt | None = None
    ) -> Reply:
        """The prompt is the system message. The data follows as JSON, so no text can break out of its field.
        Only a call `about` one document is cached: its reply must go when that does."""
        self._meter.check()
        model, loaded = self._models[label], self.prompts[prompt]
        masked, restore = self.masker.mask(data, about)
        messages, schema = self._messages(prompt, masked), json_schema(shape)
        call = Call(label, model.name, prompt, loaded.version)
        key = digest(model.identity, loaded.version, [message.text for message in messages], schema)
        journal = self._meter.journal
        if self._uses_cache and about and (reply := journal.reply(key)):
            self._meter.count(replace(call, outcome="cached"))
        else:
            reply = self._usable(lambda: content(self._lines[model.name].send(messages, schema, call), shape), shape)
        if self._uses_cache and about:
            journal.keep(about.document, {key: reply})
        return shape.model_validate(restore(reply))

    def choose_tools(
        self, label: Label, prompt: str, data: dict[str, Any], rounds: list[list[ToolUse]], tools: list[dict[str, Any]]
    ) -> list[ToolUse]:
        """The calls that the model wants next. All earlier rounds are masked anew, together, so placeholders agree."""
        model, loaded = self._models[label], self.prompts[prompt]
        earlier = [[[use.arguments, use.result] for use in uses] for uses in rounds]
        (masked, masked_rounds), restore = self.masker.mask([data, earlier])
        messages = self._messages(prompt, masked)
        for uses, parts in zip(rounds, masked_rounds, strict=True):
            pairs = list(zip(uses, parts, strict=True))
            messages.append(AIMessage("", tool_calls=[{"id": u.id, "name": u.name, "args": p[0]} for u, p in pairs]))
            messages += [ToolMessage(_compact(p[1]), tool_call_id=u.id, name=u.name) for u, p in pairs]
        reply = self._lines[model.name].offer(messages, tools, Call(label, model.name, prompt, loaded.version))
        return [
            ToolUse(call["id"] or f"call{len(rounds)}x{number}", call["name"], restore(encodable(call["args"])))
            for number, call in enumerate(reply.tool_calls)
        ]

    def tokens(self, prompt: str, data: dict[str, Any], shape: type[BaseModel]) -> int:
        """About what such a call would send."""
        return count_tokens("".join(m.text for m in self._messages(prompt, data)) + json.dumps(json_schema(shape)))

    def _messages(self, prompt: str, data: dict[str, Any]) -> list[BaseMessage]:
        return [SystemMessage(self.prompts[prompt].text), HumanMessage(_compact(data))]

    def _usable(self, ask: Callable[[], Any], shape: type[BaseModel]) -> Any:
        for _ in range(ATTEMPTS):
            try:
                if (reply := ask()) is not None:
                    shape.model_validate(reply)
                    return reply
                problem = "it was empty, a refusal, or not complete JSON"
            except ValidationError as error:
                problem = explain(error)
            except Refused as refusal:
                problem = str(refusal)
        raise DocumentError(f"The model gave no usable reply in {ATTEMPTS} tries ({problem}). Try another model.")


def _compact(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))
