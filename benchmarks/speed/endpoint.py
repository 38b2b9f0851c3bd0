"""A chat server on loopback that gives every client the same reading of a text, in the form that it asks for."""

import json
import multiprocessing
import os
import re
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

MODEL = "openai:scripted"
_NAME = re.compile(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+)+\b|(?<=[a-z,] )[A-Z][a-z]{3,}\b")


def reading(text):
    """Its capitalised names, and a fact for each two that follow each other in a sentence."""
    sentences = [
        (sentence, list(dict.fromkeys(_NAME.findall(sentence)))) for sentence in re.split(r"(?<=\w{3}[.!?])\s+", text)
    ]
    facts = [(source, target, sentence) for sentence, names in sentences for source, target in pairwise(names)]
    return list(dict.fromkeys(name for _, names in sentences for name in names)), facts


def own_reply(request):
    data = json.loads(request["messages"][1]["content"])
    names, facts = reading(data["text"])
    ids = (
        {name: e["id"] for e in data["entities"] for name in (e["name"], *e.get("aliases", ()))}
        if "entities" in data
        else {name: name for name in names}
    )
    relations = [
        {"source": ids[a], "type": "MENTIONED_WITH", "target": ids[b], "quote": quote}
        for a, b, quote in facts
        if a in ids and b in ids and "orphans" not in data
    ]
    whole = {
        "category": "narrative",
        "entities": [{"name": n, "type": "Person"} for n in names],
        "relations": relations,
    }
    return {key: whole[key] for key in request["response_format"]["json_schema"]["schema"]["properties"]}


class Endpoint(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, latency=0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.latency, self.reply, self.requests = latency, own_reply, []
        threading.Thread(target=self.serve_forever, daemon=True).start()
        use(self.url)


def use(url):
    os.environ.update(OPENAI_BASE_URL=url, OPENAI_API_BASE=url, OPENAI_API_KEY="none")


@contextmanager
def in_its_own_process(latency):
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(latency, theirs))
    process.start()
    try:
        use(ours.recv())
        yield
    finally:
        ours.close()
        process.kill()


def _serve(latency, pipe):
    pipe.send(Endpoint(latency).url)
    pipe.poll(None)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        due = time.monotonic() + self.server.latency
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        message = {"role": "assistant", "content": json.dumps(self.server.reply(request))}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        body = json.dumps({"id": "c", "model": "scripted", "choices": choices}).encode()
        time.sleep(max(due - time.monotonic(), 0))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
