"""No statement that ingests, deletes or searches may cost more as the graph grows."""

from pathlib import Path

import pytest
from neo4j import GraphDatabase, ManagedTransaction, Transaction

from kgbuilder.ingestion import derive, refresh
from tests.endpoint import Calls
from tests.helpers import corpus, write


@pytest.fixture
def statements(monkeypatch):
    """Each statement that is run, with one set of its parameters."""
    seen = {}
    for kind in (ManagedTransaction, Transaction):

        def run(self, query, parameters=None, inner=kind.run, **more):
            seen.setdefault(query, {**(parameters or {}), **more})
            return inner(self, query, parameters, **more)

        monkeypatch.setattr(kind, "run", run)
    return seen


def scans(plan):
    own = [f"{plan['operatorType']} {plan['args'].get('Details')}"] if "Scan" in plan["operatorType"] else []
    return own + [scan for child in plan.get("children", ()) for scan in scans(child)]


def test_no_plan_scans(endpoint, graph, neo4j, admin, fresh, statements, monkeypatch):
    for module in (derive, refresh):
        monkeypatch.setattr(module, "SHOWN", 2)  # So that there are hubs.
    notes = corpus("notes", 24)
    for number in range(4):
        write(f"notes/same{number}.md", f"Ann Lee works for Acme Mill. Note {number}.")
    graph.ingest(notes)
    write("notes/0.md", "Ann Lee works for Acme Mill. Al Berg works for Zenith Works.")
    write("notes/bad.md", b"\0")
    Path("notes/1.md").rename("notes/moved.md")
    Path("notes/2.md").unlink()
    graph.sync(notes)
    graph.load([{"id": "more", "text": "Ann Lee", "entities": [{"id": "a", "type": "Person", "mentions": [[0, 7]]}]}])
    graph.reject_fact("Bo Holm", "WORKS_FOR", "Acme Mills")
    graph.delete("notes/7.md", *(f"notes/same{number}.md" for number in range(4)))
    writing = set(statements)
    assert graph.search("Who works with Al Berg?")
    assert graph.search("Who works with Al Berg?", documents=["notes/0.md"])
    tools = [("neighbours", {"entity": "Al Berg"}), ("path", {"source": "Al Berg", "target": "Cy Holm"})]
    endpoint.answer(agent=lambda data: "" if data["results"] else Calls(tools), answer={"statements": [], "gaps": []})
    graph.ask("Who works with Al Berg?", mode="agent")
    assert list(graph.export())
    ran = {cypher: given for cypher, given in statements.items() if not cypher.startswith(("CREATE ", "CALL dbms"))}
    assert len(ran) > 50

    def scanning(ran):
        admin("CALL db.prepareForReplanning()")
        with GraphDatabase.driver(neo4j[0], auth=("neo4j", neo4j[1]), notifications_min_severity="OFF") as driver:
            plans = {
                cypher: driver.execute_query(f"EXPLAIN {cypher}", given).summary.plan for cypher, given in ran.items()
            }
        return {cypher: found for cypher, plan in plans.items() if (found := scans(plan))}

    assert scanning({"MATCH (e:Entity {name: 'a'}) RETURN e": {}})
    assert scanning(ran) == {}
    fresh()  # A plan that is made for an empty graph stays in use while the graph fills.
    assert scanning({cypher: given for cypher, given in ran.items() if cypher in writing}) == {}
