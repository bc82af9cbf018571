"""A trace as the steps that a person would read: who spoke, and which tools were called."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from looplab.datatypes import Span, as_text

AUTOMATIC = (
    "You made no tool call"  # How lesson 13's check begins. No customer said it, or saw what led to it.
)


class Step(NamedTuple):
    who: str  # "customer", "agent", or a tool's name
    text: str  # What was said, or what the tool gave back
    arguments: Any = None
    failed: bool = False
    row: Any = None  # The order, as the tool found it


def steps(trace: Sequence[Span]) -> list[Step]:
    found: list[Step] = []
    for span in trace:
        if span.kind == "agent" and span.arguments.startswith(AUTOMATIC):
            found.pop()
        elif span.kind == "agent" or (span.kind, span.name) == ("message", "user"):
            found.append(Step("customer", span.arguments))
        elif span.kind == "tool":
            row = next((inner.result for inner in trace if inner.parent == span.number), None)
            found.append(
                Step(span.name, span.error or as_text(span.result), span.arguments, bool(span.error), row)
            )
        elif span.reply and not span.reply.tool_calls:
            found.append(Step("agent", span.reply.text))
    return found


def line(step: Step) -> str:
    if step.who in ("customer", "agent"):
        return f"{step.who.title()}: {step.text}"
    return f"  [{step.who}({', '.join(map(as_text, step.arguments.values()))}) -> {step.text}]"


def transcript(trace: Sequence[Span]) -> str:
    return "\n".join(map(line, steps(trace)))
