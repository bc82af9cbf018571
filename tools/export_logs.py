"""Writes lesson 14's OpenTelemetry file: lesson 13's three agents on every task, from their recordings.

A conversation that an earlier release had word for word is left out. Model calls take their recorded
times, and the dates are made up.
"""

import hashlib
import json
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from looplab import Case, evaluate, load_cases, traced
from looplab.datatypes import Result, Span, as_text

ROOT = Path(__file__).resolve().parent.parent
AGENTS = ROOT / "lessons/13-an-agent-that-acts"
LOGS = ROOT / "lessons/14-from-logs-to-evals/data/spans.jsonl"
FIRST_SECOND = 1_790_000_000
KINDS = {"agent": "AGENT", "model": "LLM", "tool": "TOOL", "function": "CHAIN"}  # OpenInference's names.
ERROR = 2


def conversations() -> Iterator[tuple[str, Result]]:
    sys.path.insert(0, str(AGENTS / "src"))
    agent, customers, shop = map(import_module, ("agent", "customers", "shop"))

    def logging_shop(case: Case) -> Iterator[Any]:
        for fresh in shop.fresh_shop(case):
            fresh.row = traced(name="read row")(fresh.row)
            yield fresh

    tasks, seen = load_cases(AGENTS / "data/tasks.csv"), set()
    for release in ("v1", "v2", "v3"):
        system = customers.scripted(getattr(agent, release))
        run = evaluate(system, tasks, setup=logging_shop, scorers=[shop.end_state], save=False)
        for result in run.results:
            steps = ascii([(span.arguments, span.result) for span in result.trace if span.kind != "function"])
            if steps not in seen:
                seen.add(steps)
                yield release, result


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


def spans_of(release: str, result: Result, began: int) -> Iterator[dict[str, Any]]:
    trace_id = hashlib.sha256(f"{release} {result.id}".encode()).hexdigest()[:32]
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


def logs() -> str:
    resource = {"attributes": pairs({"service.name": "kettlewick-orders"})}
    lines = []
    for number, (release, result) in enumerate(conversations()):
        spans = list(spans_of(release, result, FIRST_SECOND + 3600 * number))
        batch = {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}
        lines.append(json.dumps(batch, separators=(",", ":")) + "\n")
    return "".join(lines)


if __name__ == "__main__":
    LOGS.write_bytes(logs().encode())
