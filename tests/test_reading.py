import io
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from kgbuilder.errors import ConfigurationError
from kgbuilder.reading.files import list_files
from kgbuilder.reading.formats import read_file, read_text
from kgbuilder.records import Failure
from kgbuilder.schema import read_schema
from kgbuilder.settings import load_settings
from tests.helpers import write

TEXT = "Zoë moved to Malmö — “at last”.\nShe paid €5.\n"


def listed(*paths, known=None, source=None):
    return list_files(
        [Path(path) for path in paths], known=known or {}, source=source, settings=load_settings(home="notes/home")
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_text_reads_the_same_however_it_was_saved(encoding, newline):
    (document,) = read_file(write("a.TXT", TEXT.replace("\n", newline).encode(encoding)), "a")
    assert document.text == TEXT


@given(st.text(st.characters(categories=["L", "N", "P", "S"])), st.sampled_from(["utf-8", "utf-16"]))
@example("故井课唱故井课唱故井课唱", "utf-8")
def test_unicode_is_never_taken_for_windows_1252(name, encoding):
    text = f"id,name,type,aliases\nC-1,{name},Organization,Corvo Paints|Astra Mills\nP-2,Åsa Lind,Person,\n"
    assert read_text(io.BytesIO(text.encode(encoding))) == text


@pytest.mark.parametrize(("content", "cause"), [(b" \n", "no text"), (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text")])
def test_a_file_without_text_says_so(content, cause):
    (failure,) = read_file(write("a.txt", content), "a")
    assert cause in failure.message


def test_bad_json_lines_are_named_and_the_rest_is_read():
    lines = [
        '\ufeff{"id": 7, "text": "a\\r\\n", "date": "2020-01-02", "by": "x"}',
        "",
        "{oops",
        '{"id": "7", "text": "b"}',
    ]
    lines += ['{"id": "c"}', '{"id": "d", "text": "\\ud800"}', '{"id": "e", "text": "fine"}']
    first, *failures, last = read_file(write("a.jsonl", "\r\n".join(lines)), "s/a.jsonl")
    assert (first.id, first.text, first.date, first.metadata["by"], last.id) == ("7", "a\r\n", "2020-01-02", "x", "e")
    assert [failure.document for failure in failures if isinstance(failure, Failure)] == [
        f"s/a.jsonl:{line}" for line in (3, 4, 5, 6)
    ]


def test_walking_a_folder():
    for name in ("a.md", "deep/b c.TXT", ".hidden.md", ".git/x.md", "~$lock.txt", "home/y.md", "photo.png"):
        write(f"notes/{name}", "text")
    Path("notes/deep/loop").symlink_to("..")
    listing = listed("notes/deep/b c.TXT", "notes")
    assert list(listing.files) == ["notes/a.md", "notes/deep/b c.TXT"]
    assert [Path(path).name for path in listing.skipped] == [".git", ".hidden.md", "photo.png", "~$lock.txt"]


def test_a_file_inside_a_known_source_keeps_its_id():
    write("notes/deep/b.md", "text")
    assert list(listed("notes/deep/b.md", known={"mine": Path("notes").resolve()}).files) == ["mine/deep/b.md"]


def test_two_folders_cannot_share_a_name():
    write("one/docs/a.md", "text"), write("two/docs/b.md", "text")
    with pytest.raises(ConfigurationError, match="--source"):
        listed("one/docs", "two/docs")


def test_arguments_beat_the_environment_which_beats_the_file(monkeypatch):
    write("kgbuilder.toml", "chunk_size = 300\nconcurrency = 1\nmax_retries = 1\n[projects.x]\nchunk_size = 400\n")
    write(".env", "\ufeffKGBUILDER_PROJECT=x\nKGBUILDER_CONCURRENCY=2\nLANGGRAPH_MAX_RETRIES=2\nKGBUILDER_MODEL=a:b\n")
    monkeypatch.setenv("LANGGRAPH_MAX_RETRIES", "5")
    found = load_settings(model="c:d")
    assert (found.chunk_size, found.concurrency, found.max_retries, found.model) == (400, 2, 5, "c:d")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("modle = 'x'", "'modle' is not a setting"),
        ("orphan_threshold = 7", "LANGGRAPH_ORPHAN_THRESHOLD"),
        ("=", "TOML"),
    ],
)
def test_wrong_settings(content, cause):
    write("kgbuilder.toml", content)
    with pytest.raises(ConfigurationError, match=cause):
        load_settings()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("entities: [A]\nrelatoins: {}", "relatoins: unknown key"),
        ("entities: [A]\nrelations: {R: {source: B}}", "R refers to 'B'"),
        ("entities: [A]\nrelations: {R: {pattern: 'x {source}'}}", "needs both"),
        ("entities: [spare part, SparePart]", "differ only"),
        ("entities:\n  A: one\n  A: two", "line 3 repeats the key 'A'"),
        ("entities: [", "not YAML"),
        ("", "is wrong"),
    ],
)
def test_wrong_schemas(content, cause):
    with pytest.raises(ConfigurationError, match=cause):
        read_schema(write("schema.yaml", content))
