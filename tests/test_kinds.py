"""People's real files."""

import csv
import io
import json
import zipfile
from email.message import EmailMessage
from pathlib import Path

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reportlab.pdfgen.canvas import Canvas

from kgbuilder.reading.formats import read_file
from kgbuilder.reading.kinds.table import table_rows
from kgbuilder.reading.segments import chunks, sentences
from kgbuilder.records import Failure
from tests.helpers import run, write


def read(path):
    return list(read_file(Path(path), Path(path).name))


def text_of(path):
    (document,) = read(path)
    return document.text


def test_every_expected_phrase_is_found_or_the_reason_given(shared):
    reasons = {"libreoffice-writer-password.pdf": "password", "linn.pdf": "OCRmyPDF"}
    for row in map(json.loads, (shared / "data/files-expected.jsonl").read_text().splitlines()):
        (found,) = read(shared / "data/files" / row["file"])
        assert reasons[row["file"]] in found.message if row["file"] in reasons else row["phrase"] in found.text
    assert "El niño comió" in text_of(shared / "data/files/fake-html-cp1252.html")
    assert "Afrikaans" not in text_of(shared / "data/files/wiki_duck.html")


def pdf(path, pages):
    """Each page is its columns, each column its lines."""
    canvas = Canvas(path)
    for number, columns in enumerate(pages, 1):
        canvas.drawString(50, 810, "Harbour Report")
        for left, lines in zip((50, 320), columns, strict=False):
            for row, line in enumerate(lines):
                canvas.drawString(left, 760 - 14 * row, line)
        canvas.drawString(280, 30, f"Page {number} of {len(pages)}")
        canvas.showPage()
    canvas.save()
    return path


def test_a_pdf_is_read_in_order_without_its_line_breaks_and_running_lines():
    first = [
        ["The port is run by Sigrid", "Aune, a well-known naviga-", "tor who is also very well-"],
        ["known for her work in", "the Anglo-", "French trade. She was"],
    ]
    (document,) = read(pdf("Årbok 1.PDF", [first, [["born in Lisbon. It rains."]], [["The end. " * 3]]]))
    said = [" ".join(document.text[start:end].split()) for start, end in sentences(document.text)]
    assert said[1] == "She was born in Lisbon."
    assert said[0].startswith("The port is run by Sigrid Aune, a well-known navigator who is also very well-")
    assert "in the Anglo-French trade" in said[0]
    assert ("Harbour" in document.text, "Page" in document.text, document.text.count("\f")) == (False, False, 3)
    assert [chunk.page for chunk in chunks(document, 2000)] == [1]


def test_word_keeps_its_headings_and_tables():
    file = docx.Document()
    file.add_heading("Terms", 1), file.add_paragraph("Rent is <due>.")
    for cell, text in zip(file.add_table(1, 2).rows[0].cells, ("Ann Lee", "Oslo"), strict=True):
        cell.text = text
    file.save("a.docx")
    assert text_of("a.docx") == "# Terms\n\nRent is <due>.\n\nAnn Lee | Oslo"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_html_gives_its_content_alone(encoding):
    page = (
        "<title>Site</title><nav>Home</nav><script>var a</script><h2>Café <b>news</b></h2><p>Ann\r\nLee <i>won</i> 5 €."
        "<p hidden>Secret<ul><li>One<li>Two</ul><table><tr><td><p>a</p><td>b</table><footer>Imprint</footer>"
    )
    assert text_of(write("a.htm", page.encode(encoding))) == "## Café news\n\nAnn Lee won 5 €.\n\nOne\n\nTwo\n\na | b"


def epub(path, chapters):
    items = "".join(
        f'<item id="{n}" href="c%20{n}.xhtml" media-type="application/xhtml+xml"/>' for n in range(len(chapters))
    )
    order = "".join(f'<itemref idref="{n}"/>' for n in reversed(range(len(chapters))))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("META-INF/container.xml", '<container><rootfile full-path="b/p.opf"/></container>')
        archive.writestr("b/p.opf", f"<package><manifest>{items}</manifest><spine>{order}</spine></package>")
        for number, chapter in enumerate(chapters):
            archive.writestr(f"b/c {number}.xhtml", f"<html><head><title/></head><body>{chapter}</body></html>")
    return path


def test_a_book_follows_its_spine():
    assert text_of(epub("a.epub", ["<p>Last.</p>", "<h1>First</h1>"])) == "# First\n\nLast."


