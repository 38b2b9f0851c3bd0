"""The graph, taken elsewhere and looked at."""

import csv
import json
import os
import shutil
from pathlib import Path

import networkx
import pytest
from neo4j import GraphDatabase
from neo4j_graphrag.retrievers import VectorRetriever
from playwright.sync_api import expect, sync_playwright

from kgbuilder.models.embeddings import Embedder
from kgbuilder.resources import CYPHER
from kgbuilder.store.project import DEFAULT_EMBEDDING_MODEL
from tests.helpers import facts, names, record, run, write

MARKUP, FORMULA = "</script><img src=x onerror=alert(1)>", '=SUM(1;"Å|")'


@pytest.fixture
def odd(library):
    text = f"{MARKUP} \x07owns {FORMULA}, says @DATA@."
    kinds = {MARKUP: "Organization", FORMULA: "Thing"}
    library.load([record("odd", text, kinds, [(MARKUP, "OWNS", FORMULA, {"confidence": 0.5, "ended": True})])])
    return library


@pytest.fixture(scope="module")
def chromium():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=path, args=[loopback_only], chromium_sandbox=os.geteuid() != 0)


def test_networkx_reads_the_graphml_whole(odd):
    graph = networkx.read_graphml(write("g.graphml", run("export", "--format", "graphml").stdout))
    named = dict(graph.nodes(data="name"))
    assert sorted(named.values()) == names(odd)
    assert sorted((named[a], data["type"], named[b]) for a, b, data in graph.edges(data=True)) == facts(odd)
    (fact,) = (data for *_, data in graph.edges(data=True) if data["type"] == "OWNS")
    assert (fact["confidence"], fact["ended"], "\x07owns" in json.loads(fact["quotes"])[0]) == (0.5, True, True)


def test_csv_joins_up_and_holds_no_formula(odd):
    paths = run("export", "--format", "csv").stdout.split()
    entities, edges = (list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines())) for path in paths)
    named = {row["id:ID"]: row["name"].removeprefix("'") for row in entities}
    assert sorted((named[row[":START_ID"]], row[":TYPE"], named[row[":END_ID"]]) for row in edges) == facts(odd)
    assert [(row["name"], row[":LABEL"]) for row in entities if "SUM" in row["name"]] == [
        (f"'{FORMULA}", "Entity|Thing")
    ]


def test_graphrags_retriever_works_on_the_chunk_index(library, neo4j):
    vector = Embedder(DEFAULT_EMBEDDING_MODEL).embed(["Which river flows through Szeged?"])[0]
    with GraphDatabase.driver(neo4j[0], auth=("neo4j", neo4j[1])) as driver:
        retriever = VectorRetriever(driver, "kgbuilder_test_chunks", return_properties=["text"])
        assert "Szeged lies on the Tisza." in retriever.search(query_vector=vector, top_k=1).items[0].content


def test_the_ready_queries(library):
    given = {"name": "Salt Harbour", "other": "Ines Varga", "document": "town"}
    rows = {path.stem: library.query(path.read_text(), given) for path in (CYPHER / "explore").glob("*.cypher")}

    def steps(name):
        return [[step.get("name") or step["type"] for step in row["path"]] for row in rows.pop(name)]

    assert steps("neighbourhood") == steps("shortest_path") == [["Salt Harbour", "CREATED_BY", "Ines Varga"]]
    assert steps("document_facts") == [["Szeged", "LOCATED_IN", "Tisza"]]
    assert {name: list(found[0].values()) for name, found in rows.items()} == {
        "overview": ["Person", "BORN_IN", "Location", 1],
        "evidence": ["CREATED_BY", "Salt Harbour is a 1998 film directed by Ines Varga.", "film"],
        "hubs": ["Ines Varga", "Person", 2],
        "orphans": ["Kestrel Ltd", "Organization", 1],
    }


def test_the_page_draws_filters_searches_and_quotes(odd, chromium):
    page, trouble = chromium.new_page(), []
    for event in ("dialog", "pageerror"):
        page.on(event, lambda happening: trouble.append(happening))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request))
    page.goto(run("view").stdout.strip())
    assert page.evaluate("[nodes.length, edges.length]") == [6, 4]

    middle = (
        "network.canvasToDOM(network.body.edges[data.edges.findIndex(e => e.type == 'OWNS')].edgeType.getPoint(.5))"
    )
    page.locator("canvas").click(position=page.evaluate(middle))
    expect(page.locator("blockquote")).to_contain_text(MARKUP)
    expect(page.locator("cite")).to_have_text("odd")
    page.get_by_label("Search names").fill("SCRIPT")
    page.get_by_role("button", name=MARKUP).click()
    expect(page.locator("#details h2")).to_have_text(f"{MARKUP} (Organization)")
    page.get_by_label("Location").uncheck(), page.locator("#confidence").fill("0.6")
    assert (page.evaluate("[nodes.length, edges.length]"), page.locator("img").count(), trouble) == ([4, 3], 0, [])


def test_a_page_shows_a_part_and_says_so(library, chromium, monkeypatch):
    def shown(*arguments):
        page = chromium.new_page()
        page.goto(run("view", *arguments).stdout.strip())
        return sorted(page.evaluate("nodes.map(node => node.label)")), page.inner_text("#summary")

    assert shown("--document", "town")[0] == ["Szeged", "Tisza"]
    assert shown("--entity", "Ines Varga")[0] == ["Ines Varga", "Salt Harbour", "Szeged"]
    assert run("view", "--document", "absent").returncode == 2
    monkeypatch.setattr("kgbuilder.exporting.page.MAX_NODES", 2)
    assert shown() == (["Ines Varga", "Szeged"], "The 2 most connected of 5 entities, with 1 facts.")


def test_neo4j_browser_connects_and_draws(library, neo4j, admin, chromium):
    (setting,) = admin("SHOW SETTINGS 'server.http.listen_address' YIELD value")
    if not setting["value"].startswith("127.0.0.1"):
        pytest.skip("needs the managed server")
    page = chromium.new_page()
    page.set_default_timeout(120_000)
    page.goto(f"http://{setting['value']}/browser/?connectURL={neo4j[0]}")
    page.get_by_test_id("username").fill("neo4j"), page.get_by_test_id("password").fill(neo4j[1])
    page.get_by_test_id("connect").click()
    page.get_by_text("You are connected").first.wait_for()
    page.locator("#monaco-main-editor").click()
    page.keyboard.insert_text("MATCH path = (:Entity)-->(:Entity) RETURN path")
    page.get_by_test_id("editor-Run").click()
    expect(page.locator("g.node")).to_have_count(4, timeout=120_000)
    expect(page.locator("g.relationship").filter(has_text="BORN_IN")).to_have_count(1)
