"""A scripted Chat Completions server on loopback. It says "billing" after 100 ms, and counts its requests."""

import asyncio
import json
import re
import threading
from contextlib import suppress

DELAY_SECONDS = 0.1
ANSWER = "billing"
_BODY = json.dumps(
    {
        "id": "1",
        "object": "chat.completion",
        "created": 0,
        "model": "benchmark",
        "choices": [
            {"index": 0, "message": {"role": "assistant", "content": ANSWER}, "finish_reason": "stop"}
        ],
        "usage": {"prompt_tokens": 20, "completion_tokens": 1, "total_tokens": 21},
    }
)
_REPLY = f"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {len(_BODY)}\r\n\r\n{_BODY}"


class Server:
    """Bare streams, so that it takes as little as it can of the processor that it shares."""

    def __init__(self) -> None:
        self.requests = 0
        loop = asyncio.new_event_loop()
        listening = loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=256))
        self.url = f"http://127.0.0.1:{listening.sockets[0].getsockname()[1]}/v1"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while length := re.search(rb"(?i)content-length: (\d+)", await reader.readuntil(b"\r\n\r\n")):
                await reader.readexactly(int(length[1]))
                self.requests += 1
                await asyncio.sleep(DELAY_SECONDS)
                writer.write(_REPLY.encode())
        writer.close()
