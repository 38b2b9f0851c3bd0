"""One HTML page that draws a part of the graph, and needs no network."""

import json
import math
import re
from importlib.metadata import files
from pathlib import Path

import networkx

from kgbuilder.errors import ConfigurationError
from kgbuilder.store.database import Row
from kgbuilder.store.project import Project

MAX_NODES = 2000
# The room that a node gets, in the drawing's units.
SPACING = 90


def page(project: Project, title: str, *, document: str | None, entity: str | None) -> str:
    if document is not None and not project.versions([document]):
        raise ConfigurationError(f"No document has the id {document!r}. Check the spelling, and the project.")
    (found,) = project.read("view", document=document, entity=entity, limit=MAX_NODES)
    places = _layout(found["nodes"], found["edges"])
    nodes = [{**node, "x": round(places[node["id"]][0]), "y": round(places[node["id"]][1])} for node in found["nodes"]]
    # With every < escaped, no text can end the element that holds it.
    data = json.dumps({**found, "nodes": nodes, "title": title}).replace("<", "\\u003c")
    parts = {"DATA": data, "LIBRARY": _library()}
    return re.sub(
        r"@(DATA|LIBRARY)@", lambda name: parts[name[1]], Path(__file__).with_name("page.html").read_text("utf-8")
    )


def _library() -> str:
    """vis-network, as pyvis ships it. Importing pyvis would import IPython."""
    script = next(file for file in files("pyvis") or () if file.name == "vis-network.min.js")
    return re.sub(r"//# sourceMappingURL=\S+", "", script.read_text("utf-8"))


def _layout(nodes: list[Row], edges: list[Row]) -> dict[str, tuple[float, float]]:
    """Each connected part by itself, in rows, the largest first. A browser would take a minute to do it."""
    graph: networkx.Graph[str] = networkx.Graph((edge["source"], edge["target"]) for edge in edges)
    graph.add_nodes_from(node["id"] for node in nodes)
    parts = sorted(map(sorted, networkx.connected_components(graph)), key=len, reverse=True)
    sides = [SPACING * (1.2 if len(part) == 1 else 2.2 * math.sqrt(len(part))) for part in parts]
    width = 1.4 * math.sqrt(sum(side**2 for side in sides))
    places = {}
    left = top = column = 0.0
    height = max([*sides[:1], sum(side**2 for side in sides) / max(width, 1)])
    for part, side in zip(parts, sides, strict=True):
        if top + side > height:
            left, top, column = left + column, 0, 0
        for name, (x, y) in _arranged(graph.subgraph(part)).items():
            places[name] = left + side * (0.5 + 0.42 * x), top + side * (0.5 + 0.42 * y)
        top, column = top + side, max(column, side)
    return places


def _arranged(part: "networkx.Graph[str]") -> dict[str, tuple[float, float]]:
    """Spread evenly over the unit disc: left to itself, a layout piles the hubs up in the middle."""
    found = (
        networkx.kamada_kawai_layout(part) if len(part) <= 200 else networkx.spring_layout(part, seed=0, iterations=30)
    )
    places = {}
    for rank, name in enumerate(sorted(found, key=lambda name: math.hypot(*found[name]))):
        x, y = found[name]
        radius, angle = math.sqrt((rank + 0.3) / len(part)), math.atan2(y, x)
        places[name] = radius * math.cos(angle), radius * math.sin(angle)
    return places
