"""Not a model: an OpenAI-compatible endpoint on loopback that plays back a script."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ScriptedEndpoint(ThreadingHTTPServer):
    """Each item of `script` is a reply's text, a (text, finish reason) pair, or a status to fail with."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.requests = [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        step = self.server.script.pop(0)
        if isinstance(step, int):
            status, body = step, {"error": {"message": f"Refused {self.headers['Authorization']}"}}
        else:
            text, finish = step if isinstance(step, tuple) else (step, "stop")
            choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text}}
            usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
            status, body = 200, {"id": "1", "model": request["model"], "choices": [choice], "usage": usage}
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
