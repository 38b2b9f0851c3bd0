"""A file's bytes to documents or records."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import charset_normalizer
from pydantic import ValidationError

from kgbuilder.dates import iso_date
from kgbuilder.errors import DocumentError, explain
from kgbuilder.records import MAX_CHARACTERS, Document, Failure

TEXT_SUFFIXES = frozenset({".txt", ".text", ".md", ".markdown", ".rst"})
SUFFIXES = TEXT_SUFFIXES | {".jsonl"}
MAX_BYTES = 4 * MAX_CHARACTERS
EMPTY = "It holds no text. Fill it or remove it."

D = TypeVar("D", bound=Document)


def read_file(path: Path, file_id: str) -> Iterator[Document | Failure]:
    try:
        if path.suffix.lower() not in SUFFIXES:
            raise DocumentError(f"This type of file is not read. Save it as one of: {', '.join(sorted(SUFFIXES))}.")
        with path.open("rb") as stream:
            if path.suffix.lower() in TEXT_SUFFIXES:
                yield make_document(file_id, read_text(stream), file=file_id)
            else:
                rows = _json_lines(stream, file_id, lambda row: _row_document(row, file_id))
                yield next(rows, Failure(document=file_id, message=EMPTY))
                yield from rows
    except OSError as error:
        yield Failure(document=file_id, message=f"Cannot read it: {error.strerror}. Check the file's permissions.")
    except DocumentError as error:
        yield Failure(document=file_id, message=str(error))


def read_text(stream: BinaryIO) -> str:
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise DocumentError(f"It is longer than {MAX_CHARACTERS:,} characters. Split it into several files.")
    readings = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100)
    # Valid Unicode is never an accident, however odd the library finds its text.
    text = min(readings, key=lambda reading: reading.encoding == "cp1252", default=None)
    if text is None or "\0" in str(text):
        raise DocumentError("It is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


def read_records(lines: Iterable[bytes], name: str, kind: type[D]) -> Iterator[D | Failure]:
    return _json_lines(lines, name, lambda row: _encodable(kind.model_validate(row)))


def make_document(name: str, text: str, *, metadata: dict[str, Any] | None = None, file: str | None = None) -> Document:
    if isinstance(text, str) and not text.strip():
        raise DocumentError(EMPTY)
    date = iso_date(str(metadata.get("date"))) if metadata else None
    try:
        return _encodable(Document(id=name, text=text, date=date, metadata=metadata or {}, file=file))
    except ValidationError as error:
        raise DocumentError(explain(error)) from None


def _encodable(document: D) -> D:
    try:
        document.model_dump_json()
    except ValueError:
        raise DocumentError("It holds half of a Unicode surrogate pair. Save it again as UTF-8.") from None
    return document


def _row_document(row: Any, file_id: str) -> Document:
    if not isinstance(row, dict) or not {"id", "text"} <= row.keys():
        raise DocumentError('Each line must be an object with "id" and "text".')
    return make_document(row.pop("id"), row.pop("text"), metadata=row, file=file_id)


def _json_lines(lines: Iterable[bytes], name: str, parse: Callable[[Any], D]) -> Iterator[D | Failure]:
    first_lines: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        if not line.removeprefix(b"\xef\xbb\xbf").strip():
            continue
        place = f"{name}:{number}"
        if b"\0" in line:
            yield Failure(document=place, message="The file is UTF-16 or binary. Save it as UTF-8.")
            return
        if line.removeprefix(b"\xef\xbb\xbf").startswith(b'{"kgbuilder_backup"'):
            yield Failure(document=name, message="It is a backup. Bring it back with `load --restore`.")
            return
        try:
            document = parse(json.loads(line.decode("utf-8-sig")))
            if (first := first_lines.setdefault(document.id, number)) != number:
                raise DocumentError(f"Line {first} already has the id {document.id!r}. Give each its own.")
            yield document
        except ValidationError as error:
            yield Failure(document=place, message=f"{explain(error)}. See docs/records.md.")
        except (ValueError, RecursionError) as error:
            yield Failure(document=place, message=f"Not JSON in UTF-8: {error}. Write one object a line.")
        except DocumentError as error:
            yield Failure(document=place, message=str(error))
