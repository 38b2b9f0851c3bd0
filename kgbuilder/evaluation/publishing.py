"""Sending an evaluation to LangSmith or Langfuse, masked as chat calls are."""

import os
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from dotenv import load_dotenv

from kgbuilder.errors import ConfigurationError
from kgbuilder.evaluation.questions import MEASURES
from kgbuilder.models.masking.masker import Masker
from kgbuilder.settings import Settings

Rows = list[dict[str, Any]]


def publisher(service: str, settings: Settings) -> Callable[[Rows], None]:
    """A missing key or package fails now, before any question is paid for."""
    load_dotenv(".env", encoding="utf-8-sig")
    if service not in _SERVICES:
        raise ConfigurationError(f"Results cannot be sent to {service!r}. Use one of: {', '.join(_SERVICES)}.")
    keys, connect = _SERVICES[service]
    if not all(map(os.environ.get, keys)):
        raise ConfigurationError(f"To send results to {service}, set {' and '.join(keys)}.")
    send, masker = connect(), Masker(settings.mask, settings.mask_patterns, documents=1)

    def publish(rows: Rows) -> None:
        name = f"kgbuilder-{settings.project}-{datetime.now(UTC):%Y%m%d-%H%M%S}"
        send(name, [masker.mask(row)[0] for row in rows])

    return publish


def _parts(row: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any], dict[str, float]]:
    # A gap may list the question's words one by one, and so hold the pieces of what should be masked.
    outputs = {"gaps": len(row["gaps"]), **{key: row[key] for key in ("answer", "text", "documents")}}
    return {"question": row["question"]}, outputs, {key: row[key] for key in MEASURES if row[key] is not None}


def _langsmith() -> Callable[[str, Rows], None]:
    from langsmith import Client

    # Unbatched, so that a failure is raised rather than logged.
    client = Client(auto_batch_tracing=False, omit_traced_runtime_info=True)

    def send(name: str, rows: Rows) -> None:
        project = client.create_project(name)
        for inputs, outputs, scores in map(_parts, rows):
            run, now = uuid.uuid4(), datetime.now(UTC)
            times = {"start_time": now, "end_time": now}
            client.create_run("question", inputs, "chain", project_name=name, id=run, outputs=outputs, **times)  # type: ignore[arg-type]
            for key, score in scores.items():
                client.create_feedback(run, key, score=score, session_id=project.id, start_time=now)

    return send


def _langfuse() -> Callable[[str, Rows], None]:
    try:
        from langfuse import Langfuse
        from opentelemetry.sdk.trace import TracerProvider
    except ImportError:
        raise ConfigurationError("For Langfuse, install kgbuilder with its `langfuse` extra.") from None
    client = Langfuse(tracer_provider=TracerProvider())

    def send(name: str, rows: Rows) -> None:
        for inputs, outputs, scores in map(_parts, rows):
            span = client.start_observation(name=name, input=inputs, output=outputs)
            for key, score in scores.items():
                span.score_trace(name=key, value=float(score))
            span.end()
        client.flush()

    return send


_SERVICES = {
    "langsmith": (["LANGSMITH_API_KEY"], _langsmith),
    "langfuse": (["LANGFUSE_PUBLIC_KEY", "LANGFUSE_SECRET_KEY"], _langfuse),
}
