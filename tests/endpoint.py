"""A chat server on loopback that speaks four providers' formats and answers from a script."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def works_for_script(step, data):
    """Understands only sentences of the form "Ann Lee works for Acme Mills"."""
    facts = list(re.finditer(r"([A-Z]\w+ [A-Z]\w+) works for ([A-Z]\w+ [A-Z]\w+)", data["text"]))
    if step == "route":
        return {"category": "other"}
    if step == "extract":
        ends = ((1, "Person"), (2, "Organization"))
        return {"entities": [{"name": fact[end], "type": kind} for fact in facts for end, kind in ends]}
    ids = {entity["name"]: entity["id"] for entity in data["entities"]}
    return {
        "relations": [{"source": ids[f[1]], "type": "works for", "target": ids[f[2]], "quote": f[0]} for f in facts]
    }


class Endpoint(ThreadingHTTPServer):
    """`script(step, data)` returns a reply: an object, raw text, or an HTTP status."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = works_for_script
        self.calls = []
        self.prompts = []
        self.latency = self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def sent(self, step):
        return [data for name, data in self.calls if name == step]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_gemini = "contents" in request
        data = json.loads(
            request["contents"][-1]["parts"][0]["text"] if is_gemini else request["messages"][-1]["content"]
        )
        step = "relate" if "entities" in data else "extract" if "types" in data else "route"
        with server.lock:
            server.calls.append((step, data))
            server.prompts.append(None if is_gemini else request["messages"][0]["content"])
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        time.sleep(server.latency)
        reply = server.script(step, data)
        with server.lock:
            server.in_flight -= 1
        failed = isinstance(reply, int)
        body = json.dumps({"error": {"message": "scripted fault"}} if failed else self.wrap(reply, request)).encode()
        self.send_response(reply if failed else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def wrap(self, reply, request):
        text = reply if isinstance(reply, str) else json.dumps(reply)
        message = {"role": "assistant", "content": text}
        if "generateContent" in self.path:
            return {"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}]}
        if self.path.endswith("/api/chat"):
            return {"model": "scripted", "message": message, "done": True, "done_reason": "stop"}
        if "/v1/messages" in self.path:
            block = {"type": "text", "text": text}
            if request.get("tools"):
                block = {"type": "tool_use", "id": "t", "name": request["tools"][0]["name"], "input": reply}
            usage = {"input_tokens": 1, "output_tokens": 1}
            return {**message, "id": "m", "type": "message", "model": "scripted", "content": [block], "usage": usage}
        return {"id": "c", "model": "scripted", "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}

    def log_message(self, *_):
        pass
