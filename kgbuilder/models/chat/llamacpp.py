"""A GGUF file as a chat model, in this process. LangChain's own adapter is in a package that is no longer kept."""

import threading
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable

# One context serves one request at a time.
_LOCK = threading.Lock()


class LlamaCpp(BaseChatModel):
    llama: Any
    max_tokens: int

    @classmethod
    def load(cls, path: Path, *, context: int, max_tokens: int) -> "LlamaCpp":
        from llama_cpp import Llama

        return cls(llama=Llama(str(path), n_ctx=context, n_gpu_layers=-1, verbose=False), max_tokens=max_tokens)

    @property
    def _llm_type(self) -> str:
        return "llamacpp"

    def with_structured_output(self, schema: Any, **_: Any) -> Runnable[Any, Any]:
        """A grammar holds the reply to the schema. Only the raw message is given, which is all the gateway reads."""
        return self.bind(response_format={"type": "json_object", "schema": schema}) | (lambda raw: {"raw": raw})

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> ChatResult:
        with _LOCK:
            reply = self.llama.create_chat_completion(
                convert_to_openai_messages(messages), max_tokens=self.max_tokens, repeat_penalty=1.1, **options
            )
        choice, usage = reply["choices"][0], reply["usage"]
        message = AIMessage(
            choice["message"]["content"] or "",
            response_metadata={"finish_reason": choice["finish_reason"]},
            usage_metadata={
                "input_tokens": usage["prompt_tokens"],
                "output_tokens": usage["completion_tokens"],
                "total_tokens": usage["total_tokens"],
            },
        )
        return ChatResult(generations=[ChatGeneration(message=message)])
