"""What reaches a chat model, measured on the wire: python -m benchmarks.masking SHARED"""

import json
import os
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pypdfium2
from langchain_core.documents import Document

from benchmarks.extraction import rows
from kgbuilder import KnowledgeGraph
from tests.endpoint import Endpoint

LABELLED = "data/pii/presidio-dev.jsonl"
IDENTIFIERS = {"EMAIL_ADDRESS", "PHONE_NUMBER", "CREDIT_CARD", "IBAN_CODE", "US_SSN", "IP_ADDRESS"}
GROUPS = {**dict.fromkeys(IDENTIFIERS, "identifiers"), "PERSON": "names", "STREET_ADDRESS": "addresses"}


def sent(texts, endpoint, level):
    """For each text, the texts of its requests."""
    endpoint.script = lambda step, _: {"category": "other", "entities": []}
    graph = KnowledgeGraph(model="openai:scripted", mask=level, cache=False, chunk_size=100_000, concurrency=1)
    endpoint.calls.clear()
    assert len(list(graph.extract(Document(text, id=str(n)) for n, text in enumerate(texts)))) == len(texts)
    return [(a["text"], b["text"]) for a, b in zip(endpoint.sent("route"), endpoint.sent("extract"), strict=True)]


def hidden(labelled, endpoint, level):
    """The share of values that are in no request, and of names that have no word in one."""
    kept, total = Counter(), Counter()
    for row, requests in zip(labelled, sent([row["text"] for row in labelled], endpoint, level), strict=True):
        wire = "\n".join(requests)
        for span in (span for span in row["spans"] if span["type"] in GROUPS):
            value, group = row["text"][span["start"] : span["end"]], GROUPS[span["type"]]
            total[group] += 1
            kept[group] += value not in wire
            if group == "names":
                total["names, every word"] += 1
                kept["names, every word"] += set(re.findall(r"\w\w+", value)).isdisjoint(re.findall(r"\w+", wire))
    return {group: round(kept[group] / total[group], 3) for group in total}


def harmless(texts, people, endpoint, level):
    """The share of words that are masked, leaving aside those of labelled people."""
    lost = words = 0
    for text, names, (_, request) in zip(texts, people, sent(texts, endpoint, level), strict=True):
        before = Counter(word for word in re.findall(r"\w+", text) if word not in names)
        lost += (before - Counter(re.findall(r"\w+", request))).total()
        words += before.total()
    return round(lost / words, 4)


def people_in(row):
    spans = (span for entity in row["entities"] if entity["type"] == "Person" for span in entity["mentions"])
    return {word for start, end in spans for word in re.findall(r"\w+", row["text"][start:end])}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    articles = rows(folder / "data/extraction/redocred-dev.jsonl")
    pdfs = map(pypdfium2.PdfDocument, sorted(folder.glob("data/documents/*.pdf")))
    contracts = ["\n".join(page.get_textpage().get_text_range() for page in pdf) for pdf in pdfs]
    with Endpoint() as server, tempfile.TemporaryDirectory() as home:
        os.environ.update(
            OPENAI_BASE_URL=server.url, OPENAI_API_KEY="none", KGBUILDER_HOME=home, LANGFUSE_SECRET_KEY=""
        )
        for chosen in ("identifiers", "names"):
            figures = {
                "hidden": hidden(rows(folder / LABELLED), server, chosen),
                "redocred": harmless([row["text"] for row in articles], map(people_in, articles), server, chosen),
                "contracts": harmless(contracts, [()] * len(contracts), server, chosen),
            }
            print(chosen, json.dumps(figures), flush=True)
