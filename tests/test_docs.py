"""The manual is complete, its links lead somewhere, and its examples run."""

import json
import re
import shlex
import shutil

import pytest
from langchain_core.tools import tool
from neo4j import GraphDatabase
from typer.main import get_command

import kgbuilder
from kgbuilder import KnowledgeGraph
from kgbuilder.cli import app
from kgbuilder.settings import VARIABLES
from tests.helpers import ROOT, corpus, marked, record, run, write

PAGES = {page.stem: page for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
# These never end, or need a server or minutes of training. Their flags are checked here, and other tests run them.
ONLY_PARSED = {"--cron", "--cluster", "db", "train", "local:parts-model"}


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = (
        shlex.split(line.rstrip("\\"), comments=True) for block in examples(page, "sh") for line in block.splitlines()
    )
    return [words[1:] for words in lines if words[:1] == ["kgbuilder"]]


@pytest.fixture
def desk(endpoint, graph, monkeypatch):
    """The files and the entities that the examples name, and a scripted server for every model."""
    monkeypatch.setenv("OLLAMA_HOST", endpoint.url)
    endpoint.answer(agent="", answer={"statements": [], "gaps": ["Nothing says."]})
    for folder in ("path/to/folder", "archive", "sample"):
        corpus(folder, 2)
    write("archive/old.md", "Ann Berg works for Acme Mills.")
    write("parts.yaml", examples("schemas", "yaml")[0])
    write("gold.jsonl", json.dumps(json.loads(examples("records", "json")[0])))
    write(
        "questions.jsonl",
        json.dumps({"question": "Who is Ann Lee?", "answer": "a clerk", "supporting": ["notes/a.md"]}),
    )
    job = {"Ann Lee": "Person", "Astra Mills": "Organization"}
    corvo = marked("corvo", "[O Corvo Music] sells records. [O Corvo] is old.")
    records = [
        record("notes/a.md", "Ann Lee works for Astra Mills.", job, [("Ann Lee", "WORKS_FOR", "Astra Mills")]),
        *(marked(name, "[P John Smith] left.") for name in ("hr/1990.md", "hr/2020.md")),
        *(marked(name, f"[O {name}] grew.") for name in ("Norvane", "Norvane Shipping", "ABC", "Austral Bus Company")),
        corvo,
    ]
    assert not graph.load(records).failures


def test_every_command_option_and_setting_is_documented():
    leaves = {
        f"{name} {inner}".strip(): leaf
        for name, command in get_command(app).commands.items()
        for inner, leaf in getattr(command, "commands", {"": command}).items()
    }
    options = {option for c in leaves.values() for p in c.params for option in p.opts if option.startswith("--")}
    manual = PAGES["configuration"].read_text()
    wanted = [*leaves, *options, *VARIABLES, *VARIABLES.values()]
    assert [name for name in wanted if not re.search(rf"`{name}\b", manual)] == []


def test_the_public_api_is_what_the_docs_promise():
    manual = PAGES["python"].read_text()
    methods = {name for name in vars(KnowledgeGraph) if not name.startswith("_")}
    assert methods == set(re.findall(r"`(\w+)\(", "".join(re.findall(r"^\| `.*? \| ", manual, re.MULTILINE))))
    assert sorted(kgbuilder.__all__) == sorted(re.findall(r"`([A-Z]\w+)`", manual.split("\n\n")[1]))


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for page in PAGES.values():
        for file, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, file, anchor)
    assert set(re.findall(r"^\| \[.*\(docs/(.*)\.md\) \|", PAGES["README"].read_text(), re.MULTILINE)) == {*PAGES} - {
        "README"
    }


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_the_commands_run(page, desk):
    for words in commands(page):
        arguments, output = (words[:-2], words[-1]) if ">" in words else (words, "output")
        result = run(*arguments, *(["--help"] if ONLY_PARSED.intersection(words) else []))
        assert result.returncode == 0, (words, result.stderr)
        write(output, result.stdout)


def test_the_python_examples_run(project, neo4j, capsys):
    shutil.copytree(ROOT / "examples", "examples")
    for page in ("README", "python"):
        exec(examples(page, "python")[0], {})
    printed = capsys.readouterr().out
    assert printed.startswith("3 documents") and "BORN_IN" in printed and "Tromsø" in printed.splitlines()[-1]


def test_the_python_fragments_run(desk, graph, neo4j):
    @tool
    def web_search(query: str) -> str:
        """Search the news."""
        return "Nothing."

    with GraphDatabase.driver(neo4j[0], auth=("neo4j", neo4j[1])) as driver:
        given = {"graph": graph, "web_search": web_search, "driver": driver, "embedder": None}
        for page in PAGES.keys() - {"README", "python"}:
            for code in examples(page, "python"):
                exec(code.replace("_default_", "_test_"), given)
    assert given["answer"].gaps


def test_the_example_files_are_accepted(desk, graph):
    assert graph.load("gold.jsonl").facts_added == 1
    assert graph.import_entities(write("known.csv", examples("identity", "csv")[0])) == 1
    labels = examples("identity", "json")[0]
    graph.load([marked("a.md", "[O IBM] is hiring.")])
    assert graph.evaluate(write("labels.jsonl", labels))["identity"]
    for settings in (block for page in PAGES for block in examples(page, "toml")):
        write("kgbuilder.toml", settings)
        assert run("query", "RETURN 1").returncode == 0, settings
