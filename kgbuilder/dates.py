"""Dates as ISO 8601, no more precise than the text."""

import re
from datetime import datetime

from dateutil import parser

_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?![\ds])")
# A time's fraction or offset can look like a year.
_TIME = re.compile(r"\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?(?:GMT|UTC)?[+-]\d{4})?")
# Given a weekday and no day, dateutil would choose the day.
_FILLER = re.compile(r"(?i)\b(the|day|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?)\b[.,]?")


def iso_date(text: str) -> str | None:
    """`2019`, `2019-06` or `2019-06-12`; None for what is no date, has no year, or reads two ways (01/02/2024)."""
    if len(text) > 60 or len(_YEAR.findall(_TIME.sub(" ", text))) != 1:
        return None
    text = _FILLER.sub(" ", text).strip()
    day_first = not text[:4].isdigit()
    try:
        # Two readings with different defaults agree only on what the text itself says.
        one = parser.parse(text, default=datetime(1, 1, 1), ignoretz=True)
        other = parser.parse(text, default=datetime(1, 3, 3), dayfirst=day_first, ignoretz=True)
    except (ValueError, OverflowError):
        return None
    if one.month != other.month:
        return str(one.year) if text.isdigit() and len(text) == 4 else None
    return f"{one:%Y-%m}" if one.day != other.day else f"{one:%Y-%m-%d}"
