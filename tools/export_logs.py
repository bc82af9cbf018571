"""Writes lesson 14's OpenTelemetry files, from the recordings of lesson 13's agents.

spans.jsonl has the three agents, as releases 1 to 3, on every task. A conversation that an earlier release
had word for word is left out. new-spans.jsonl has release 3 on the messages for "Your turn". Model calls take
their recorded times, and the dates are made up.
"""

import hashlib
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from looplab import Attempt, Case, evaluate, load_cases, traced
from looplab.course import stop_on_errors
from looplab.datatypes import Result, Span, as_text

ROOT = Path(__file__).resolve().parent.parent
AGENTS = ROOT / "lessons/13-an-agent-that-acts"
DATA = ROOT / "lessons/14-from-logs-to-evals/data"
FIRST_SECOND = 1_790_000_000
KINDS = {"agent": "AGENT", "model": "LLM", "tool": "TOOL", "function": "CHAIN"}  # OpenInference's names.
ERROR = 2


def from_lesson_13(module: str) -> Any:
    if str(AGENTS / "src") not in sys.path:
        sys.path.insert(0, str(AGENTS / "src"))
    return import_module(module)


def logging_shop(case: Case) -> Iterator[Any]:
    """A fresh shop that adds a span for each row that a tool reads."""
    for shop in from_lesson_13("shop").fresh_shop(case):
        shop.row = traced(name="read row")(shop.row)
        yield shop


def results_of(system: Callable[[str, Any], str], cases: list[Case]) -> Sequence[Result]:
    run = evaluate(system, cases, setup=logging_shop, scorers=[has_reply], save=False)
    return stop_on_errors(run).results


def has_reply(attempt: Attempt) -> bool:
    return bool(attempt.output)


def task_conversations() -> Iterator[tuple[int, Result]]:
    agent, customers = from_lesson_13("agent"), from_lesson_13("customers")
    tasks, seen = load_cases(AGENTS / "data/tasks.csv"), set()
    for release, version in enumerate([agent.v1, agent.v2, agent.v3], start=1):
        for result in results_of(customers.scripted(version), tasks):
            steps = ascii([(span.arguments, span.result) for span in result.trace if span.kind != "function"])
            if steps not in seen:
                seen.add(steps)
                yield release, result


def new_conversations() -> Iterator[tuple[int, Result]]:
    v3, messages = from_lesson_13("agent").v3, load_cases(DATA / "new-messages.csv")
    for result in results_of(lambda message, shop: v3(shop)(message), messages):
        yield 3, result


def attributes_of(span: Span) -> dict[str, Any]:
    found: dict[str, Any] = {"openinference.span.kind": KINDS[span.kind]}
    if span.reply:
        message = "llm.output_messages.0.message"
        found |= {
            "llm.model_name": "SmolLM3-3B",
            "llm.token_count.prompt": span.reply.input_tokens,
            "llm.token_count.completion": span.reply.output_tokens,
            f"{message}.role": "assistant",
            f"{message}.content": span.reply.text,
        }
        for number, call in enumerate(span.reply.tool_calls):
            function = f"{message}.tool_calls.{number}.tool_call.function"
            found |= {f"{function}.name": call.name, f"{function}.arguments": call.arguments}
        return found
    given = span.arguments["input"] if span.kind == "agent" else span.arguments
    for side, value in (("input", given), ("output", span.result)):
        if value is not None:
            found[f"{side}.value"] = as_text(value)
        if isinstance(value, dict):
            found[f"{side}.mime_type"] = "application/json"
    return found


def pairs(attributes: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"key": key, "value": {"intValue" if isinstance(value, int) else "stringValue": str(value)}}
        for key, value in attributes.items()
    ]


def spans_of(release: int, result: Result, began: int) -> Iterator[dict[str, Any]]:
    trace_id = hashlib.sha256(f"v{release} {result.id}".encode()).hexdigest()[:32]
    trace = result.trace
    # In milliseconds. A step that is no call to the model is given one.
    own = [round(span.reply.seconds * 1000) if span.reply else 1 for span in trace]

    def length(number: int | None) -> int:
        return sum(own[span.number] + length(span.number) for span in trace if span.parent == number)

    def logged(number: int, name: str, start: int, lasts: int, error: str | None) -> dict[str, Any]:
        return {
            "traceId": trace_id,
            "spanId": f"{trace_id[:12]}{number:04x}",
            "name": name,
            "startTimeUnixNano": str((began * 1000 + start) * 10**6),
            "endTimeUnixNano": str((began * 1000 + start + lasts) * 10**6),
            **({"status": {"code": ERROR, "message": error}} if error else {}),
        }

    root = {"openinference.span.kind": "CHAIN", "task": result.id, "release": release}
    root |= {"input.value": trace[0].arguments["input"], "output.value": as_text(result.output)}
    yield logged(0, "conversation", 0, length(None), result.error) | {"attributes": pairs(root)}
    for span in trace:
        start, lasts = sum(own[: span.number]), own[span.number] + length(span.number)
        yield logged(span.number + 1, span.name, start, lasts, span.error) | {
            "parentSpanId": f"{trace_id[:12]}{0 if span.parent is None else span.parent + 1:04x}",
            "attributes": pairs(attributes_of(span)),
        }


def as_log(conversations: Iterable[tuple[int, Result]]) -> str:
    resource = {"attributes": pairs({"service.name": "kettlewick-orders"})}
    lines = []
    for number, (release, result) in enumerate(conversations):
        spans = list(spans_of(release, result, FIRST_SECOND + 3600 * number))
        batch = {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}
        lines.append(json.dumps(batch, separators=(",", ":")) + "\n")
    return "".join(lines)


def logs() -> dict[str, str]:
    """The text of each file, by its name."""
    return {"spans.jsonl": as_log(task_conversations()), "new-spans.jsonl": as_log(new_conversations())}


if __name__ == "__main__":
    for name, text in logs().items():
        (DATA / name).write_bytes(text.encode())
