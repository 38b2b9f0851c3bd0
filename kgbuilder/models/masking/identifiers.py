"""E-mail addresses, and phone, card, bank, national id and IP numbers.

No check digit is asked for: a mistyped card number is still personal, and masking too much loses nothing.
"""

import ipaddress
import re
from collections.abc import Iterator
from typing import NamedTuple


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


MIN_DIGITS = 7
_END = r"(?![\d]|[-./]\d)"
_YEAR, _MONTH, _DAY = r"(?:1[0-9]|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_CURRENCY = r"(?:[$€£¥₹]|\b(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NOK|SEK|DKK|PLN|kr|Rs)\b\.?)"
_FIGURE = r"(?:\d{1,3}(?:[ \xa0\u202f.,']\d{3}){1,4}|\d{1,12})(?:[.,]\d{1,2})?"
_HARMLESS = rf"""
    {_YEAR}[-./]{_MONTH}[-./]{_DAY}{_END} | {_DAY}[-./]{_DAY}[-./](?:{_YEAR}|\d\d){_END}
  | {_YEAR}(?:\s?[-–/]\s?|\s){_YEAR}{_END}(?!\ \d{{3}}) | \d\d?:\d\d(?::\d\d)?(?!\d)
  | {_CURRENCY}\s?{_FIGURE}{_END}(?![ \xa0\u202f]\d{{3}})
  | {_FIGURE}\s?(?:{_CURRENCY}|%|(?i:dollars|euros?|pounds|yen|shares|units|tonnes|tons|people|km|kg)\b)
  | \d{{1,3}}(?:,\d{{3}})+(?:\.\d+)? | \d{{1,2}}(?:\.\d{{3}}){{2}}{_END}
  | (?:\b(?i:sections?|clauses?|articles?|paragraphs?|version)|§|\bv)\s*\d{{1,4}}(?:\.\d{{1,4}})*{_END}
  | (?m:^)[ ]*1?[1-9](?:\.1?[1-9]){{3}}(?=\.?[ \t]+[A-Z(][a-z])
  | \d{{1,2}}(?:\.\d{{1,2}}){{1,2}}{_END} | \d{{1,9}}\.\d{{1,2}}{_END} | \d{{1,2}}\.\d+{_END}
"""
# A hard wrap may fall inside a number, but a line that starts with a clause number starts anew.
_GAP = r"(?:[ \xa0\u202f]?[-‑–][ \xa0]?|[ \xa0\u202f./]|[ ]?[-‑–]?\r?\n[ \t]{0,40}+(?!\d\d?\.\d\d?\b))"
_GROUP = r"(?!\d\d?:\d|\d{1,3},\d{3}\b)\d+"  # Not the start of a time or an amount.
_NUMBER = rf"(?:\+[ ]?)?(?:\(\+?\d{{1,4}}\)|\d+)(?:{_GAP}?\(\d{{1,4}}\)|(?:{_GAP}|(?<=\))){_GROUP})*"
_PATTERN = re.compile(
    rf"""
    (?<![\w.%+'-])(?P<EMAIL>[\w.%+'-]+@[\w-]+(?:\.[\w-]+)*)
  | (?<![^\W_])(?:
      (?P<IBAN>[A-Z]{{2}}\d\d(?:\s?[A-Z\d]{{4}}){{2,7}}(?:\s?[A-Z\d]{{1,3}})?\b
             | [a-z]{{2}}\d\d(?:[a-z\d]{{11,30}}|\s[a-z\d]{{4}}(?:\s\d{{1,4}}){{2,7}})\b)
    # The national ids of Britain, Spain, Italy, Finland and India (PAN). Others are all digits.
    | (?P<ID>(?:[A-Z]{{2}}(?:\s?\d\d){{3}}\s?[A-D] | [XYZ\d]-?\d{{7}}-?[A-Z] | [A-Z]{{6}}\d\d[A-Z]\d\d[A-Z]\d{{3}}[A-Z]
             | \d{{6}}[-+A-FU-Y]\d{{3}}[\dA-Y] | [A-Z]{{5}}\d{{4}}[A-Z])\b)
    | (?P<IP6>(?!:[^:])(?i:[\da-f]{{0,4}}:){{2,7}}(?:(?i:[\da-f]{{1,4}})(?:\.\d+){{0,3}}\b|(?<=::)(?!\w)))
      (?<!\b\d\d:\d\d:\d\d)(?<!\b\d:\d\d:\d\d)
  )
  | (?<!\d)(?:
      (?:{_HARMLESS})
    | (?P<IP>\d{{1,3}}(?:\.\d{{1,3}}){{3}}(?!\d|[.-]\d))
    | (?P<NUMBER>{_NUMBER}(?:[ ]?(?:x|ext\.?)[ ]?\d{{1,6}})?)
  )
    """,
    re.VERBOSE,
)
_LABELLED = re.compile(
    r"(?i:\b(?:passport|licen[cs]e|ssn|national id|identity card|id card|tax id|phone|tel|mobile|fax)\b\.?"
    r"(?:\s(?:number|no\b\.?|is|#)){0,2}:?\s{1,3})((?=[A-Z]{0,4}\d)[A-Z\d]{2,}(?:[ -]\d+)*)\b"
)


def identifiers(text: str) -> Iterator[Secret]:
    """They may overlap."""
    for found in _PATTERN.finditer(text):
        kind, digits = found.lastgroup, sum(map(str.isdigit, found[0]))
        if kind == "IP6":
            kind = "IP" if digits and _is_address(found[0]) else None
        if kind and (kind not in {"NUMBER", "IBAN"} or digits >= MIN_DIGITS):
            yield Secret(*found.span(), kind)
    for found in _LABELLED.finditer(text):
        if sum(map(str.isdigit, found[1])) >= 5:
            yield Secret(*found.span(1), "NUMBER")


def _is_address(text: str) -> bool:
    try:
        return bool(ipaddress.ip_address(text))
    except ValueError:
        return False
