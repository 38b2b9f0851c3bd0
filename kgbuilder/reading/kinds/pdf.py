"""PDF, in the order in which its text was written, which for columns is the reading order."""

import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from typing import BinaryIO

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD

from kgbuilder.errors import DocumentError
from kgbuilder.records import MAX_CHARACTERS

MAX_PAGES = 20_000
# The lines at each end of a page that may be running headers.
MARGIN = 2
# How PDFium marks a hyphen at the end of a line, which it has already joined to the next.
_HYPHEN = re.compile("[\x02\ufffe]")
_BREAK = re.compile(rf"\b(\w*){_HYPHEN.pattern}(\w*)")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_PDFIUM = threading.Lock()


def pdf_text(stream: BinaryIO) -> str:
    try:
        with _PDFIUM:  # It is not thread-safe.
            pages = list(_pages(stream))
    except pypdfium2.PdfiumError as error:
        if error.err_code == FPDF_ERR_PASSWORD:
            raise DocumentError(
                "It is encrypted, and needs its password. Save a copy without one, as `qpdf --decrypt` does."
            ) from None
        raise DocumentError("It is damaged, or no PDF. Save or download it again.") from None
    if not any(pages):
        raise DocumentError("It has no text layer, as with a scan. Add one with an OCR tool, such as OCRmyPDF.")
    return _unhyphenated("".join(f"{_unwrapped(lines)}\n\f" for lines in _without_running_lines(pages)))


def _pages(stream: BinaryIO) -> Iterator[list[str]]:
    with closing(pypdfium2.PdfDocument(stream)) as document:
        if len(document) > MAX_PAGES:
            raise DocumentError(f"It has more than {MAX_PAGES:,} pages. Split it into several files.")
        characters = 0
        for number in range(len(document)):
            with closing(document[number]) as page, closing(page.get_textpage()) as layer:
                if (characters := characters + layer.count_chars()) > MAX_CHARACTERS:
                    raise DocumentError(
                        f"It is longer than {MAX_CHARACTERS:,} characters. Split it into several files."
                    )
                text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), layer.get_text_range())
            yield [" ".join(line.split()) for line in text.replace("\0", "").splitlines() if line.strip()]


def _without_running_lines(pages: list[list[str]]) -> Iterator[list[str]]:
    """Those that stand at the top or bottom of many pages, the same but for a number that grows with the page's."""

    def forms(line: str, page: int) -> set[str]:
        numbers = list(re.finditer(r"\d{1,5}", line))[:20]
        return {line, *(f"{line[: n.start()]}#{int(n[0]) - page}{line[n.end() :]}" for n in numbers)}

    edges = [{*lines[:MARGIN], *lines[-MARGIN:]} for lines in pages]
    counts = Counter(form for page, lines in enumerate(edges) for form in {f for e in lines for f in forms(e, page)})
    # Two fifths, since left and right pages may have different ones.
    running = {form for form, count in counts.items() if count >= max(2, 0.4 * len(pages))}
    for page, lines in enumerate(pages):
        inner = range(MARGIN, len(lines) - MARGIN)
        yield [line for n, line in enumerate(lines) if n in inner or running.isdisjoint(forms(line, page))] or lines


def _unwrapped(lines: list[str]) -> str:
    """A short line before a capital ends its paragraph. A line that starts with a number may be a row or a clause."""
    widths = sorted(len(printed) for line in lines for printed in _HYPHEN.split(line))
    full = widths[len(widths) * 4 // 5] if lines else 0

    def after(line: str, following: str) -> str:
        if len(_HYPHEN.split(line)[-1]) < 0.6 * full and not following[0].islower():
            return "\n\n"
        return "\n" if following[0].isdigit() else " "

    return "".join(line + after(line, following) for line, following in pairwise(lines)) + "".join(lines[-1:])


def _unhyphenated(text: str) -> str:
    """The hyphen stays before a capital or a digit, and where the document has it in mid-line too."""
    compounds = {pair.lower() for pair in re.findall(r"\b(?=(\w+-\w+))", text)}

    def joined(found: re.Match[str]) -> str:
        compound = f"{found[1]}-{found[2]}"
        is_broken_word = found[2].islower() or ((found[1] + found[2]).isalpha() and (found[1] + found[2]).isupper())
        return found[1] + found[2] if is_broken_word and compound.lower() not in compounds else compound

    return _BREAK.sub(joined, text)
