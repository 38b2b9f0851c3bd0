"""The graph follows its folders."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from kgbuilder import KGBuilderError, KnowledgeGraph
from kgbuilder.models.reader.reader import Reader
from tests.endpoint import Fault
from tests.helpers import facts, names, record, run, snapshot, visible, write

ANN, BOB = "Ann Lee works for Acme Mills.", "Bob Ek works for Zenith Works."


def ids(graph):
    return [found.id for found in graph.export()]


def entity_ids(graph):
    return graph.query("MATCH (e:Entity {kg_project: $project}) RETURN e.name, e.id ORDER BY e.name")


def lines(**texts):
    return "\n".join(json.dumps({"id": name, "text": text}) for name, text in texts.items())


def cache():
    return Path(".kgbuilder/journal.sqlite").read_bytes()


def test_a_sync_does_what_its_plan_says(endpoint, graph):
    for name, text in {"edit": ANN, "move": BOB, "gone": "Cy Dahl works for Old Forge.", "same": "Nothing."}.items():
        write(f"n/{name}.md", text)
    graph.sync("n"), graph.sync(write("other/a.md", BOB))
    write("n/edit.md", "Ann Lee works for Zenith Works."), write("n/new.md", "Di Roe works for Acme Mills.")
    Path("n/move.md").rename("n/moved.md"), Path("n/gone.md").unlink(), Path("other/a.md").unlink()
    before, endpoint.calls[:] = snapshot(graph, exact=True), []

    assert run("sync", "n", "--dry-run").stdout.splitlines()[:4] == [
        "add      n/new.md",
        "replace  n/edit.md",
        "rename   n/move.md -> n/moved.md",
        "remove   n/gone.md",
    ]
    assert (snapshot(graph, exact=True), endpoint.calls) == (before, [])

    report = json.loads(run("sync", "n", "--json").stdout)
    counts = {"added": 1, "replaced": 1, "renamed": 1, "removed": 1, "unchanged": 1}
    counts |= {"facts_added": 2, "facts_retracted": 2}
    assert report.items() >= counts.items()
    assert graph.status()["runs"][0].items() >= {"command": "sync", **counts}.items()
    assert [(c["change"], c["source"], c["target"]) for c in report["changes"]] == [
        ("added", "Ann Lee", "Zenith Works"),
        ("added", "Di Roe", "Acme Mills"),
        ("retracted", "Ann Lee", "Acme Mills"),
        ("retracted", "Cy Dahl", "Old Forge"),
    ]
    assert ids(graph) == ["n/edit.md", "n/moved.md", "n/new.md", "n/same.md", "other/a.md"]
    assert not any("Bob" in data["text"] for _, data in endpoint.calls)


def test_a_renamed_file_keeps_its_ids_decisions_and_cache(endpoint, graph):
    endpoint.answer(extract={"entities": [{"name": "the firm", "type": "Organization"}]})
    write("n/a.md", "We like the firm.")
    graph.sync("n")
    endpoint.answer()
    write("n/b.md", f"{ANN} {BOB}")
    graph.sync("n")
    graph.reject_fact("Ann Lee", "WORKS_FOR", "Acme Mills")
    before = entity_ids(graph)
    shutil.move("n", "sub"), shutil.move("sub", write("n/c.md", "Nothing.").parent)
    assert graph.sync("n").renamed == 2
    assert (entity_ids(graph), facts(graph)) == (before, [("Bob Ek", "WORKS_FOR", "Zenith Works")])
    graph.delete("n/sub/b.md")
    assert b"Zenith" not in cache()


@pytest.mark.parametrize("harm", ["empty", "missing", "unmounted", "blank"])
def test_a_folder_that_cannot_be_seen_keeps_its_documents(endpoint, graph, harm):
    write("share/a.md", ANN), Path("n").mkdir(), Path("n/Cafe\u0301").symlink_to("../share")
    graph.sync("n")
    if harm == "unmounted":
        write("n/b.md", "Nothing."), shutil.rmtree("share")
    elif harm == "blank":
        write("share/a.md", "")
    else:
        Path("n/Cafe\u0301").unlink()
    if harm == "missing":
        Path("n").rmdir()
    assert run("sync", "n").returncode == {"missing": 2, "unmounted": 0}.get(harm, 1)
    assert len(facts(graph)) == 1
    if harm == "missing":
        assert "does not exist" in graph.status()["runs"][0]["error"]
    if harm == "empty":
        assert "--allow-empty" in graph.status()["failures"][0]["message"]
        assert (run("sync", "n", "--allow-empty").returncode, names(graph), graph.status()["failures"]) == (0, [], [])


def test_sync_takes_only_real_paths(project):
    Path("unmounted").symlink_to("nowhere")
    assert [run("sync", path).returncode for path in ("-", "", "unmounted")] == [2, 2, 2]
    assert run("sync", ".", "--cron", "@daily", "--schema", "absent.yaml").returncode == 2


def test_lines_of_jsonl_are_followed_unless_one_is_unreadable(endpoint, graph):
    write("n/a.jsonl", lines(x=ANN, y=BOB, z="Nothing."))
    graph.sync("n")
    for text in (lines(x=ANN) + "\n{broken", "\n"):
        write("n/a.jsonl", text)
        assert (graph.sync("n", allow_empty=True).removed, ids(graph)) == (0, ["x", "y", "z"])
    write("n/a.jsonl", lines(x=ANN)), write("n/b.jsonl", lines(y=BOB))
    report = graph.sync("n")
    assert (report.renamed, report.removed, graph.status()["failures"]) == (1, 1, [])
    assert (graph.delete("n/b.jsonl").removed, ids(graph)) == (1, ["x"])


@pytest.mark.parametrize("name", ["bad.md", "bad.jsonl"])
@pytest.mark.parametrize("by_command", [False, True])
def test_a_document_that_was_never_stored_leaves_nothing_when_it_goes(endpoint, graph, name, by_command):
    endpoint.answer(relate=Fault(400))
    write("n/fine.md", "Nothing."), write(f"n/{name}", lines(x=BOB))
    assert len(graph.sync("n").failures) == 1
    assert b"Zenith" in cache()
    Path(f"n/{name}").unlink()
    graph.delete(f"n/{name}") if by_command else graph.sync("n")
    assert (graph.status()["failures"], b"Zenith" in cache()) == ([], False)


def test_removal_waits_for_what_replaces_it_and_spares_what_came_back(endpoint, graph):
    write("n/old/a.md", ANN), write("n/b.md", BOB)
    graph.sync("n")
    shutil.rmtree("n"), write("n/new/a.md", f"{ANN} Really.")
    with KnowledgeGraph(max_tokens=1) as poor:
        assert poor.sync("n").removed == 0
    endpoint.answer(route=lambda _: write("n/b.md", BOB) and Fault(400))
    assert graph.sync("n").removed == 0
    endpoint.answer()
    assert (graph.sync("n").removed, ids(graph)) == (1, ["n/b.md", "n/new/a.md"])


def test_an_id_that_two_files_claim_stays_with_the_first(endpoint, graph):
    write("n/a.jsonl", lines(x=ANN)), write("n/b.jsonl", lines(x=BOB, y="Nothing."))
    assert (len(graph.sync("n").failures), facts(graph)) == (1, [("Ann Lee", "WORKS_FOR", "Acme Mills")])


def test_stale_documents_are_shown_and_refreshed_within_a_cap(endpoint, graph, monkeypatch):
    write("n/a.md", ANN), write("n/b.md", BOB)
    graph.sync("n"), graph.load([record("made elsewhere", "Oslo", {"Oslo": "Location"})])
    assert graph.status()["stale"] == []
    monkeypatch.setenv("KGBUILDER_MODEL", "openai:next")
    reason = "model: openai:scripted -> openai:next"
    assert reason in run("status").stdout

    endpoint.answer(route=lambda data: Fault(400) if "Ann" in data["text"] else {"category": "other"})
    with KnowledgeGraph(max_stale=1) as later:
        first, second = later.sync("n"), later.sync("n")
        assert [(len(r.failures), r.replaced, r.postponed) for r in (first, second)] == [(1, 0, 1), (0, 1, 1)]
        status = later.status()
    assert status["stale"] == [{"documents": 1, "reason": reason, "examples": ["n/a.md"]}]
    assert ([failure["document"] for failure in status["failures"]], len(facts(graph))) == (["n/a.md"], 2)


def test_going_back_is_served_from_the_cache(endpoint, graph):
    write("n/a.md", ANN)
    graph.sync("n")
    before = snapshot(graph)
    assert json.loads(run("sync", "n", "--mode", "single_pass", "--json").stdout)["usage"]["calls"] == 1
    report = graph.sync("n")
    assert (report.replaced, report.usage["calls"], report.facts_added, snapshot(graph)) == (1, 0, 0, before)


def paragraphs(count):
    people = [f"{first} {last}" for last in ("Berg", "Holm", "Lund", "Moe") for first in "Al Bo Cy Di Ed Fi".split()]
    return [f"{person} works for Acme Mills. " + f"It rained for {n} days. " * 12 for n, person in enumerate(people)][
        :count
    ]


@pytest.mark.parametrize(("mode", "most"), [("langgraph", 6), ("single_pass", 2)])
def test_an_edit_pays_for_the_chunks_near_it(endpoint, project, mode, most):
    parts = paragraphs(24)
    with KnowledgeGraph(chunk_size=400, pipeline_mode=mode) as graph:
        assert graph.sync(write("n/a.md", "\n\n".join(parts))).usage["calls"] >= 24
        parts[8] = "Zed Young works for Brand New. " + parts[8]
        assert 0 < graph.sync(write("n/a.md", "\n\n".join(parts))).usage["calls"] <= most
        assert len(facts(graph)) == 25


def test_an_edit_has_the_local_model_read_the_chunks_near_it(project, monkeypatch):
    parts, read, plain = paragraphs(12), [], Reader._read_window
    with KnowledgeGraph(chunk_size=400) as graph:
        graph.sync(write("n/a.md", "\n\n".join(parts)))
        parts[8] = "Sigrid Aune was born in Lisbon. " + parts[8]
        graph._space.pipeline("sync").__enter__().warm_up()  # As in a new process.
        monkeypatch.setattr(Reader, "_read_window", lambda *arguments: read.append(1) or plain(*arguments))
        graph.sync(write("n/a.md", "\n\n".join(parts)))
        assert 0 < len(read) <= 3
        assert ("Sigrid Aune", "BORN_IN", "Lisbon") in facts(graph)
        (stored,), (afresh,) = graph.export(), graph.extract("n")
    assert [(r.type, r.confidence, r.evidence) for r in stored.relations] == [
        (r.type, r.confidence, r.evidence) for r in afresh.relations
    ]


def test_deleting_leaves_no_residue(endpoint, graph):
    def entities(data):
        kinds = {"Norvane": "Organization", "Kestrel Dock": "Location", "Oslo": "Location"}
        found = [{"name": n, "type": k, "description": data["text"]} for n, k in kinds.items() if n in data["text"]]
        return {"entities": found}

    endpoint.answer(
        extract=entities,
        relate=lambda data: {"relations": [{"source": "e0", "type": "HAS", "target": "e1", "quote": data["text"]}]},
    )
    write("n/a.md", "Norvane owns Kestrel Dock."), write("n/b.md", "Norvane is based in Oslo.")
    write("n/c.md", "Norvane is based in Oslo, we hear.")
    graph.sync("n", shadow="single_pass")
    graph.keep_apart("Kestrel Dock", "Oslo")
    assert b"Kestrel" in cache()

    result = run("delete", "n/a.md", "n/c.md", "n/never.md")
    assert (result.returncode, "n/never.md: No document" in result.stderr) == (1, True)
    assert (names(graph), facts(graph)) == (["Norvane", "Oslo"], [("Norvane", "HAS", "Oslo")])
    everything = repr([snapshot(graph, exact=True), graph.status()]).lower()
    assert ("kestrel" in everything, "a.md" in everything, b"Kestrel" in cache()) == (False, False, False)
    graph.delete("n/b.md")
    left = graph.query("MATCH (n {kg_project: $project}) RETURN DISTINCT labels(n)[0] AS label ORDER BY label")
    assert [row["label"] for row in left] == ["KgProject", "KgRun", "KgSource"]


@pytest.mark.parametrize("leaves", ["deleted", "edited", "moved"])
def test_a_rejection_outlasts_the_document_in_which_it_was_made(endpoint, graph, leaves):
    graph.sync(write("n/a.md", ANN).parent)
    graph.reject_fact("Ann Lee", "WORKS_FOR", "Acme Mills")
    write("n/b.md", f"They say that {ANN}")
    if leaves != "moved":
        graph.sync("n")
    Path("n/a.md").unlink() if leaves == "deleted" else write("n/a.md", "Nothing.")
    assert (graph.sync("n").facts_added, facts(graph)) == (0, [])
    graph.reject_fact("Ann Lee", "WORKS_FOR", "Acme Mills", undo=True)
    assert len(facts(graph)) == 1


def test_a_second_sync_of_the_same_paths_is_refused(endpoint, graph):
    refusals = []

    def meanwhile(_):
        with pytest.raises(KGBuilderError, match="Another sync") as refusal:
            KnowledgeGraph().sync("n")
        refusals.append(refusal)
        return {"category": "other"}

    endpoint.answer(route=meanwhile)
    assert (graph.sync(write("n/a.md", ANN).parent).added, len(refusals)) == (1, 1)


def test_any_history_ends_in_the_graph_of_a_fresh_build(endpoint, graph, fresh):
    people = st.sampled_from(["Ann Lee", "Bob Ek", "Mr Ek", "Robert Ek", "Dr Lee"])
    firms = st.sampled_from(["Acme Mills", "Acme Ltd", "Acme Inc", "Zenith Works"])
    texts = st.lists(st.builds("{} works for {}.".format, people, firms), min_size=1, max_size=2).map(" ".join)
    paths = st.sampled_from([Path("n/a.md"), Path("n/b.md"), Path("n/sub/c.md")])

    def stored():
        return sorted(Path("n").rglob("*.md"))

    class History(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            shutil.rmtree("n", ignore_errors=True), Path("n/sub").mkdir(parents=True), fresh()
            self.add_or_edit(Path("n/a.md"), f"{ANN} {BOB}")

        @rule(path=paths, text=texts)
        def add_or_edit(self, path, text):
            write(path, text), graph.sync("n")

        @precondition(lambda _: stored())
        @rule(data=st.data(), path=paths)
        def rename(self, data, path):
            data.draw(st.sampled_from(stored())).replace(path), graph.sync("n")

        @precondition(lambda _: len(stored()) > 1)
        @rule(data=st.data(), by_command=st.booleans())
        def delete(self, data, by_command):
            (path := data.draw(st.sampled_from(stored()))).unlink()
            graph.delete(path.as_posix()) if by_command else graph.sync("n")

        def teardown(self):
            followed = visible(graph)
            fresh().ingest("n")
            assert followed == visible(graph)

    run_state_machine_as_test(History, settings=settings(max_examples=6, stateful_step_count=8))
