"""A chat server on loopback that speaks four providers' formats and answers from a script."""

import contextlib
import gzip
import json
import re
import threading
import time
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from kgbuilder.models.chat.prompts import load_prompts

QUESTION_PROMPTS = {
    name: prompt.text
    for name, prompt in load_prompts(None).items()
    if not name.startswith(("extract", "route", "relate", "single"))
}
# Each is known by a key of its data.
STEPS = {"relation_types": "single_pass", "entities": "relate", "types": "extract", "subject": "draft"}


def works_for_script(step, data):
    """Understands only sentences of the form "Ann Lee works for Acme Mills"."""
    facts = list(re.finditer(r"([A-Z]\w+ [A-Z]\w+) works for ([A-Z]\w+ [A-Z]\w+)", data["text"]))
    if step == "route":
        return {"category": "other"}
    if step == "extract":
        ends = ((1, "Person"), (2, "Organization"))
        return {"entities": [{"name": fact[end], "type": kind} for fact in facts for end, kind in ends]}
    if step == "single_pass":
        found = works_for_script("extract", data)
        by_name = [{**entity, "id": entity["name"]} for entity in found["entities"]]
        return {**found, **works_for_script("relate", {**data, "entities": by_name})}
    ids = {entity["name"]: entity["id"] for entity in data["entities"]}
    ends = [(ids.get(fact[1], ""), ids.get(fact[2], ""), fact[0]) for fact in facts]
    return {"relations": [{"source": a, "type": "works for", "target": b, "quote": quote} for a, b, quote in ends]}


@dataclass
class Fault:
    status: int
    message: str = "scripted fault"
    headers: dict = field(default_factory=dict)
    details: dict = field(default_factory=dict)


@dataclass
class Ended:
    """A reply that ends for the reason "length" or "refusal"."""

    reason: str
    text: str = ""


@dataclass
class Calls:
    """A reply that calls tools: each a name and its arguments."""

    calls: list


class Endpoint(ThreadingHTTPServer):
    """`script(step, data)` returns a reply: an object, raw text, an HTTP status, a `Fault` or an `Ended`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = works_for_script
        self.calls = []
        self.prompts = []
        self.bodies = []
        self.traces = []
        self.has_structured_output = True
        self.latency = self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, **steps):
        """Replace some steps' replies, each by a value or a function of what was sent."""

        def script(step, data):
            reply = steps[step] if step in steps else works_for_script(step, data)
            return reply(data) if callable(reply) else reply

        self.script = script

    def sent(self, step):
        return [data for name, data in self.calls if name == step]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.respond(200, b"{}")

    def do_POST(self):
        server = self.server
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.path.partition("?")[0].endswith(("/completions", "/messages", "Content", "/chat")):
            server.traces.append(gzip.decompress(raw) if self.headers["Content-Encoding"] == "gzip" else raw)
            made = dict.fromkeys(("id", "tenant_id"), str(uuid.uuid4())) | {"reference_dataset_id": None}
            self.respond(200, json.dumps(made).encode() * ("json" in self.headers.get("Content-Type", "")))
            return
        request = json.loads(raw)
        is_structured = any(map(request.get, ("format", "response_format", "tools"))) or b"responseMime" in raw
        if is_structured and not server.has_structured_output:
            self.fail(Fault(400, "This feature is not supported."))
            return
        is_gemini = "contents" in request
        if is_gemini:
            system, first = request["systemInstruction"]["parts"][0]["text"], request["contents"][0]["parts"][0]["text"]
        else:
            system = request.get("system") or request["messages"][0]["content"]
            first = next(message["content"] for message in request["messages"] if message["role"] == "user")
        data = json.loads(first)
        step = next((name for name, text in QUESTION_PROMPTS.items() if system == text), None)
        step = step or next((step for key, step in STEPS.items() if key in data), "route")
        if step == "agent":
            data["results"] = [json.loads(m["content"]) for m in request.get("messages", []) if m["role"] == "tool"]
        with server.lock:
            server.calls.append((step, data))
            server.bodies.append(json.dumps(request, ensure_ascii=False))
            server.prompts.append(None if is_gemini else request["messages"][0]["content"])
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        time.sleep(server.latency)
        reply = server.script(step, data)
        with server.lock:
            server.in_flight -= 1
        if isinstance(reply, int | Fault):
            self.fail(reply if isinstance(reply, Fault) else Fault(reply))
        else:
            self.respond(200, json.dumps(self.wrap(reply, request)).encode())

    def fail(self, fault):
        error = {"message": fault.message, "type": "error", "code": fault.status, **fault.details}
        body = {"error": fault.message if self.path.endswith("/api/chat") else error}
        self.respond(fault.status, json.dumps(body).encode(), fault.headers)

    def respond(self, status, body, headers=None):
        with contextlib.suppress(ConnectionError):  # The client may have timed out.
            self.send_response(status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(body),
                **(headers or {}),
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def wrap(self, reply, request):
        """Each reply is said to have cost 100 tokens in and 20 out."""
        reason, reply = (reply.reason, reply.text) if isinstance(reply, Ended) else ("stop", reply)
        calls, reply = (reply.calls, "") if isinstance(reply, Calls) else ([], reply)
        ids = [f"call_{len(self.server.calls)}_{number}" for number in range(len(calls))]
        text = reply if isinstance(reply, str) else json.dumps(reply)
        message = {"role": "assistant", "content": text}
        if "generateContent" in self.path:
            ending = {"stop": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}[reason]
            usage = {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120}
            parts = [{"functionCall": {"name": name, "args": given}} for name, given in calls] or [{"text": text}]
            candidate = {"content": {"role": "model", "parts": parts}, "finishReason": ending}
            return {"candidates": [candidate], "usageMetadata": usage}
        if self.path.endswith("/api/chat"):
            message["tool_calls"] = [{"function": {"name": name, "arguments": given}} for name, given in calls]
            ending = {"done": True, "done_reason": reason.replace("refusal", "stop")}
            return {"model": "scripted", "message": message, "prompt_eval_count": 100, "eval_count": 20, **ending}
        if "/v1/messages" in self.path:
            block = {"type": "text", "text": text}
            if request.get("tools") and isinstance(reply, dict):
                block = {"type": "tool_use", "id": "t", "name": request["tools"][0]["name"], "input": reply}
            ending = {"stop": "end_turn", "length": "max_tokens", "refusal": "refusal"}[reason]
            uses = [{"type": "tool_use", "id": i, "name": n, "input": a} for i, (n, a) in zip(ids, calls, strict=True)]
            more = {"usage": {"input_tokens": 100, "output_tokens": 20}, "stop_reason": ending}
            return {**message, "id": "m", "type": "message", "model": "scripted", "content": uses or [block], **more}
        if reason == "refusal":
            message, reason = {"role": "assistant", "content": None, "refusal": text}, "stop"
        for number, (name, given) in zip(ids, calls, strict=True):
            use = {"id": number, "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
            message.setdefault("tool_calls", []).append(use)
        choices = [{"index": 0, "message": message, "finish_reason": reason}]
        usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
        return {"id": "c", "model": "scripted", "choices": choices, "usage": usage}

    def log_message(self, *_):
        pass
