"""The pipeline that the settings ask for."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from kgbuilder.extraction.local.extractor import LocalExtractor
from kgbuilder.extraction.pipeline import Pipeline
from kgbuilder.models.meter import Meter
from kgbuilder.models.reader.card import SHIPPED
from kgbuilder.schema import Schema
from kgbuilder.settings import Label, Settings

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

log = logging.getLogger(__name__)


@contextmanager
def open_pipeline(
    settings: Settings, schema: Schema, model: "BaseChatModel | None", meter: Meter, *, connect: bool = True
) -> Iterator[Pipeline]:
    """Good for one run. `model` serves the labels that have no setting of their own."""
    extract = settings.model_extract or model or settings.model
    if isinstance(extract, str) and _is_local(extract):
        folder = extract.partition(":")[2]
        extractor = LocalExtractor(Path(folder).expanduser() if folder else SHIPPED, schema, settings.min_confidence)
        for warning in extractor.warnings:
            log.warning("Warning: %s", warning)
        yield Pipeline(extractor, schema, settings, meter)
        return

    from kgbuilder.extraction.chat import ChatExtractor
    from kgbuilder.models.chat.gateway import Gateway
    from kgbuilder.models.chat.providers import given, named

    classify = settings.model_classify or model or settings.model
    chosen: dict[Label, str | BaseChatModel] = {
        "extract": extract,
        "classify": extract if isinstance(classify, str) and _is_local(classify) else classify,
    }
    models = {label: named(m, settings) if isinstance(m, str) else given(m) for label, m in chosen.items()}
    gateway = Gateway(models, settings, meter)
    name = ", ".join(dict.fromkeys(provided.name for provided in models.values()))
    if connect:
        gateway.connect()
    try:
        yield Pipeline(
            ChatExtractor(gateway, schema, name=name, concurrency=settings.concurrency), schema, settings, meter
        )
    finally:
        gateway.close()


def _is_local(name: str) -> bool:
    return name.partition(":")[0] == "local"
