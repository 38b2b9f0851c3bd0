"""The one function through which every chat call passes."""

import json
import re
import threading
from typing import Any, TypeVar

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.utils.json import parse_json_markdown
from pydantic import BaseModel, ValidationError

from kgbuilder.errors import ConfigurationError, DocumentError, explain
from kgbuilder.models.prompts import Prompt

Reply = TypeVar("Reply", bound=BaseModel)
ATTEMPTS = 2
_FATAL = {401: "Check the API key.", 403: "Check what the API key may use.", 404: "Check the model's name and address."}


class Gateway:
    def __init__(self, model: BaseChatModel, prompts: dict[str, Prompt], *, concurrency: int) -> None:
        self._model = model
        self.prompts = prompts
        self._slots = threading.BoundedSemaphore(concurrency)

    def call(self, prompt: str, data: dict[str, Any], reply: type[Reply]) -> Reply:
        """The prompt is the system message. The data follows as JSON, so no text can break out of its field."""
        messages = [SystemMessage(self.prompts[prompt].text), HumanMessage(json.dumps(data, ensure_ascii=False))]
        for _ in range(ATTEMPTS):
            try:
                return reply.model_validate(_content(self._send(messages, reply)))
            except ValidationError as error:
                problem = explain(error)
            except (ValueError, RecursionError):
                problem = "it is not complete JSON"
        raise DocumentError(f"The model's reply to `{prompt}` cannot be used ({problem}). Try another model.")

    def _send(self, messages: list[BaseMessage], reply: type[BaseModel]) -> AIMessage:
        try:
            with self._slots:
                try:
                    structured = self._model.with_structured_output(reply.model_json_schema(), include_raw=True)
                except NotImplementedError:  # The prompts describe the reply's shape too.
                    return self._model.invoke(messages)
                result: Any = structured.invoke(messages)
                message: AIMessage = result["raw"]
                return message
        except Exception as error:  # Providers' clients share no exception class.
            cause = " ".join(str(error).split())[:300] or type(error).__name__
            for source in (error, error.__cause__):
                status = getattr(source, "status_code", None) or getattr(source, "code", None)
                if status in _FATAL:
                    raise ConfigurationError(f"The chat model refused: {cause} {_FATAL[status]}") from None
            raise DocumentError(f"The chat model failed: {cause} Check its server, then run this again.") from None


def _content(message: AIMessage) -> Any:
    # Strict parsing: LangChain's default would complete a reply that was cut off, and hide the loss.
    data = message.tool_calls[0]["args"] if message.tool_calls else parse_json_markdown(message.text, parser=json.loads)
    # JSON can spell half of a surrogate pair, which UTF-8 cannot store.
    return json.loads(re.sub(r"[\ud800-\udfff]", "\ufffd", json.dumps(data, ensure_ascii=False)))
