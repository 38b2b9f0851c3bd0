"""Whatever a caller hands in, as one stream of documents."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from kgbuilder.errors import ConfigurationError, DocumentError
from kgbuilder.reading.files import Listing, require_paths
from kgbuilder.reading.formats import D, make_document, read_file, read_records, read_text
from kgbuilder.records import Document, Failure, Record, digest

if TYPE_CHECKING:
    from langchain_core.document_loaders import BaseLoader
    from langchain_core.documents import Document as LangChainDocument

Input: TypeAlias = "str | os.PathLike[str] | LangChainDocument | BaseLoader | Iterable[Input]"
Records: TypeAlias = str | os.PathLike[str] | Iterable[Record | dict[str, Any]]
STDIN = "-"


def split_inputs(inputs: Iterable[Input]) -> tuple[list[Path], list[Any]]:
    """The paths, which are checked, and the rest: standard input, LangChain documents and loaders."""
    paths: list[Path] = []
    others: list[Any] = []
    for item in inputs:
        if isinstance(item, str | os.PathLike) and item != STDIN:
            paths.append(Path(item))
        elif item == STDIN or hasattr(item, "page_content") or hasattr(item, "lazy_load"):
            others.append(item)
        elif isinstance(item, Iterable) and not isinstance(item, dict | bytes):
            inner_paths, inner_others = split_inputs(item)
            paths += inner_paths
            others += inner_others
        else:
            raise ConfigurationError(f"Expected a path, a LangChain Document or a loader, got {type(item).__name__}.")
    require_paths(paths)
    return paths, others


def input_name(given: Any) -> str:
    """What the failures of an input are filed under, if it lies in no source."""
    if isinstance(given, str | os.PathLike):
        return "stdin" if given == STDIN else Path(given).name
    return type(given).__name__ if hasattr(given, "lazy_load") or hasattr(given, "page_content") else "records"


def read_documents(listing: Listing, others: list[Any]) -> Iterator[Document | Failure]:
    yield from listing.failures
    seen: dict[str, str | None] = {}
    for item in _read(listing, others):
        if isinstance(item, Failure):
            yield item
        elif item.id in seen:
            message = f"{seen[item.id] or 'An earlier document'} already has the id {item.id!r}. Give each its own."
            yield Failure(document=item.file or item.id, message=message)
        else:
            seen[item.id] = item.file
            yield item


def _read(listing: Listing, others: list[Any]) -> Iterator[Document | Failure]:
    for file_id, path in listing.files.items():
        yield from read_file(path, file_id)
    for other in others:
        if other == STDIN:
            yield _from_stdin()
        else:
            try:
                yield from map(_from_langchain, other.lazy_load() if hasattr(other, "lazy_load") else [other])
            except Exception as error:  # Loaders share no exception class.
                message = f"It stopped with {error!r:.300}. What it gave before is kept; mend it and run this again."
                yield Failure(document=input_name(other), message=message)


def _from_stdin() -> Document | Failure:
    try:
        text = read_text(sys.stdin.buffer)
        return make_document(f"stdin/{digest(text)[:12]}", text)
    except DocumentError as error:
        return Failure(document="stdin", message=str(error))


def _from_langchain(document: "LangChainDocument") -> Document | Failure:
    metadata = json.loads(json.dumps(document.metadata, default=str, skipkeys=True))
    # Loaders give every page or row the same source, and splitters every piece: only the content tells them apart.
    name = document.id or f"{metadata.get('source', 'document')}#{digest(document.page_content)[:12]}"
    try:
        return make_document(name, document.page_content, metadata=metadata)
    except DocumentError as error:
        return Failure(document=name, message=str(error))


def read_file_text(path: Path) -> str:
    require_paths([path])
    items = list(read_file(path, str(path)))
    if failure := next((item for item in items if isinstance(item, Failure)), None):
        raise ConfigurationError(f"{failure.document}: {failure.message}")
    return "\n\n".join(item.text for item in items if isinstance(item, Document))


def read_record_input(given: Records, kind: type[D]) -> Iterator[D | Failure]:
    if not isinstance(given, str | os.PathLike):
        rows = (row.model_dump(mode="json") if isinstance(row, Record) else row for row in given)
        return read_records((json.dumps(row, default=str).encode() for row in rows), input_name(given), kind)
    return read_records(lines_of(given), input_name(given), kind)


def lines_of(file: str | os.PathLike[str]) -> Iterable[bytes]:
    if file == STDIN:
        return sys.stdin.buffer
    path = Path(file)
    if path.is_dir() or not os.access(path, os.R_OK):
        raise ConfigurationError(f"{path} does not exist or cannot be read. Give the path of a JSONL file.")
    return _lines(path)


def _lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as stream:
        yield from stream
