"""The local extractor's quality, speed and memory: python -m benchmarks.extraction SHARED [NAME...]"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from langchain_core.documents import Document

from kgbuilder import KnowledgeGraph

LABELS = Path(__file__).with_name("labels")
SETS = {
    "plain": ("extraction/plain-dev.jsonl", ["relations"]),
    "knowledgenet": ("extraction/knowledgenet-dev.jsonl", ["relations"]),
    "redocred": ("extraction/redocred-dev.jsonl", ["relations", "entities"]),
    "cuad": ("legal/cuad-dev.jsonl", ["parties"]),
    "litbank": ("narrative/litbank-dev.jsonl", ["entities"]),
}
TECHNICAL = {"DEPENDS_ON", "REPLACES", "IMPLEMENTS"}


def rows(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line]


def shares(right, found, wanted, covered):
    return {"precision": round(right / max(found, 1), 3), "recall": round(covered / wanted, 3), "found": found}


def public_set(shared, name):
    path, scorers = shared / "data" / SETS[name][0], SETS[name][1]
    with tempfile.NamedTemporaryFile("w") as predicted:
        predicted.writelines(record.model_dump_json() + "\n" for record in KnowledgeGraph().extract(path))
        predicted.flush()
        command = [sys.executable, shared / "score.py"]
        return {kind: json.loads(subprocess.check_output([*command, kind, path, predicted.name])) for kind in scorers}


def against_labels(cases):
    """Each case is a label row and the facts found for it, with every spelling of their ends."""
    right = found = wanted = covered = 0
    for row, facts in cases:

        def agree(label, fact):
            return label[1] == fact[1] and label[0].lower() in fact[0].lower() and label[2].lower() in fact[2].lower()

        right += sum(any(agree(label, fact) for label in row["facts"] + row.get("allowed", [])) for fact in facts)
        covered += sum(any(agree(label, fact) for fact in facts) for label in row["facts"])
        found, wanted = found + len(facts), wanted + len(row["facts"])
    return shares(right, found, wanted, covered)


def facts_of(record, keep):
    spellings = {e.id: " | ".join({record.quote(span) for span in e.mentions}) for e in record.entities}
    return {(spellings[r.source], r.type, spellings[r.target]) for r in record.relations if keep(r)}


def technical(shared):
    labels = rows(LABELS / "pep-sentences.jsonl")
    graph = KnowledgeGraph()
    records = {name: next(graph.extract(shared / "data/documents" / name)) for name in {row["file"] for row in labels}}

    def found(row):
        start, end = row["span"]
        return facts_of(records[row["file"]], lambda r: r.type in TECHNICAL and start <= r.evidence[-1][0] < end)

    return against_labels((row, found(row)) for row in labels)


def patterns(_shared):
    def scores(name):
        labels = rows(LABELS / f"{name}.jsonl")
        records = KnowledgeGraph(schema_file=LABELS / f"{name}.yaml").extract(Document(row["text"]) for row in labels)
        return against_labels((row, facts_of(record, bool)) for row, record in zip(labels, records, strict=True))

    return {name: scores(name) for name in ("patterns", "patterns-held-out")}


def speed(shared):
    from transformers import pipeline

    texts = [row["text"] for row in rows(shared / "data" / SETS["redocred"][0])]
    tagger = pipeline("token-classification", "dslim/bert-base-NER", aggregation_strategy="first", stride=32)
    graph = KnowledgeGraph()
    sides = {"kgbuilder": lambda part: list(graph.extract(map(Document, part))), "bert-base-NER": tagger}
    seconds = dict.fromkeys(sides, 0.0)
    for read in sides.values():
        read(["Models load before the clock starts."])
    for start in range(0, len(texts), 10):  # In turns, so that other load on the machine falls on both.
        for name, read in sides.items():
            began = time.perf_counter()
            read(texts[start : start + 10])
            seconds[name] += time.perf_counter() - began
    words = sum(len(text.split()) for text in texts)
    return {f"{name} words a second": round(words / spent) for name, spent in seconds.items()}


def novel(shared):
    text = (shared / "data/documents/hound-of-the-baskervilles.txt").read_text()
    results = {}
    for length in (200, len(text) // 2, len(text)):
        with tempfile.NamedTemporaryFile("w", suffix=".txt") as file:
            file.write(text[:length])
            file.flush()
            began = time.perf_counter()
            process = subprocess.Popen(
                [sys.executable, "-m", "kgbuilder", "extract", file.name], stdout=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0
            results[f"{length} characters"] = {
                "seconds": round(time.perf_counter() - began),
                "MB": usage.ru_maxrss // 1024,
            }
    return results


if __name__ == "__main__":
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    folder = Path(sys.argv[1])
    # `novel` goes first: a child's peak memory is counted from that of its parent.
    others = {measure.__name__: measure for measure in (novel, technical, patterns, speed)}
    for chosen in sys.argv[2:] or [*others, *SETS]:
        print(
            chosen, json.dumps(others[chosen](folder) if chosen in others else public_set(folder, chosen)), flush=True
        )
