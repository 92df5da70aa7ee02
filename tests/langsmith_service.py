"""Not LangSmith: the routes that its client uses for an evaluation, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit
from uuid import uuid4


class LangSmithService(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.datasets, self.examples, self.experiments, self.feedback = [], [], [], [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, method, path, body):
        self.requests.append((method, path))
        stored = {"id": str(uuid4()), "tenant_id": str(uuid4()), "created_at": "2026-01-01T00:00:00Z"}
        match method, path.strip("/").split("/"):
            case "GET", ["datasets" | "examples" as kind]:
                return getattr(self, kind)
            case "POST", ["examples", "bulk"]:
                self.examples += [{**each, **stored, "id": str(uuid4())} for each in body]
                return self.examples
            case "POST", ["datasets" | "sessions" | "feedback" as kind]:
                kept = self.experiments if kind == "sessions" else getattr(self, kind)
                kept.append({**stored, **{name: value for name, value in body.items() if value is not None}})
                return kept[-1]
            case _, ["sessions", _]:
                return self.experiments[-1]
        return {}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = json.dumps(self.server.answer(self.command, urlsplit(self.path).path, json.loads(raw or "{}"))).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_POST = do_PATCH = do_GET

    def log_message(self, *_):
        pass
