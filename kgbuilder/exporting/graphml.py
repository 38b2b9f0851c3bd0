"""Entities and facts as GraphML. It has no lists, so those are JSON text."""

import json
import re
from collections.abc import Iterator
from xml.sax.saxutils import escape, quoteattr

from kgbuilder.store.database import Row
from kgbuilder.store.project import Project

_TYPES = {"confidence": "double", "statements": "long", "ended": "boolean"}
_KEYS = {
    "node": "name type aliases description date properties".split(),
    "edge": "type confidence statements quotes sources valid_from valid_to ended description properties".split(),
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def graphml_lines(project: Project) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for part, keys in _KEYS.items():
        for key in keys:
            yield f'<key id="{part}_{key}" for="{part}" attr.name="{key}" attr.type="{_TYPES.get(key, "string")}"/>'
    yield '<graph edgedefault="directed">'
    for name, item in project.stream("all_entities", "all_facts"):
        if name == "all_entities":
            yield _line(f"<node id={quoteattr(item['id'])}>{_data('node', item)}</node>")
        else:
            ends = f"source={quoteattr(item['source'])} target={quoteattr(item['target'])}"
            yield _line(f"<edge {ends}>{_data('edge', item)}</edge>")
    yield "</graph>\n</graphml>"


def _data(part: str, item: Row) -> str:
    texts = {
        key: v if isinstance(v := item[key], str) else json.dumps(v) for key in _KEYS[part] if item[key] is not None
    }
    return "".join(f'<data key="{part}_{key}">{escape(text)}</data>' for key, text in texts.items())


def _line(xml: str) -> str:
    """Plain ASCII, which no terminal or parser changes."""
    return re.sub(r"[^ -~]", lambda found: f"&#{ord(found[0])};", _NOT_XML.sub("\ufffd", xml))
