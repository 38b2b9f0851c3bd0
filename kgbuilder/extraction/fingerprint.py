"""Whatever changes the result of an extraction, by name. A document that has another fingerprint is stale."""

from kgbuilder.models.chat.prompts import load_prompts
from kgbuilder.models.choice import Choice, name_of
from kgbuilder.models.reader.storage import checksum
from kgbuilder.records import digest
from kgbuilder.schema import Schema

Fingerprint = dict[str, str]
_PROMPTS = {"langgraph": ("route", "extract_", "relate"), "single_pass": ("single_pass",)}


def fingerprint(choice: Choice, schema: Schema) -> Fingerprint:
    settings = choice.settings
    if models := choice.for_extraction():
        prompts = load_prompts(settings.prompts)
        used = {name: vars(p) for name, p in prompts.items() if name.startswith(_PROMPTS[settings.pipeline_mode])}
        extractor = {"model": ", ".join(dict.fromkeys(map(name_of, models.values()))), "prompts": digest(used)[:12]}
    else:
        extractor = {"model": f"local:{checksum(choice.reader_folder)}"}
    return {
        "mode": settings.pipeline_mode,
        **extractor,
        "schema": digest(schema.model_dump())[:12],
        "chunking": str(settings.chunk_size),
        "min_confidence": "default" if settings.min_confidence is None else str(settings.min_confidence),
    }


def why_stale(stored: Fingerprint, present: Fingerprint) -> str:
    # A local model has no prompts, and its name says enough.
    changed = (key for key in present if stored.get(key, present[key]) != present[key])
    return "; ".join(f"{key}: {stored[key]} -> {present[key]}" for key in changed) or "its fingerprint is incomplete"
