"""Cypher comes from named files, and values reach it as parameters only."""

import re
from functools import cache

from kgbuilder.resources import CYPHER


@cache
def _text(name: str) -> str:
    return (CYPHER / f"{name}.cypher").read_text("utf-8")


def statement(name: str, **identifiers: str) -> str:
    """The statement in a file, with each `{{identifier}}`, which Cypher cannot take as a parameter, quoted."""
    return re.sub(r"\{\{(\w+)\}\}", lambda match: quote(identifiers[match[1]]), _text(name))


def quote(identifier: str) -> str:
    # Cypher reads \u0060 as a backtick even inside backticks, so escaping is not enough.
    if not identifier or re.search(r"[`\\\0]", identifier):
        raise ValueError(f"{identifier!r} was not normalised and cannot be an identifier")
    return f"`{identifier}`"


def label_for(entity_type: str) -> str:
    """Normalised types never end in an underscore, so one keeps them clear of the graph's own structure."""
    reserved = entity_type in {"Document", "Chunk", "Entity"} or re.match("Kg[A-Z]", entity_type)
    return f"{entity_type}_" if reserved else entity_type


def edge_for(relation_type: str) -> str:
    reserved = relation_type in {"HAS_CHUNK", "MENTIONS"} or relation_type.startswith("KG_")
    return f"{relation_type}_" if reserved else relation_type
