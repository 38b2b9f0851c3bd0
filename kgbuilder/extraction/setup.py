"""The pipeline that the settings ask for."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from kgbuilder.extraction.extractor import Extractor
from kgbuilder.extraction.local.extractor import LocalExtractor
from kgbuilder.extraction.pipeline import Pipeline
from kgbuilder.models.reader.card import SHIPPED
from kgbuilder.schema import Schema
from kgbuilder.settings import Settings

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

log = logging.getLogger(__name__)


def build_pipeline(settings: Settings, schema: Schema, model: "BaseChatModel | None") -> Pipeline:
    kind, _, folder = settings.model.partition(":")
    if model is None and kind == "local":
        extractor: Extractor = LocalExtractor(
            Path(folder).expanduser() if folder else SHIPPED, schema, settings.min_confidence
        )
    else:
        extractor = _chat_extractor(settings, schema, model)
    for warning in extractor.warnings:
        log.warning("Warning: %s", warning)
    return Pipeline(extractor, schema, settings)


def _chat_extractor(settings: Settings, schema: Schema, model: "BaseChatModel | None") -> Extractor:
    from kgbuilder.extraction.chat import ChatExtractor
    from kgbuilder.models.gateway import Gateway
    from kgbuilder.models.prompts import load_prompts
    from kgbuilder.models.providers import chat_model

    if model is None:
        name, model = settings.model, chat_model(settings.model)
    else:
        name = f"{type(model).__name__}:{getattr(model, 'model_name', None) or getattr(model, 'model', '')}"
    gateway = Gateway(model, load_prompts(settings.prompts), concurrency=settings.concurrency)
    return ChatExtractor(gateway, schema, name=name, concurrency=settings.concurrency)
