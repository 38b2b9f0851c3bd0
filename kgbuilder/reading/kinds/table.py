"""CSV, as spreadsheets save it: a document for each row."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice, zip_longest

from kgbuilder.errors import DocumentError
from kgbuilder.records import MAX_CHARACTERS

TEXT_COLUMNS = ("text", "content", "body")
SAMPLE_ROWS = 50


def table_rows(text: str) -> Iterator[tuple[int, dict[str, str] | DocumentError]]:
    """Each row's line, and its cells by heading."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    stated = re.match(r"sep=(.)\n", text)  # Excel's own hint.
    text = text[stated.end() - 1 :] if stated else text
    layouts = {delimiter: _header(text, delimiter) for delimiter in (stated[1] if stated else ",;\t|")}
    delimiter = max(layouts, key=lambda delimiter: layouts[delimiter])
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = (cells for cells in reader if "".join(cells).strip())
    try:
        header = [cell.strip() for cell in next(islice(rows, -layouts[delimiter][2], None), [])]
        named = [name.lower() for name in header if name]
        if len(set(named)) < len(named):
            raise DocumentError("Two columns have the same heading. Give each its own.")
        columns = [name or f"column {number}" for number, name in enumerate(header, 1)]
        for cells in rows:
            if "".join(cells[len(columns) :]).strip():
                yield (
                    reader.line_num,
                    DocumentError(f"It has more cells than the header. Quote those with {delimiter!r}."),
                )
            else:
                yield reader.line_num, dict(zip_longest(columns, map(str.strip, cells[: len(columns)]), fillvalue=""))
    except csv.Error as error:
        yield reader.line_num, DocumentError(f"{error}. Check its quotation marks: the rest of the file was not read.")


def _header(text: str, delimiter: str) -> tuple[bool, int, int]:
    """How well a delimiter fits: whether it finds a text column, how many cells agree with the header, and less the
    number of title rows above that."""
    try:
        reader = csv.reader(io.StringIO(text[:1_000_000]), delimiter=delimiter, skipinitialspace=True)
        rows = list(islice((cells for cells in reader if "".join(cells).strip()), SAMPLE_ROWS))
    except csv.Error:
        return False, 0, 0
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    named = next((n for n, cells in enumerate(rows[:10]) if {c.strip().lower() for c in cells} & {*TEXT_COLUMNS}), None)
    # A title fills fewer cells than most rows do.
    usual = sorted(filled)[len(filled) // 2] if filled else 0
    first = next((n for n, count in enumerate(filled) if 2 * count > usual), 0)
    start = named if named is not None and all(count < filled[named] for count in filled[:named]) else first
    agreeing = sum(len(cells) - 1 for cells in rows[start:] if len(cells) == len(rows[start]))
    return start == named, agreeing, -start
