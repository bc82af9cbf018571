"""Turns a logged conversation into the steps that a person would read: who spoke, and which tools ran."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from looplab import Case, LooplabError
from looplab.datatypes import Span, as_text, is_chat

CUSTOMER, AGENT = "customer", "agent"
SPEAKERS = {"user": CUSTOMER, "assistant": AGENT}  # By the role of a chat's message.
REMINDER = "You made no tool call, so nothing has happened."  # Lesson 13's claim check starts like this.


class Step(NamedTuple):
    """One line of the customer's, one reply of the agent's, or one tool call."""

    who: str  # "customer", "agent", or the name of a tool
    text: str  # What was said, or what the tool returned
    arguments: Any = None  # What the tool was given
    failed: bool = False  # Whether the tool gave an error
    row: Any = None  # The order as the tool found it, if the log has a span called "read row"


Conversation = Sequence[Step]


def steps(log: Case) -> list[Step]:
    """Lists the steps of one case from `load_traces`. It raises an error if the log is not complete."""
    if problem := why_unreadable(log):
        raise LooplabError(f"The conversation {log.id} can't be read: {problem}")
    trace = _trace_of(log)
    # A chat log has a span for every message. In OpenTelemetry, the trace starts after the input.
    is_chat_log = any(span.kind == "message" for span in trace)
    found = [] if is_chat_log else _opening(log.input)
    for span in trace:
        if not _is_inside(span, "tool", trace):
            found += _new_customer_lines(span, trace, found)
            found += _action(span, trace)
    if log.meta.get("output") and not any(step.who == AGENT for step in found):
        found.append(Step(AGENT, as_text(log.meta["output"])))  # The log holds no call to a model.
    return _without_reminders(found)


def why_unreadable(log: Case) -> str | None:
    """Says what is missing from a log, or returns None if its steps can be listed."""
    trace = _trace_of(log)
    gaps = [span.name for span in trace if span.kind == "gap"]
    if gaps:
        return gaps[0]
    if log.log and log.log.error and (log.input is None or not trace):
        return log.log.error
    return None


def transcript(conversation: Conversation) -> str:
    """Writes a conversation as text, with each tool call in square brackets."""
    lines = []
    for step in conversation:
        if step.who in (CUSTOMER, AGENT):
            lines.append(f"{step.who.title()}: {step.text}")
        else:
            given = step.arguments.values() if isinstance(step.arguments, dict) else [step.arguments]
            lines.append(f"  [{step.who}({', '.join(map(as_text, given))}) -> {step.text}]")
    return "\n".join(lines)


def _trace_of(log: Case) -> Sequence[Span]:
    """Returns the spans of a case that `load_traces` made."""
    if log.log is None:
        raise LooplabError(f"The case {log.id} has no trace. Read your logs with load_traces.")
    return log.log.trace


def _is_inside(span: Span, kind: str, trace: Sequence[Span]) -> bool:
    """Says whether a span ran inside another of this kind. A span's number is its place in the trace."""
    while span.parent is not None:
        span = trace[span.parent]
        if span.kind == kind:
            return True
    return False


def _opening(given: Any) -> list[Step]:
    """Lists what was said before the trace began: one line, or the texts of the chat so far."""
    if not is_chat(given):
        return [Step(CUSTOMER, as_text(given))]
    spoken = [message for message in given if message["role"] in SPEAKERS and message.get("content")]
    return [Step(SPEAKERS[message["role"]], as_text(message["content"])) for message in spoken]


def _new_customer_lines(span: Span, trace: Sequence[Span], so_far: Conversation) -> list[Step]:
    """Lists the customer's lines that this span holds, and that the steps so far do not."""
    if span.kind == "message" and span.name == "user":
        return [Step(CUSTOMER, as_text(span.arguments))]
    if span.kind == "agent" and isinstance(span.arguments, str):
        # An agent that is started again after it has replied is answering a new line.
        has_replied = bool(so_far) and so_far[-1].who == AGENT
        if has_replied and not _is_inside(span, "agent", trace):
            return [Step(CUSTOMER, span.arguments)]
    if span.kind == "model" and span.request:
        known = [step for step in so_far if step.who == CUSTOMER]
        sent = [step for step in _opening(span.request["messages"]) if step.who == CUSTOMER]
        if sent[: len(known)] == known:  # Any other request is a prompt of the system's own.
            return sent[len(known) :]
    return []


def _action(span: Span, trace: Sequence[Span]) -> list[Step]:
    """Lists the tool call or the reply that this span is, if it is one."""
    if span.kind == "tool":
        rows = [inner.result for inner in trace if inner.parent == span.number and inner.name == "read row"]
        text = span.error or as_text(span.result)
        return [Step(span.name, text, span.arguments, bool(span.error), rows[0] if rows else None)]
    if span.reply and span.reply.text:
        return [Step(AGENT, span.reply.text)]
    return []


def _without_reminders(found: Conversation) -> list[Step]:
    """Drops each reminder from lesson 13's claim check, and the reply before it. No customer saw either."""
    kept: list[Step] = []
    for step in found:
        if step.who == CUSTOMER and step.text.startswith(REMINDER):
            kept = kept[:-1]
        else:
            kept.append(step)
    return kept
