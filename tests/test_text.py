"""Chunks, dates, type names and finding words in a text."""

import random
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgbuilder.dates import iso_date
from kgbuilder.extraction.locate import locate
from kgbuilder.reading.segments import chunks, sentences
from kgbuilder.records import Document
from kgbuilder.schema import entity_type, relation_type
from kgbuilder.store.statements import edge_for, label_for, quote

pieces = st.sampled_from(
    ["Mr. Lee left. ", "word ", "\n\n", "\n", "# Title\n", "青川。", "😀", "x" * 90, "\r\n", "“Go!” "]
)
texts = st.lists(pieces | st.text(max_size=9), max_size=80).map("".join)


@given(texts)
def test_chunks_are_exact_bounded_and_lose_nothing(text):
    found = chunks(Document(id="d", text=text), 200)
    assert all(chunk.text == text[chunk.start : chunk.end] and 0 < len(chunk.text) <= 200 for chunk in found)
    assert "".join("".join(chunk.text for chunk in found).split()) == "".join(text.split())
    assert len({chunk.id for chunk in found}) == len(found)


@given(texts)
def test_sentences_lose_nothing(text):
    assert "".join("".join(text[start:end] for start, end in sentences(text)).split()) == "".join(text.split())


def test_a_long_paragraph_is_split_as_a_short_one_and_quickly():
    piece = "He said \"go. Now.\" and 'x' left. "
    text, started = piece * 15_000, time.process_time()
    assert [text[start:end] for start, end in sentences(text)] == [piece[a:b] for a, b in sentences(piece)] * 15_000
    assert time.process_time() - started < 5
    assert sentences("word " * 9000) == [(0, 44_999)]


def test_a_speech_is_split_into_its_sentences():
    text = "He rose. “It is late. Shall we go?” said he. “Yes.” They left."
    wanted = ["He rose.", "“It is late.", "Shall we go?” said he.", "“Yes.”", "They left."]
    assert [text[start:end] for start, end in sentences(text)] == wanted


def test_a_word_that_may_be_an_abbreviation_can_end_a_sentence():
    wanted = ["It rained in May.", "He wrote to me.", "“No.”", "I fell ill.", "See art. 5 and No. A12."]
    text = " ".join(wanted)
    assert [text[start:end] for start, end in sentences(text)] == wanted


def test_chunks_end_at_sentences_and_start_at_sections():
    body = "Dr. Lee of Acme Ltd. went\nhome early. " * 8
    found = chunks(Document(id="d", text=f"# One\n\n{body}\n\n# Two\n\n{body * 3}"), 500)
    assert all(chunk.text.endswith("early.") for chunk in found)
    assert [(chunk.heading, chunk.text[:5]) for chunk in found[:2]] == [("One", "# One"), ("Two", "# Two")]


def test_an_edit_changes_only_the_chunks_near_it():
    rng = random.Random(0)
    paragraphs = [f"Paragraph {n} says {'more ' * rng.randint(10, 90)}." for n in range(400)]
    before = {chunk.id for chunk in chunks(Document(id="d", text="\n\n".join(paragraphs)), 2000)}
    paragraphs[40] += " And then some." * 30
    after = {chunk.id for chunk in chunks(Document(id="d", text="\n\n".join(paragraphs)), 2000)}
    assert len(before) > 50
    assert 1 <= len(after - before) <= 4


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("4 April 1820", "1820-04-04"),
        ("March 2021", "2021-03"),
        ("1968", "1968"),
        ("2019-06", "2019-06"),
        ("2019-06-02", "2019-06-02"),
        ("the 3rd day of May, 2020", "2020-05-03"),
        ("9/30/2019", "2019-09-30"),
        ("20-Sep-2012", "2012-09-20"),
        ("2019-06-12T10:00:00+1000", "2019-06-12"),
        ("2019-06-12T10:00:00.2345Z", "2019-06-12"),
        ("Tue, 11 Jun 2019 10:00:00 +1000", "2019-06-11"),
        ("Tue Jun 11 10:00:00 2019", "2019-06-11"),
        ("Monday, June 2019", "2019-06"),
        ("01/02/2024", None),
        ("1990s", None),
        ("12 June", None),
        ("1914-1918", None),
    ],
)
def test_dates_are_no_more_precise_than_the_text(text, iso):
    assert iso_date(text) == iso


def test_spellings_of_a_type_are_one_type():
    assert {relation_type(text) for text in ("works for", "WORKS_FOR", "worksFor", " Works-For ")} == {"WORKS_FOR"}
    assert {entity_type(text) for text in ("Spare Part", "SPARE_PART", "SparePart")} == {"SparePart"}


@given(st.text(max_size=30) | st.text("aB3 _`\\ß", max_size=12))
def test_a_normalised_type_is_stable_and_safe(text):
    for normalise, identifier in ((entity_type, label_for), (relation_type, edge_for)):
        kind = normalise(text)
        assert normalise(kind) == kind
        assert not kind or quote(identifier(kind)).count("`") == 2


@pytest.mark.parametrize(
    ("phrase", "text", "found"),
    [
        ("Ann Lee", "Ann\n  Lee met Ann Lee.", ["Ann\n  Lee", "Ann Lee"]),
        ("Ann", "Annual planning", []),
        ("acme mills", "At ACME Mills.", ["ACME Mills"]),
        ("O'Neil", "Mr O’Neil", ["O’Neil"]),
        ("Zürich", "in Zu\u0308rich", ["Zu\u0308rich"]),
        ("青川物流", "他在青川物流工作", ["青川物流"]),
        ("Norvane Shiping", "for Norvane Shipping today", ["Norvane Shipping"]),
        ("Harbour Order HM-7042", "Harbour Order HM-7041", []),
        ("Ann Lee has worked for Acme Mills in Oslo", "Ann Lee has never worked for Acme Mills in Oslo", []),
        ("Ann Lee does work for Acme Mills", "Ann Lee doesn’t work for Acme Mills", []),
        ("Ann Lee does not work for Acme", "Ann Lee doesn't work for Acme", ["Ann Lee doesn't work for Acme"]),
        ("", "text", []),
    ],
)
def test_locating(phrase, text, found):
    assert [text[start:end] for start, end in locate(phrase, text)] == found
