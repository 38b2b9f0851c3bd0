"""The content of a web page, without its navigation and scripts."""

import re
from typing import Any

from bs4.dammit import EncodingDetector, UnicodeDammit
from lxml import etree

from kgbuilder.errors import DocumentError

_UNREAD = {"head", "script", "style", "template", "noscript", "svg", "nav", "button", "select", "iframe"}
_FURNITURE = {"navigation", "banner", "contentinfo", "search", "menu", "menubar"}
_BLOCKS = {
    *"address article aside blockquote caption dd div dl dt figcaption figure footer form header".split(),
    *"hr li main ol p pre section table tr ul".split(),
}
_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
_CELLS = {"td", "th"}


def html_text(page: bytes | str) -> str:
    source = page if isinstance(page, str) else _decoded(page)
    if "\0" in source:
        raise DocumentError("It is binary, and no HTML. Give it its own extension.")
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    # XHTML closes these in their start tag, which HTML would read as holding the rest of the page.
    source = re.sub(r"(?i)<(?:title|script|style|textarea|iframe)\b[^<>]*/>", "", source)
    root = etree.fromstring(source.encode(errors="replace"), parser) if source.strip() else None
    if any("depth" in entry.message for entry in parser.error_log):
        raise DocumentError("Its elements are nested more than 2,048 deep. Save it again from a browser.")
    return "" if root is None else _text(next(iter(root.xpath("//main | //*[@role='main']")), root))


def _decoded(page: bytes) -> str:
    """As a browser would, except that valid UTF-8 is never an accident."""
    declared = EncodingDetector.find_declared_encoding(page, is_html=True) or "cp1252"
    encodings = ["utf-8", "cp1252" if declared in {"iso-8859-1", "latin1"} else declared, "cp1252"]
    return UnicodeDammit(page, user_encodings=encodings).unicode_markup or ""


def _text(root: Any) -> str:
    pieces: list[str] = []
    # The rows, headings and preformatted blocks that are open. A row or heading stays on one line.
    lines = verbatim = 0
    walk: Any = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag, step = element.tag, 1 if event == "start" else -1
        if _is_unread(element):
            if step == 1:
                walk.skip_subtree()
                continue
        else:
            is_line = tag in _HEADINGS or (tag == "tr" and _is_data(element))
            lines -= is_line and step == -1
            if tag in _BLOCKS or tag in _HEADINGS or tag == "br":
                pieces.append(" " if lines else "\n" * (step == 1) if tag == "br" else "\n\n")
            if step == 1:
                is_later_cell = tag in _CELLS and element.getprevious() is not None
                pieces.append(" | " if is_later_cell and lines else "" if lines else _HEADINGS.get(tag, ""))
            lines += is_line and step == 1
            verbatim += step * (tag == "pre")
        text = (element.text if step == 1 else element.tail if element is not root else "") or ""
        pieces.append(text if verbatim else re.sub(r"\s+", " ", text))
    rows = (" ".join(line.split()) for line in "".join(pieces).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(rows)).strip()


def _is_data(row: Any) -> bool:
    """Older pages and e-mails lay everything out in a table."""
    return next(row.iter("table", *_HEADINGS), None) is None


def _is_unread(element: Any) -> bool:
    if element.tag in {"header", "footer"} and element.getparent().tag == "body":
        return element.find(".//h1") is None
    is_hidden = element.get("hidden") is not None or element.get("aria-hidden") == "true"
    is_menu = element.tag == "ul" and next(element.iterancestors("header"), None) is not None
    return element.tag in _UNREAD or element.get("role") in _FURNITURE or is_hidden or is_menu
