"""The pipeline that the settings ask for."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from kgbuilder.extraction.extractor import Extractor
from kgbuilder.extraction.fingerprint import fingerprint
from kgbuilder.extraction.local.extractor import LocalExtractor
from kgbuilder.extraction.pipeline import Pipeline
from kgbuilder.models.choice import Choice
from kgbuilder.models.meter import Meter
from kgbuilder.schema import Schema

log = logging.getLogger(__name__)


@contextmanager
def open_pipeline(
    choice: Choice, schema: Schema, meter: Meter, *, connect: bool = True, cache_local: bool = False
) -> Iterator[Pipeline]:
    """Good for one run."""
    with open_extractor(choice, schema, meter, connect=connect, cache_local=cache_local) as extractor:
        yield Pipeline(extractor, schema, choice.settings, meter, fingerprint(choice, schema))


@contextmanager
def open_extractor(
    choice: Choice, schema: Schema, meter: Meter, *, connect: bool, cache_local: bool = False
) -> Iterator[Extractor]:
    settings = choice.settings
    extractor: Extractor
    with ExitStack() as stack:
        if models := choice.for_extraction():
            from kgbuilder.extraction.chat import ChatExtractor
            from kgbuilder.extraction.single_pass import SinglePassExtractor
            from kgbuilder.models.chat.gateway import Gateway

            gateway = Gateway(models, settings, meter)
            if connect:
                gateway.connect()
            stack.callback(gateway.close)
            kind = SinglePassExtractor if settings.pipeline_mode == "single_pass" else ChatExtractor
            # More threads than calls, so that a request is ready whenever one ends.
            extractor = kind(gateway, schema, concurrency=settings.concurrency * 3 // 2)
        else:  # The reader finds entities and facts in one pass, whatever the mode.
            journal = meter.journal if cache_local and settings.cache else None
            extractor = LocalExtractor(choice.reader_folder, schema, settings.min_confidence, journal)
        for warning in extractor.warnings:
            log.warning("Warning: %s", warning)
        yield extractor
