"""Lets the `openai` SDK get this lesson's recorded replies, with no key and no network."""

import json
from pathlib import Path
from typing import Any

import httpx2

RECORDINGS = Path(__file__).resolve().parent.parent / "recordings/replies.jsonl"


class Playback(httpx2.BaseTransport):
    """Answers a Chat Completions request with the real reply that was recorded for it, or with an error."""

    def __init__(self) -> None:
        self._entries = [json.loads(line) for line in RECORDINGS.read_text(encoding="utf-8").splitlines()]

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        """Looks the request up in the recordings."""
        wanted = _as_recorded(json.loads(request.read()))
        for entry in self._entries:
            if entry["request"] == wanted:
                return httpx2.Response(200, json=_as_completion(entry["reply"]))
        problem = "No reply was recorded for this request. A new request needs a live model."
        return httpx2.Response(400, json={"error": {"message": problem}})


def playback_client() -> httpx2.Client:
    """Returns a client for the SDK's `http_client` option, which answers from the recordings."""
    return httpx2.Client(transport=Playback())


def _as_recorded(body: dict[str, Any]) -> dict[str, Any]:
    """Rewrites a request in the form of the recordings, which name no model and hold a bare schema."""
    request = {name: value for name, value in body.items() if name != "model"}
    if "json_schema" in request.get("response_format", {}):
        request["schema"] = request.pop("response_format")["json_schema"]["schema"]
    return request


def _as_completion(reply: dict[str, Any]) -> dict[str, Any]:
    """Rewrites a recorded reply in the form that the SDK expects."""
    tokens_in, tokens_out = reply["input_tokens"], reply["output_tokens"]
    return {
        "id": "recorded",
        "object": "chat.completion",
        "created": 0,
        "model": "smollm3",
        "choices": [{"index": 0, "message": reply["message"], "finish_reason": reply["finish_reason"]}],
        "usage": {
            "prompt_tokens": tokens_in,
            "completion_tokens": tokens_out,
            "total_tokens": tokens_in + tokens_out,
        },
    }