def test_an_email_has_its_people_its_date_and_its_text():
    mail = EmailMessage()
    mail["From"], mail["Subject"], mail["Date"] = "Åse Moe <a@b.example>", "Rent", "Tue, 3 Mar 2026 09:00:00 +0100"
    mail.set_content("<p>It is <b>due</b>.</p>", subtype="html")
    mail.add_attachment(b"\0", "image", "png", filename="logo.png")
    (found,) = read(write("a.eml", mail.as_bytes()))
    assert found.text == "From: Åse Moe <a@b.example>\n\nSubject: Rent\n\nIt is due."
    assert (found.date, found.metadata["attachments"]) == ("2026-03-03", ["logo.png"])
    assert text_of(write("b.eml", "\ufeffSubject: Blå\r\n\r\nÅse")) == "Subject: Blå\n\nÅse"


@pytest.mark.parametrize(
    "table",
    [
        'ID,Text,Year\n1,"Åse, of Oslo",2020\n2,Bo,\n',
        "ID;Text;Year\r\n1;Åse, of Oslo;2020\r\n\r\n;;\r\n2;Bo;\r\n".encode("cp1252"),
        "Staff list, March\t\t\n\nID\tText\tYear\n1\tÅse, of Oslo\t2020\n2\tBo\n".encode("utf-16"),
        "\ufeffsep=;\nID;Text;Year\n1;Åse, of Oslo;2020\n2;Bo;",
    ],
)
def test_a_table_is_the_same_however_it_was_saved(table):
    assert [(row.id, row.text, row.metadata) for row in read(write("t.csv", table))] == [
        ("t.csv#1", "Åse, of Oslo", {"id": "1", "year": "2020"}),
        ("t.csv#2", "Bo", {"id": "2"}),
    ]


def test_without_a_text_column_a_row_is_a_document():
    (plain,) = read(write("t.csv", "Name,Firm,Town\nAnn Lee,Acme,Oslo\n"))
    assert plain.text == "Name: Ann Lee\nFirm: Acme\nTown: Oslo"
    assert text_of(write("u.csv", "Name,Kind\nAnn Lee,text\n")) == "Name: Ann Lee\nKind: text"
    assert read(write("t.csv", "Staff;;\nName;Firm;Town\nBo;Zenith;Rome\nAnn Lee;Acme;Oslo\n"))[1] == plain


@given(st.lists(st.text('ab ,;|\t"\n', min_size=1).map(str.strip).filter(bool), min_size=1), st.sampled_from(",;\t"))
def test_any_cell_survives(cells, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows([("id", "text"), *enumerate(cells)])
    assert [row["text"] for _, row in table_rows(file.getvalue())] == cells


@pytest.mark.parametrize(
    ("name", "content", "place", "message"),
    [
        ("a.pdf", "plain text", "a.pdf", "no PDF"),
        ("a.docx", "plain text", "a.docx", "no Word document"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "a.docx", "no password"),
        ("a.epub", "", "a.epub", "holds no text"),
        ("a.eml", "plain text", "a.eml", "no e-mail headers"),
        ("a.html", b"\0\1\2", "a.html", "binary"),
        ("a.html", "<div>" * 100_000 + "deep", "a.html", "nested"),
        ("a.csv", "id,text\n1,a\n1,b", "a.csv:3", "Line 2 already has the id"),
        ("a.csv", "id,text\n1,a\n2,b,c", "a.csv:3", "more cells"),
        ("a.csv", 'id,text\n1,a\n2,"b', "a.csv:3", "quotation marks"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_with_its_cause(name, content, place, message):
    failure = read(write(name, content))[-1]
    assert isinstance(failure, Failure)
    assert (failure.document, message in failure.message) == (place, True)


def test_an_archive_that_unpacks_too_far_is_refused():
    assert "unpacks to more than" in read(epub("a.epub", ["a" * 51_000_000]))[0].message


def test_five_megabytes_on_one_line():
    (document,) = read(write("a.txt", "Ann Lee works for Acme Mills. " * 170_000))
    assert max(len(chunk.text) for chunk in chunks(document, 2000)) <= 2000


def test_globs_choose_files_and_the_rest_is_listed(endpoint, graph):
    for name in ("a.md", "b.TXT", "drafts/c.md", "deep/d.md", ".hidden.md", "~$lock.docx"):
        write(f"n/{name}", "Nothing.")
    report = json.loads(run("sync", "n", "--include", "**/*.md", "--exclude", "drafts/", "--json").stdout)
    assert [found.id for found in graph.export()] == ["n/a.md", "n/deep/d.md"]
    assert sorted(Path(path).name for path in report["skipped"]) == [".hidden.md", "b.TXT", "drafts", "~$lock.docx"]
    assert json.loads(run("sync", "n", "--exclude", "deep/*", "--json").stdout)["removed"] == 0
