"""Serves the built site to this computer. Tornado can send part of a file, which seeking in a video needs."""

import asyncio
import socket
import sys
from pathlib import Path

from tornado.httpserver import HTTPServer
from tornado.web import Application, StaticFileHandler

LOOPBACK = "127.0.0.1"


def listen(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        sys.exit(f"A port is a number from 0 to 65535, and {port} is not.")
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        sys.exit(f"Could not use port {port}: {error.strerror}. Choose another with --port.")
    listener.setblocking(False)
    return listener


def serve(site: Path, listener: socket.socket) -> None:
    """Serves the folder until Ctrl-C."""

    async def run() -> None:
        files = (r"/(.*)", StaticFileHandler, {"path": str(site), "default_filename": "index.html"})
        HTTPServer(Application([files], log_function=lambda _request: None)).add_socket(listener)
        print(f"The site is at http://{LOOPBACK}:{listener.getsockname()[1]}/ (Ctrl-C stops it)", flush=True)
        await asyncio.Event().wait()

    asyncio.run(run())
