"""A LangChain chat model from `provider:name`."""

import os

from dotenv import load_dotenv
from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel

from kgbuilder.errors import ConfigurationError

TIMEOUT_SECONDS = 300
_KEYS = {
    "openai": ["OPENAI_API_KEY"],
    "anthropic": ["ANTHROPIC_API_KEY"],
    "google_genai": ["GOOGLE_API_KEY", "GEMINI_API_KEY"],
}
_EXTRAS = {"openai": "openai", "anthropic": "anthropic", "google_genai": "gemini", "ollama": "ollama"}


def chat_model(name: str) -> BaseChatModel:
    provider, _, model = name.partition(":")
    provider = "google_genai" if provider == "gemini" else provider
    if not model:
        raise ConfigurationError(f"{name!r} is not a model. Use `local` or `provider:name`, such as `ollama:llama3.1`.")
    load_dotenv(".env", encoding="utf-8-sig")  # Providers' clients read their keys from the environment.
    if provider in _KEYS and not any(map(os.environ.get, _KEYS[provider])):
        raise ConfigurationError(
            f"{name} needs an API key. Set {_KEYS[provider][0]} (to any value, if your server needs none), "
            "or use --model local."
        )
    options = {"client_kwargs": {"timeout": TIMEOUT_SECONDS}} if provider == "ollama" else {"timeout": TIMEOUT_SECONDS}
    try:
        chat: BaseChatModel = init_chat_model(model, model_provider=provider, **options)
    except ImportError as error:
        remedy = f"Install kgbuilder with its `{_EXTRAS[provider]}` extra." if provider in _EXTRAS else str(error)
        raise ConfigurationError(f"The package for {provider} is not installed. {remedy}") from None
    except Exception as error:  # Each provider has its own errors for a wrong configuration.
        raise ConfigurationError(f"Cannot use {name}: {' '.join(str(error).split())}") from None
    return chat
