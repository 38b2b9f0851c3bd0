"""Word documents and EPUB books, which are ZIP archives."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO
from urllib.parse import unquote
from zipfile import ZipFile

import mammoth
from lxml import etree

from kgbuilder.errors import DocumentError
from kgbuilder.reading.kinds.html import html_text

# Of the parts that hold text. Pictures are never unpacked.
MAX_UNPACKED = 50_000_000
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def word_text(stream: BinaryIO) -> str:
    if stream.read(4) == _OLD_OFFICE:
        raise DocumentError("It is encrypted, or an old .doc file. Save it as .docx, with no password.")
    with _opened(stream, "Word document") as archive:
        _require_small(
            archive, [name for name in archive.namelist() if "media/" not in name and "embeddings/" not in name]
        )
        options = {"convert_image": lambda _: [], "style_map": "p[style-name='Title'] => h1:fresh"}
        page = mammoth.convert_to_html(stream, include_embedded_style_map=False, **options).value
    return html_text(page)


def epub_text(stream: BinaryIO) -> str:
    with _opened(stream, "EPUB book") as archive:
        if "META-INF/rights.xml" in archive.namelist() or "META-INF/sinf.xml" in archive.namelist():
            raise DocumentError("It is protected by DRM. Get a copy without.")
        place = _xml(archive, "META-INF/container.xml").find(".//{*}rootfile").get("full-path")
        package = _xml(archive, place)
        items = {item.get("id"): item for item in package.iterfind(".//{*}item")}
        chapters = [
            posixpath.normpath(posixpath.join(posixpath.dirname(place), unquote(item.get("href"))))
            for item in (items[reference.get("idref")] for reference in package.iterfind(".//{*}itemref"))
            if "html" in item.get("media-type", "") and "nav" not in item.get("properties", "").split()
        ]
        _require_small(archive, chapters)
        return "\n\n".join(filter(None, (html_text(archive.read(name)) for name in chapters)))


@contextmanager
def _opened(stream: BinaryIO, kind: str) -> Iterator[ZipFile]:
    try:
        with ZipFile(stream) as archive:
            yield archive
    except DocumentError:
        raise
    except RecursionError:
        raise DocumentError("Its parts are nested too deep. Flatten its tables, or save it as PDF.") from None
    except Exception:  # Neither the archive's errors nor its readers' share a class.
        raise DocumentError(f"It is damaged, or no {kind}. Save or download it again.") from None


def _require_small(archive: ZipFile, names: list[str]) -> None:
    # zipfile never unpacks more than the size that an entry declares.
    if sum(archive.getinfo(name).file_size for name in names) > MAX_UNPACKED:
        raise DocumentError(f"Its text unpacks to more than {MAX_UNPACKED // 10**6} MB. Split it into several files.")


def _xml(archive: ZipFile, name: str) -> Any:
    _require_small(archive, [name])
    return etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False))
