"""Finding an entity, and saying what it is made of."""

import json
from dataclasses import dataclass
from typing import Any, Protocol

from kgbuilder.errors import ConfigurationError
from kgbuilder.names import name_key, tidy
from kgbuilder.store.database import Row

MAX_CHOICES = 20
# The characters shown before and after a mention.
REACH = 120


class Reads(Protocol):
    def read(self, name: str, /, **parameters: Any) -> list[Row]: ...


@dataclass(frozen=True)
class Found:
    id: str
    name: str
    type: str
    documents: int
    first_document: str | None
    known: bool


def find_entity(reference: str, graph: Reads) -> Found:
    text = reference.encode(errors="replace").decode()
    found = [Found(**row) for row in graph.read("entities_called", id=text, name=tidy(text))]
    if not found:
        raise ConfigurationError(f"No entity has the id or name {text!r}. Check the spelling, and the project.")
    if len(found) > 1:
        choices = (
            f"\n  {e.id}  {e.name} ({e.type}), in {e.first_document or 'no document'}" for e in found[:MAX_CHOICES]
        )
        raise ConfigurationError(f"{len(found)} entities are called {text!r}. Give an id:{''.join(choices)}")
    return found[0]


def describe(entity: Found, graph: Reads) -> dict[str, Any]:
    rows = graph.read("entity", id=entity.id)
    if not rows:
        raise ConfigurationError(f"{entity.name} has just been merged or removed. Try again.")
    row = rows[0]
    merges = [{**link, "document": None} for link in row["links"]]
    sources = []
    for source in row["sources"]:
        profile, joins = json.loads(source["profile"]), json.loads(source["joins"] or "{}")
        name, document = profile["name"], source["document"]
        sources.append({"document": document, "name": name, "mentions": source["mentions"]})
        aliases = [alias for alias in profile.get("aliases", []) if name_key(alias) != name_key(name)]
        reasons = dict.fromkeys(aliases, "the record gives both as one entity") | joins
        merges += [
            {"names": [name, alias], "score": None, "reason": reason, "document": document}
            for alias, reason in reasons.items()
        ]
    return {
        "id": entity.id,
        "name": entity.name,
        "type": entity.type,
        "known": entity.known,
        "aliases": row["aliases"],
        "description": row["description"],
        "properties": json.loads(row["properties"] or "{}"),
        "sources": sources,
        "merges": merges,
        "facts": row["facts"],
    }


def doubtful_pairs(graph: Reads) -> list[dict[str, Any]]:
    return graph.read("doubtful_pairs", reach=REACH)
