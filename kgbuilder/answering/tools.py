"""The agent's tools. Each gives data with ids, and the chunks that an answer may cite."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from langchain_core.documents import Document
from langchain_core.tools import BaseTool, tool
from langchain_core.utils.function_calling import convert_to_openai_tool

from kgbuilder.answering.results import Chunk
from kgbuilder.answering.retrieval.retriever import Retriever
from kgbuilder.errors import ConfigurationError, KGBuilderError
from kgbuilder.records import digest
from kgbuilder.store.database import Row

Found = tuple[dict[str, Any], list[Chunk]]
SEARCH_LIMIT = 5
MAX_FACTS = 25
MAX_RESULTS, MAX_CHARACTERS = 10, 4000


@dataclass(frozen=True)
class Tool:
    schema: dict[str, Any]
    use: Callable[[dict[str, Any]], Found]
    is_built_in: bool

    def is_fatal(self, error: Exception) -> bool:
        """The database is down, say, which no other call of the model's can mend."""
        return self.is_built_in and isinstance(error, KGBuilderError)


def toolbox(retriever: Retriever, further: Iterable[BaseTool]) -> dict[str, Tool]:
    def search(query: str) -> Found:
        """Find the passages of the documents that best match a query."""
        chunks = retriever.search(query, SEARCH_LIMIT)
        return {"facts": [fact.model_dump() for chunk in chunks for fact in chunk.facts]}, chunks

    def entity(name: str) -> Found:
        """Look up the entities that have a name, alias or id, and the passages that are most about them."""
        found = retriever.entities(name)
        ids = [chunk for row in found for chunk in row.pop("chunks")]
        return {"entities": found}, retriever.chunks(ids[:SEARCH_LIMIT])

    def neighbours(entity: str, relation_type: str = "") -> Found:
        """List the facts about an entity (its id or name), optionally of one type such as WORKS_FOR."""
        return _facts(retriever.neighbours(one(entity), relation_type, MAX_FACTS), retriever)

    def path(source: str, target: str) -> Found:
        """Find the shortest chain of facts between two entities (their ids or names)."""
        return _facts(retriever.path(one(source), one(target)), retriever)

    def one(reference: str) -> str:
        found = [row["id"] for row in retriever.entities(reference)]
        if len(found) != 1:
            raise LookupError(f"{len(found)} entities are called {reference!r}. Find an id with `entity` or `search`.")
        return str(found[0])

    own = tool(search), tool(entity), tool(neighbours), tool(path)
    tools = {each.name: Tool(convert_to_openai_tool(each), each.invoke, True) for each in own}
    for each in further:
        if not isinstance(each, BaseTool) or each.name in tools:
            raise ConfigurationError(f"Each tool must be a LangChain tool, named other than {', '.join(tools)}.")
        tools[each.name] = Tool(convert_to_openai_tool(each), _foreign(each), False)
    return tools


def _facts(rows: list[Row], retriever: Retriever) -> Found:
    chunks = retriever.chunks(list(dict.fromkeys(row["chunk"] for row in rows))[: 2 * SEARCH_LIMIT])
    return {"facts": rows}, chunks


def _foreign(each: BaseTool) -> Callable[[dict[str, Any]], Found]:
    def use(arguments: dict[str, Any]) -> Found:
        result = each.invoke(arguments)
        items = result.get("results", [result]) if isinstance(result, dict) else result
        listed = items if isinstance(items, list) else [items]
        return {}, [_chunk(item, each.name) for item in listed[:MAX_RESULTS] if item]

    return use


def _chunk(item: Any, tool_name: str) -> Chunk:
    """Search tools give documents, or objects with an address and some text."""
    fields = {**item.metadata, "content": item.page_content} if isinstance(item, Document) else item
    place, text = tool_name, item
    if isinstance(fields, dict):
        place = next(filter(None, map(fields.get, ("url", "link", "source"))), tool_name)
        text = next(filter(None, map(fields.get, ("content", "text", "snippet"))), fields)
    text = _lines(text)[:MAX_CHARACTERS]
    return Chunk(id=digest(tool_name, str(place), text), document=str(place), end=len(text), text=text)


def _lines(value: Any) -> str:
    """Not JSON, whose escapes would hide personal data from the masker."""
    if isinstance(value, dict):
        return "\n".join(f"{key}: {_lines(item)}" for key, item in value.items())
    return "\n".join(map(_lines, value)) if isinstance(value, list) else str(value)
