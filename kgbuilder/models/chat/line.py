"""The line to one chat model: each request is paced, traced and counted, and passing faults are waited out."""

import json
import logging
import random
import time
from dataclasses import replace
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage

from kgbuilder.errors import ConfigurationError
from kgbuilder.models.chat.faults import Passing, Refused, Rejected, TooLong, diagnose
from kgbuilder.models.chat.replies import is_cut_off
from kgbuilder.models.chat.tracing import Tracer
from kgbuilder.models.journal import Call
from kgbuilder.models.meter import Meter, count_tokens

ATTEMPTS = 5
FIRST_WAIT_SECONDS = 1.0
# What a reply is expected to cost, as a share of its request.
REPLY_SHARE = 0.3
# The schema of a reply, or the tools on offer, or neither.
Form = dict[str, Any] | list[dict[str, Any]] | None
log = logging.getLogger(__name__)


class Line:
    def __init__(self, model: BaseChatModel, meter: Meter, tracer: Tracer) -> None:
        self._model = model
        self._meter = meter
        self._tracer = tracer
        self._is_structured = True

    def send(self, messages: list[BaseMessage], schema: dict[str, Any], call: Call) -> AIMessage:
        if self._is_structured:
            try:
                return self._persist(messages, schema, call)
            except Rejected:  # The server may lack structured output. The prompts describe the reply too.
                log.debug("Asking %s again, without structured output", call.model)
        message = self._persist(messages, None, call)
        self._is_structured = False
        return message

    def offer(self, messages: list[BaseMessage], tools: list[dict[str, Any]], call: Call) -> AIMessage:
        try:
            return self._persist(messages, tools, call)
        except Rejected as refusal:
            raise ConfigurationError(f"{refusal} If the model cannot call tools, use --mode rag.") from None

    def _persist(self, messages: list[BaseMessage], schema: Form, call: Call) -> AIMessage:
        for attempt in range(ATTEMPTS):
            try:
                return self._request(messages, schema, replace(call))
            except Passing as fault:
                last = fault
            if attempt + 1 < ATTEMPTS:
                wait = last.wait or FIRST_WAIT_SECONDS * 2**attempt * random.uniform(0.75, 1.25)
                log.info("%s is not answering; trying again in %.0f s", call.model, wait)
                self._meter.stop.wait(wait)
        if last.is_unreachable:  # Every further document would wait as long, and fail too.
            self._meter.halt(
                ConfigurationError(f"Cannot reach {call.model}. Check its address, and that it is running.")
            )
            self._meter.check()
        raise last

    def _request(self, messages: list[BaseMessage], schema: Form, call: Call) -> AIMessage:
        asked = count_tokens("".join(message.text for message in messages) + json.dumps(schema))
        with self._meter.turn(call, round(asked * (1 + REPLY_SHARE))), self._tracer.generation(call, messages) as trace:
            began = time.monotonic()
            try:
                message = self._invoke(messages, schema)
            except Exception as error:  # Providers' clients share no exception class.
                fault = diagnose(error, call.model)
                trace["status_message"] = str(fault)
                if isinstance(fault, ConfigurationError):
                    self._meter.halt(fault)
                elif isinstance(fault, Passing):
                    self._meter.hold(fault.wait or 0)
                elif usage := getattr(getattr(error, "completion", None), "usage", None):
                    # OpenAI's client raises for a reply that was cut off, and paid for.
                    call.input_tokens, call.output_tokens = usage.prompt_tokens, usage.completion_tokens
                elif isinstance(fault, Refused):
                    call.input_tokens = asked
                raise fault from None
            else:
                trace["output"] = said = (
                    json.dumps(message.tool_calls[0]["args"]) if message.tool_calls else message.text
                )
                counted: Any = message.usage_metadata or {}
                call.input_tokens = counted.get("input_tokens") or asked
                call.output_tokens = counted.get("output_tokens") or count_tokens(said)
                if is_cut_off(message):
                    raise TooLong(f"The reply of {call.model} was cut off at its length limit. Use another model.")
                call.outcome = "answered"
                return message
            finally:
                call.seconds = round(time.monotonic() - began, 3)

    def _invoke(self, messages: list[BaseMessage], schema: Form) -> AIMessage:
        if isinstance(schema, list):
            return self._model.bind_tools(schema).invoke(messages)
        try:
            structured = self._model.with_structured_output(schema, include_raw=True) if schema else None
        except NotImplementedError:
            structured = None
        result: Any = structured.invoke(messages) if structured else {"raw": self._model.invoke(messages)}
        message: AIMessage = result["raw"]
        return message
