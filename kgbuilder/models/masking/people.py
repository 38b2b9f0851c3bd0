"""People's names, found by the local reader, and street addresses."""

import re
from collections.abc import Iterator

from kgbuilder.models.masking.identifiers import Secret
from kgbuilder.models.reader.card import SHIPPED
from kgbuilder.models.reader.reader import reader_in
from kgbuilder.names import TITLES

# A name that slips through costs more than a word that is masked for nothing.
MIN_PERSON = 0.05
_WORD = r"[^\W\d_][\w'’-]*"
_CAPITALISED = r"[^\W\d_a-zß-ÿ][\w'’.-]*"
_INTRODUCED = re.compile(
    rf"(?i:\b(?:my|his|her|your|first|last|full|maiden) name(?: is|\?|:)|^name:|\bcalls? me)\s+"
    r"(?!(?:a|an|at|on|the|back|not|if|when|in|after|before|later|now|today|tomorrow)\b)"
    rf"({_WORD}(?: {_CAPITALISED}){{0,3}})",
    re.MULTILINE,
)
_STREET = (
    "street|st|avenue|ave|road|rd|boulevard|blvd|lane|ln|drive|dr|court|place|square|terrace|way|close|crescent|"
    "highway|parkway|plaza|row|quay|gate"
)
_STREET_FIRST = "rue|avenue|boulevard|via|viale|piazza|corso|strada|calle|avenida|paseo|rua|praça|ul|ulica|trg|chemin"
_STREET_ENDING = (
    "stra(?:ss|ß)e|str|weg|gasse|platz|allee|straat|laan|gracht|gat(?:a|an|e)|vägen|ve[ij](?:en)?|gade|katu|tie"
)
_HOUSE = r"\d{1,6}[A-Za-z]?"
_ADDRESS = re.compile(
    rf"""\b(?:{_HOUSE},?\s){{0,3}}(?:
        (?<=[\d,][\sA-Za-z])(?:\d+(?:st|nd|rd|th)\s|{_CAPITALISED}\s){{1,4}}(?i:{_STREET})\b
      | (?i:{_STREET_FIRST})\.?(?:\s(?:d[aeio]s?|del|della|du|la))*(?:\s{_CAPITALISED}){{1,4}},?\s{_HOUSE}\b
      | (?<=\d\s)(?i:{_STREET_FIRST})\.?(?:\s(?:d[aeio]s?|del|della|du|la))*(?:\s{_CAPITALISED}){{1,4}}
      | (?:{_CAPITALISED}\s)?[^\W\d_a-z]\w{{0,25}}?(?i:{_STREET_ENDING})\.?\s\d{{1,3}}[A-Za-z]?\b
      | (?<=\d\s)(?:{_CAPITALISED}\s){{1,3}}{_HOUSE}(?=,?\s+(?i:apt|suite)\b)
      | (?i:p\.?\s?o\.?\sbox|postbox|apt\.?|apartment|suite)\s\#?(?:[A-Z]-?)?{_HOUSE}\b
    )""",
    re.VERBOSE,
)


def people(text: str) -> Iterator[Secret]:
    """They may overlap."""
    starts = tuple(found.end() for found in re.finditer(r"[.!?\n]\s+", text))
    readings = reader_in(SHIPPED).read(text, starts, 0)
    spans = [m.span for reading in readings for m in reading.mentions if m.types.get("Person", 0) >= MIN_PERSON]
    for start, end in spans + [found.span(1) for found in _INTRODUCED.finditer(text)]:
        # "Mrs." tells the model something, and nobody who she is.
        title = re.match(r"(\w+)\.?\s+(?=\w)", text[start:end])
        yield Secret(start + (title.end() if title and title[1].lower() in TITLES else 0), end, "PERSON")
    yield from (Secret(*found.span(), "ADDRESS") for found in _ADDRESS.finditer(text))
