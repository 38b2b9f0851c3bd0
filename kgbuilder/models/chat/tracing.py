"""Langfuse traces, when its keys are set. They are given masked content only."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from langchain_core.messages import BaseMessage

from kgbuilder.models.journal import Call

log = logging.getLogger(__name__)


class Tracer:
    def __init__(self) -> None:
        self._client: Any = None
        if os.environ.get("LANGFUSE_PUBLIC_KEY") and os.environ.get("LANGFUSE_SECRET_KEY"):
            try:
                from langfuse import Langfuse
                from opentelemetry.sdk.trace import TracerProvider
            except ImportError:
                log.warning("Warning: nothing is traced. For Langfuse, install kgbuilder with its `langfuse` extra.")
            else:  # With a provider of its own, it does not export the rest of the program's spans.
                self._client = Langfuse(tracer_provider=TracerProvider())

    @contextmanager
    def generation(self, call: Call, messages: list[BaseMessage]) -> Iterator[dict[str, Any]]:
        """Yields a dict for the `output` and any `status_message`."""
        result: dict[str, Any] = {}
        span = self._client and self._client.start_observation(
            as_type="generation",
            name=call.label,
            model=call.model,
            version=call.prompt_version,
            metadata={"prompt": call.prompt},
            input=[{"role": "user" if m.type == "human" else m.type, "content": m.content} for m in messages],
        )
        try:
            yield result
        finally:
            if span:
                usage = {"input": call.input_tokens, "output": call.output_tokens}
                span.update(**result, usage_details=usage, level="DEFAULT" if call.outcome == "answered" else "ERROR")
                span.end()

    def flush(self) -> None:
        if self._client:
            self._client.flush()
