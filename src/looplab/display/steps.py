"""A trace in words: who did each step, and what came of it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from looplab.datatypes import Span, as_text

MOST_STEPS = 200


def said(message: Mapping[str, Any]) -> str:
    functions = [call.get("function") or {} for call in message.get("tool_calls") or ()]
    calls = [f"calls {function.get('name')}({as_text(function.get('arguments'))})" for function in functions]
    return "\n".join(filter(None, [as_text(message.get("content")), *calls]))


def steps_of(trace: Sequence[Span]) -> list[tuple[str, str]]:
    """The system's steps. One that only holds others is left out, unless it is where an error began."""
    own = [span for span in trace if span.role == "system" or span.kind == "customer"]
    parents = {span.parent for span in own}
    passed_on = {span.parent for span in own if span.error is not None}
    agents = Counter((span.parent, span.name) for span in own if span.kind == "agent")
    # An agent that is called again and again is in a conversation, and its inputs are the other side.
    turns = {span.number for span in own if span.kind == "agent" and agents[span.parent, span.name] > 1}
    own = [step for span in own for step in ([_turn(span), span] if span.number in turns else [span])]
    shown = [
        span
        for span in own
        if span.kind in ("tool", "retrieval", "message")
        or span.number not in parents
        or (span.error is not None and span.number not in passed_on)
    ]
    more = [("...", f"{len(shown) - MOST_STEPS:,} more steps")] if len(shown) > MOST_STEPS else []
    return [_step(span) for span in shown[:MOST_STEPS]] + more


def _turn(span: Span) -> Span:
    given = span.arguments
    return Span("message", "user", arguments=given.get("input", given) if isinstance(given, dict) else given)


def _step(span: Span) -> tuple[str, str]:
    if span.kind == "message":
        return span.name, as_text(span.arguments)
    failure = "" if span.error is None else f"failed: {span.error}"
    if span.kind == "model":
        return "model", failure or (said(span.reply.message) if span.reply else "")
    return span.kind, f"{span.name}({as_text(span.arguments)})\n{failure or as_text(span.result)}".strip()
