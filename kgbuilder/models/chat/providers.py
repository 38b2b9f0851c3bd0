"""A LangChain chat model from `provider:name`."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dotenv import load_dotenv
from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel

from kgbuilder.errors import ConfigurationError
from kgbuilder.models.chat.llamacpp import LlamaCpp
from kgbuilder.models.choice import Chat, name_of
from kgbuilder.settings import Settings

_KEYS = {
    "openai": ["OPENAI_API_KEY"],
    "anthropic": ["ANTHROPIC_API_KEY"],
    "google_genai": ["GOOGLE_API_KEY", "GEMINI_API_KEY"],
}
_EXTRAS = {name: name for name in ("openai", "anthropic", "ollama", "llamacpp")} | {"google_genai": "gemini"}


@dataclass(frozen=True)
class Provided:
    name: str
    # What its cached replies are filed under.
    identity: str
    open: Callable[[], BaseChatModel]


def provide(model: Chat, settings: Settings, context: int) -> Provided:
    if isinstance(model, str):
        return _named(model, settings, context)
    # Its parameters count too, as they do in LangChain's own cache.
    return Provided(name_of(model), model._get_llm_string(), lambda: model)


def _named(name: str, settings: Settings, context: int) -> Provided:
    provider, _, model = name.partition(":")
    if not model:
        raise ConfigurationError(f"{name!r} is not a model. Use `local` or `provider:name`, such as `ollama:llama3.1`.")
    return Provided(
        name, name, lambda: _open(name, "google_genai" if provider == "gemini" else provider, model, settings, context)
    )


def _open(name: str, provider: str, model: str, settings: Settings, context: int) -> BaseChatModel:
    load_dotenv(".env", encoding="utf-8-sig")  # Providers' clients read their keys from the environment.
    if provider in _KEYS and not any(map(os.environ.get, _KEYS[provider])):
        raise ConfigurationError(
            f"{name} needs an API key. Set {_KEYS[provider][0]} (to any value, if your server needs none), "
            "or use --model local."
        )
    # A local runtime must be told its sizes: Ollama would silently drop the start of a request that does not fit.
    max_tokens = settings.chunk_size
    context = max(context, 4096 + 2 * max_tokens)
    # The gateway does the retrying. Google's client counts attempts, and takes 0 for its default.
    options: dict[str, Any] = {"timeout": settings.timeout, "max_retries": int(provider == "google_genai")}
    if provider == "ollama":
        options = {"client_kwargs": {"timeout": settings.timeout}, "num_ctx": context, "num_predict": 2048 + max_tokens}
    try:
        if provider == "llamacpp":
            return LlamaCpp.load(Path(model).expanduser(), context=context, max_tokens=max_tokens)
        chat: BaseChatModel = init_chat_model(model, model_provider=provider, **options)
    except ImportError as error:
        remedy = f"Install kgbuilder with its `{_EXTRAS[provider]}` extra." if provider in _EXTRAS else str(error)
        raise ConfigurationError(f"The package for {provider} is not installed. {remedy}") from None
    except Exception as error:  # Each provider has its own errors for a wrong configuration.
        raise ConfigurationError(f"Cannot use {name}: {' '.join(str(error).split())}") from None
    return chat
