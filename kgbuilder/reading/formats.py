"""A file's bytes to documents or records."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import charset_normalizer
from pydantic import ValidationError

from kgbuilder.dates import iso_date
from kgbuilder.errors import DocumentError, explain
from kgbuilder.reading.kinds.table import TEXT_COLUMNS, table_rows
from kgbuilder.records import MAX_CHARACTERS, Document, Failure, digest

TEXT_SUFFIXES = frozenset({".txt", ".text", ".md", ".markdown", ".rst"})
HTML_SUFFIXES = frozenset({".html", ".htm", ".xhtml"})
SUFFIXES = TEXT_SUFFIXES | HTML_SUFFIXES | {".pdf", ".docx", ".epub", ".eml", ".csv", ".tsv", ".jsonl"}
MAX_BYTES = 4 * MAX_CHARACTERS
EMPTY = "It holds no text. Fill it or remove it."

D = TypeVar("D", bound=Document)


def read_file(path: Path, file_id: str) -> Iterator[Document | Failure]:
    try:
        if path.suffix.lower() not in SUFFIXES:
            raise DocumentError(f"This type of file is not read. Save it as one of: {', '.join(sorted(SUFFIXES))}.")
        with path.open("rb") as stream:
            documents = _documents(stream, path.suffix.lower(), file_id) if stream.peek(1) else iter(())
            yield next(documents, Failure(document=file_id, message=EMPTY))
            yield from documents
    except OSError as error:
        yield Failure(document=file_id, message=f"Cannot read it: {error.strerror}. Check the file's permissions.")
    except DocumentError as error:
        yield Failure(document=file_id, message=str(error))


def _documents(stream: BinaryIO, suffix: str, file_id: str) -> Iterator[Document | Failure]:
    if suffix == ".jsonl":
        yield from _json_lines(stream, file_id, lambda row: _row_document(row, file_id))
    elif suffix in {".csv", ".tsv"}:
        yield from _table_documents(read_text(stream), file_id)
    elif suffix == ".eml":
        from kgbuilder.reading.kinds.mail import read_mail

        text, metadata = read_mail(_bounded(stream))
        yield make_document(file_id, text, metadata=metadata, file=file_id)
    else:
        yield make_document(file_id, _text(stream, suffix), file=file_id)


def _text(stream: BinaryIO, suffix: str) -> str:
    """Each reader is imported when its kind of file is met."""
    if suffix in TEXT_SUFFIXES:
        return read_text(stream)
    if suffix == ".pdf":
        from kgbuilder.reading.kinds.pdf import pdf_text

        return pdf_text(stream)
    from kgbuilder.reading.kinds import archives, html

    if suffix in HTML_SUFFIXES:
        return html.html_text(_bounded(stream))
    return archives.word_text(stream) if suffix == ".docx" else archives.epub_text(stream)


def _table_documents(text: str, file_id: str) -> Iterator[Document | Failure]:
    """Without an id column, a row is known by its content, so that a new row does not rename those below it."""
    first_lines: dict[str, int] = {}
    for line, row in table_rows(text):
        try:
            if isinstance(row, DocumentError):
                raise row
            cells = {name.lower(): value for name, value in row.items()}
            column = next((name for name in TEXT_COLUMNS if name in cells), None)
            said = (
                cells.pop(column) if column else "\n".join(f"{name}: {value}" for name, value in row.items() if value)
            )
            metadata = {name: value for name, value in cells.items() if value}
            name = f"{file_id}#{metadata.get('id') or digest(said, metadata)[:12]}"
            if (first := first_lines.setdefault(name, line)) == line:
                yield make_document(name, said, metadata=metadata, file=file_id)
            elif "id" in metadata:
                raise DocumentError(f"Line {first} already has the id {metadata['id']!r}. Give each its own.")
        except DocumentError as error:
            yield Failure(document=f"{file_id}:{line}", message=str(error))


def _bounded(stream: BinaryIO) -> bytes:
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise DocumentError(f"It is larger than {MAX_BYTES // 10**6} MB. Split it into several files.")
    return data


def read_text(stream: BinaryIO) -> str:
    readings = charset_normalizer.from_bytes(
        _bounded(stream), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100
    )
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
