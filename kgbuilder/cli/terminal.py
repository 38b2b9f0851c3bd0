"""Printing. Text from documents and models never reaches the terminal as markup or control codes."""

import json
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_log = logging.getLogger("kgbuilder")


def safe(text: str) -> str:
    """Control characters as escapes that JSON reads too."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def say(text: str = "") -> None:
    print(safe(text), flush=True)


def warn(text: str) -> None:
    print(safe(text), file=sys.stderr, flush=True)


def say_json(value: Any) -> None:
    say(json.dumps(value, ensure_ascii=False, default=str))


def say_table(rows: list[dict[str, Any]]) -> None:
    table = Table(box=None)
    for name in rows[0]:
        table.add_column(Text(safe(name)), overflow="fold")
    for row in rows:
        cells = (v if isinstance(v, str) else json.dumps(v, ensure_ascii=False, default=str) for v in row.values())
        table.add_row(*(Text(safe(cell)) for cell in cells))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


def show_logs() -> None:
    _log.setLevel(logging.DEBUG)
    _log.handlers = [_Lines(logging.INFO)]
    _log.propagate = False


@contextmanager
def progress() -> Iterator[None]:
    """At a terminal, a spinner that names the chunk in hand."""
    with Console(stderr=True).status("Working") as status:

        class Spinner(logging.Handler):
            def emit(self, record: logging.LogRecord) -> None:
                status.update(Text(safe(record.getMessage())))

        _log.addHandler(spinner := Spinner())
        try:
            yield
        finally:
            _log.removeHandler(spinner)
