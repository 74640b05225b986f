"""A chat completions server on loopback, whose answers a test decides."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.seen.append((str(self.headers), body))
        answer = self.server.answer(body["messages"][-1]["content"])
        if not isinstance(answer, tuple):
            answer = 200, json.dumps({"choices": [{"message": {"role": "assistant", "content": answer}}]}), {}
        status, text, headers = answer
        self.send_response(status)
        for name, value in ({"content-type": "application/json", "retry-after-ms": "1"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def chat_server(answer):
    """`answer` takes the last message, and gives the model's text or (status, body, headers)."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.seen, server.url = answer, [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def messages(server):
    return [body["messages"][-1]["content"] for _, body in server.seen]
