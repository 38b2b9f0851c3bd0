"""The JSON in a reply, however the model wrapped it."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from langchain_core.messages import AIMessage
from pydantic import BaseModel

MAX_CANDIDATES = 500
_CUT_OFF = {"length", "max_tokens", "model_context_window_exceeded"}
_FENCED = re.compile(r"```(?:json)?\s*(\[.*\])\s*```", re.DOTALL)


def is_cut_off(message: AIMessage) -> bool:
    reasons = (message.response_metadata.get(key) for key in ("finish_reason", "stop_reason", "done_reason"))
    return any(str(reason).lower() in _CUT_OFF for reason in reasons)


def content(message: AIMessage, shape: type[BaseModel]) -> Any:
    """None if there is none. Parsing is strict: LangChain's would complete a broken reply, and hide the loss."""
    found = [message.tool_calls[0]["args"]] if message.tool_calls else list(_candidates(message.text, shape))
    # An empty answer beside another is an example of the form.
    found = [value for value in found if value is None or any(value.values())] or found
    return encodable(found[-1] if found else None)


def encodable(value: Any) -> Any:
    """JSON can spell half of a surrogate pair, which UTF-8 cannot store."""
    return json.loads(re.sub(r"[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False)))


def _candidates(text: str, shape: type[BaseModel]) -> Iterator[Any]:
    if not text.lstrip().startswith(("{", "[")):  # Reasoning may hold drafts, and a JSON string may hold the tag.
        text = re.split(r"</think(?:ing)?>", text, maxsplit=1)[-1].partition("<think")[0]
    decode = json.JSONDecoder(strict=False).raw_decode
    fenced = _FENCED.search(text)
    bare = fenced[1] if fenced else text.strip()
    starts = [0] if bare.startswith("[") and bare.endswith("]") else []
    text, reached = bare if starts else text, 0
    for start in starts or islice((brace.start() for brace in re.finditer(r'\{\s*"', text)), MAX_CANDIDATES):
        try:
            value, end = decode(text, start) if start >= reached else (None, reached)
        except (ValueError, RecursionError):
            if any(
                re.match(rf'\{{\s*"{name}"\s*:\s*\[\s*\{{', text[start : start + 200]) for name in shape.model_fields
            ):
                yield None  # A broken answer, for which no earlier one may stand in.
            continue
        reached = end
        if isinstance(value, list) and len(shape.model_fields) == 1:
            yield dict.fromkeys(shape.model_fields, value)
        elif isinstance(value, dict) and value.keys() & shape.model_fields.keys():
            yield value
