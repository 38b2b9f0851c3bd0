"""Entities and facts as two CSV files, for `neo4j-admin import` and for spreadsheets."""

import csv
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from kgbuilder.errors import ConfigurationError
from kgbuilder.store.project import Project
from kgbuilder.store.statements import label_for

_HEADERS = {
    "all_entities": "id:ID name type aliases:string[] description date properties :LABEL".split(),
    "all_facts": [
        *":START_ID :TYPE :END_ID confidence:double statements:long quotes:string[] sources:string[]".split(),
        *"valid_from valid_to ended:boolean description properties".split(),
    ],
}
_FIELDS = {":START_ID": "source", ":TYPE": "type", ":END_ID": "target", ":LABEL": "labels"}
# Quotes are full of semicolons, the importer's own separator.
SEPARATOR = "|"


def write_tables(project: Project, folder: Path) -> list[Path]:
    paths = {name: folder / f"{name.removeprefix('all_')}.csv" for name in _HEADERS}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            # Without a byte order mark, Excel misreads accents.
            files = {n: stack.enter_context(p.open("w", encoding="utf-8-sig", newline="")) for n, p in paths.items()}
            writers = {name: csv.writer(file) for name, file in files.items()}
            for name, header in _HEADERS.items():
                writers[name].writerow(header)
            for name, item in project.stream(*_HEADERS):
                row = {**item, "labels": ["Entity", label_for(item["type"])]}
                writers[name].writerow(_cell(row[_FIELDS.get(h, h.partition(":")[0])]) for h in _HEADERS[name])
    except OSError as error:
        raise ConfigurationError(f"Cannot write in {folder}: {error.strerror}. Choose another --out.") from None
    return list(paths.values())


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        value = SEPARATOR.join(item.replace(SEPARATOR, "¦") for item in value)
    if isinstance(value, bool):
        return str(value).lower()
    # A spreadsheet would run it as a formula.
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
