"""Serves a function over HTTP on this machine, as an example of a system that you cannot import."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any


@contextmanager
def serving(answer: Callable[[Any], Any]) -> Iterator[str]:
    """Starts the service, and gives its address. It takes {"text": ...} and replies with {"answer": ...}."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
            try:
                reply = json.dumps({"answer": answer(asked["text"])}).encode()
            except Exception:
                self.send_error(500)
                return
            self.send_response(200)
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *_: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
