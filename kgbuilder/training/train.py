"""`kgbuilder train`: records in, a model folder and its held-out scores out."""

import logging
import tempfile
import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from kgbuilder.errors import ConfigurationError
from kgbuilder.evaluation.extraction import Labelled, extraction_scores, usable
from kgbuilder.extraction.local.extractor import LocalExtractor
from kgbuilder.extraction.pipeline import Pipeline
from kgbuilder.models.hub import load_tokenizer
from kgbuilder.models.meter import Meter
from kgbuilder.models.reader.card import SHIPPED
from kgbuilder.models.reader.fitting import calibrate, fit
from kgbuilder.models.reader.storage import load_network, read_card, save
from kgbuilder.records import Failure, Record
from kgbuilder.schema import built_in_schema
from kgbuilder.settings import Settings
from kgbuilder.training.examples import card_for, examples

MIN_DOCUMENTS = 10
MAX_HELD_OUT = 300
log = logging.getLogger(__name__)


def train(given: Iterable[Labelled | Failure], out: Path, *, epochs: int, from_scratch: bool) -> dict[str, Any]:
    if epochs < 1:
        raise ConfigurationError("Training needs at least one epoch.")
    learned, held_out = split(usable(given))
    card = card_for(learned + held_out)
    if not card.entity_types:
        raise ConfigurationError("The records have no entities with a type, so there is nothing to learn.")
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise ConfigurationError(f"Cannot write to the folder {out}: {error.strerror}. Choose another --out.") from None
    if not from_scratch:
        shipped = read_card(SHIPPED)
        card = replace(card, encoder=shipped.encoder, layers=shipped.layers, frozen=shipped.frozen, rank=shipped.rank)
    tokenizer = load_tokenizer(card.encoder)
    network = load_network(card, None if from_scratch else SHIPPED)
    log.info("Training on %d documents, on the %s; %d are held out", len(learned), network.device.type, len(held_out))
    lessons, tests = ([e for record in part for e in examples(record, card, tokenizer)] for part in (learned, held_out))
    fit(network, lessons, epochs=epochs, mask_token=tokenizer.mask_token_id)
    card.calibration = calibrate(network, tests)
    save(network, card, out)
    return {"trained_on": len(learned), "held_out": len(held_out), **_held_out_scores(held_out, out)}


def _held_out_scores(records: list[Labelled], folder: Path) -> dict[str, Any]:
    """Through the whole extraction pipeline."""
    schema, settings = built_in_schema(), Settings.model_validate({})
    pipeline = Pipeline(LocalExtractor(folder, schema, None, None), schema, settings, Meter(settings, "train"), {})
    found = pipeline.extract_all(record.document() for record in records if record.coverage != "pair")
    extracted = {record.id: record for record in found if isinstance(record, Record)}
    return extraction_scores(records, extracted, schema, types=read_card(folder).relation_types)


def split(records: list[Labelled]) -> tuple[list[Labelled], list[Labelled]]:
    """A tenth is held out. Ids that agree up to a `#` are parts or copies of one document, and stay together."""
    documents = sorted({_document(record) for record in records}, key=lambda name: (zlib.crc32(name.encode()), name))
    if len(documents) < MIN_DOCUMENTS:
        raise ConfigurationError(f"Training needs at least {MIN_DOCUMENTS} documents, and got {len(documents)}.")
    held_out = set(documents[: min(len(documents) // 10, MAX_HELD_OUT)])
    return [r for r in records if _document(r) not in held_out], [r for r in records if _document(r) in held_out]


def _document(record: Labelled) -> str:
    return record.id.partition("#")[0]
