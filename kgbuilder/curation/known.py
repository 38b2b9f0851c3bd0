"""The user's list of known entities."""

import csv
import io
import re
from pathlib import Path

from kgbuilder.errors import ConfigurationError, DocumentError
from kgbuilder.extraction.grounding import MAX_NAME_LENGTH
from kgbuilder.identity.variants import Variant, known_variant
from kgbuilder.ingestion.writer import Change, Writer
from kgbuilder.names import tidy
from kgbuilder.reading.formats import read_text
from kgbuilder.schema import entity_type
from kgbuilder.store.project import Project
from kgbuilder.store.transaction import Transaction

NEEDED, ALIASES = ("id", "name", "type"), "aliases"
BATCH = 500
_LAYOUT = "Give it the columns id, name, type and, if you like, aliases."


def read_known(path: Path) -> list[Variant]:
    """A bad row stops the import before anything has changed."""
    try:
        with path.open("rb") as stream:
            text = read_text(stream)
    except OSError as error:
        raise ConfigurationError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except DocumentError as error:
        raise ConfigurationError(f"{path}: {error}") from None
    header = re.search(r"(?im)^(?=.*\bid\b)(?=.*\bname\b)\W*\w+[\" ]*([,;\t])", text)
    if not header:
        raise ConfigurationError(f"{path} has no header row. {_LAYOUT}")
    start = text.rfind("\n", 0, header.end() - 1) + 1
    above = text.count("\n", 0, start)
    rows = csv.reader(io.StringIO(text[start:]), delimiter=header[1], skipinitialspace=True, strict=True)
    known: dict[str, Variant] = {}
    try:
        columns = _columns(next(rows))
        for cells in (row for row in rows if "".join(row).strip()):
            variant = _variant(cells, columns)
            if known.setdefault(str(variant.pin), variant) != variant:
                raise ValueError(f"The id {variant.pin!r} is used twice. Give each entity one row.")
    except csv.Error as error:
        raise ConfigurationError(f"{path}:{above + rows.line_num}: {error}. Check its quotation marks.") from None
    except ValueError as error:
        raise ConfigurationError(f"{path}:{above + rows.line_num}: {error}") from None
    return list(known.values())


def _columns(header: list[str]) -> list[str]:
    columns = [cell.strip().lower() for cell in header]
    named = list(filter(None, columns))
    if unknown := set(named) - {*NEEDED, ALIASES}:
        raise ValueError(f"{min(unknown)!r} is not a column that kgbuilder knows. {_LAYOUT}")
    if not set(NEEDED) <= set(named) or len(set(named)) < len(named):
        raise ValueError(f"A column is missing or repeated. {_LAYOUT}")
    return columns


def _variant(cells: list[str], columns: list[str]) -> Variant:
    if any(cell.strip() for n, cell in enumerate(cells) if n >= len(columns) or not columns[n]):
        raise ValueError("It has a cell under no heading. Separate aliases with |, and quote a name that has a comma.")
    row = dict(zip(columns, map(tidy, cells), strict=False))
    entity, name, kind = row.get("id", ""), row.get("name", ""), entity_type(row.get("type", ""))
    aliases = list(filter(None, map(str.strip, re.split("[|;]", row.get(ALIASES, "")))))
    if not (entity and name and kind):
        raise ValueError("Its id, name or type is empty. Fill in all three.")
    if max(map(len, [entity, name, *aliases])) > MAX_NAME_LENGTH:
        raise ValueError(f"An id or a name has more than {MAX_NAME_LENGTH} characters. Shorten it.")
    return known_variant(entity, kind, name, aliases)


def import_known(known: list[Variant], project: Project, writer: Writer, *, replace: bool) -> None:
    def work(graph: Transaction) -> None:
        stored = {row["entity"]: row["variant"] for row in graph.read("known_entities")}
        for start in range(0, len(known), BATCH):
            batch = known[start : start + BATCH]
            outdated = [stored.pop(variant.pin) for variant in batch if variant.pin in stored]
            writer.apply(Change(known=batch, forgotten=outdated), graph)
        if replace:
            writer.apply(Change(forgotten=list(stored.values())), graph)

    project.change(work)
