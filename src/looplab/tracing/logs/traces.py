"""Turns the spans of one logged trace into a case: its input, its answer, and each model call and tool call.

The model's replies say which tools were called. A tool's own span, if there is one, says how the call went.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from looplab.datatypes import Case, Log, LooplabError, Span, ToolCall, gap, is_chat
from looplab.tracing.logs import conventions
from looplab.tracing.logs.conventions import BAD_SHAPE, REDACTED, Call, Step, is_only_argument, read_chat
from looplab.tracing.logs.messages import CONVERT, ToolUse, is_log, last_question, question_in, tool_uses
from looplab.tracing.prices import cost_usd

Steps = dict[str, Step]  # By span id, so that a span that was exported twice counts once.

# Pydantic AI has the model give a structured answer by calling a tool of this name, which is never run.
_ANSWER_TOOL = "final_result"


def is_about_ai(steps: Steps) -> bool:
    """False for a trace such as a health check, or the making of an agent."""
    return any(step.call or step.gaps or step.kind not in ("plain", "aside") for step in steps.values())


def join_conversations(traces: dict[str, Steps]) -> int:
    """Joins each lone model call to the one whose tool calls it answers. Returns how many were joined.

    With no span around an agent's loop, each of its model calls is a trace of its own.
    """
    lone, before = [], len(traces)
    for trace_id, steps in traces.items():
        roots = [step for step in steps.values() if not step.parent_id]
        if len(roots) == 1 and roots[0].kind == "model" and roots[0].call:
            lone.append((roots[0].wall_time, trace_id, roots[0].call))

    waiting: dict[str, list[tuple[str, Call]]] = {}  # Traces and their last calls, by a tool call's id.
    for _, trace_id, call in sorted(lone, key=lambda item: item[0]):
        if earlier_id := _take_trace_before(call, waiting):
            traces[earlier_id] |= traces.pop(trace_id)
        if call.reply and call.reply.tool_calls:
            waiting.setdefault(call.reply.tool_calls[-1].id, []).append((earlier_id or trace_id, call))
    return before - len(traces)


def _take_trace_before(call: Call, waiting: dict[str, list[tuple[str, Call]]]) -> str | None:
    """Some servers reuse ids, so the question must be the same too, unless it could not be read."""
    sent = call.sent.messages
    since = sent[last_question(sent) + 1 :]
    ids = [use.call.id for use in tool_uses(since)] + [message.get("tool_call_id", "") for message in since]
    for id_ in filter(None, reversed(ids)):
        for place in reversed(range(len(waiting.get(id_, ())))):
            earlier = waiting[id_][place][1]
            if call.sent.lost or earlier.sent.lost or question_in(earlier.sent.messages) == question_in(sent):
                return waiting[id_].pop(place)[0]
    return None


def case_of(trace_id: str, by_id: Steps, damage: str | None = None) -> Case:
    """The trace as a case. If its input or its answer can't be told, the case is an error that says why.

    `damage` says why some of its spans are lost, if they are.
    """
    steps = _parents_first(by_id)
    _count_each_call_once(steps)
    given = output = error = None
    try:
        given = _input(steps)
        output = _answer(steps)
        if REDACTED in (given, output):
            error = "the instrumentation was set to hide its input or its answer"
    except BAD_SHAPE as problem:
        error = conventions.cause_of(problem)
    spans = _spans(trace_id, steps)
    root = [step for step in steps if step.parent is None][-1]
    log = Log(spans, max(span.start + span.seconds for span in spans), damage or root.error or error)
    began = datetime.fromtimestamp(min(step.wall_time for step in steps), UTC).isoformat(timespec="seconds")
    return Case(given, id=trace_id, meta={"time": began, **steps[0].columns, "output": output}, log=log)


def _parents_first(by_id: Steps) -> list[Step]:
    """Links each step to its parent, and orders them by their start, but never a child before its parent."""
    ordered: Steps = {}
    for step in sorted(by_id.values(), key=lambda step: step.wall_time):
        line: Steps = {}
        ancestor: Step | None = step
        while ancestor and ancestor.id not in ordered and ancestor.id not in line:
            line[ancestor.id] = ancestor
            ancestor = by_id.get(ancestor.parent_id)
        for one in reversed(line.values()):  # Of spans that are each other's parents, one becomes a root.
            one.parent = ordered.get(one.parent_id)
            ordered[one.id] = one
    return list(ordered.values())


def _ancestors(step: Step) -> Iterator[Step]:
    """The spans that this one ran inside, nearest first."""
    while step.parent:
        step = step.parent
        yield step


def _count_each_call_once(steps: Sequence[Step]) -> None:
    """A framework and an SDK may both report one call, and an agent may add up the tokens of its calls.

    The innermost span stands for the call. It takes an outer span's messages if it has none of its own.
    """
    for step in reversed(steps):
        if (call := step.call) is None:
            continue
        for outer in _ancestors(step):
            if outer.call and (outer.kind == "embedding") == (step.kind == "embedding"):
                if outer.kind in ("model", "plain"):
                    _take_messages(call, outer.call)
                outer.call = None
            if outer.kind == "tool":  # A tool's own call to a model is not the call that asked for the tool.
                break


def _take_messages(inner: Call, outer: Call) -> None:
    if outer.sent.messages and not inner.sent.messages:
        inner.sent = outer.sent
    if inner.reply and outer.reply and outer.received.messages and not inner.received.messages:
        inner.received, inner.reply = outer.received, replace(inner.reply, message=outer.reply.message)


def _is_main_work(step: Step) -> bool:
    """False for a tool, a guardrail and the like, and all inside them. They hold no input or answer."""
    if step.kind == "tool" and step.parent is None:  # The trace of a server of tools.
        return True
    return not any(one.kind in ("tool", "aside", "embedding") for one in (step, *_ancestors(step)))


def _input(steps: Sequence[Step]) -> Any:
    """From the first span that has one, since a prompt further in may hold much more than the question."""
    for step in filter(_is_main_work, steps):
        given = step.arguments
        is_state = isinstance(given, dict) and "messages" in given  # A framework's, with the whole chat.
        chat = given["messages"] if is_state else given
        if is_log(chat):
            if question := question_in(read_chat(chat, step.name).trusted()):
                return question
        elif given and not is_state:
            return _if_understood(step, given)
        if step.call and (sent := step.call.sent.trusted()):
            return question_in(sent) or sent
    raise LooplabError(f"no span has an input by the GenAI or the OpenInference conventions. {CONVERT}")


def _answer(steps: Sequence[Step]) -> Any:
    """The result of the outermost span that has one, or else the last reply."""
    by_end = sorted(steps, key=lambda step: step.wall_time + step.seconds)
    for step in reversed(by_end):
        says_nothing = step.kind == "plain" and step.call is None and step.result is None
        if says_nothing or (step.kind == "retrieval" and step.parent_id) or not _is_main_work(step):
            continue
        if any(_result_of(outer) is not None for outer in _ancestors(step)):
            continue
        if (result := _result_of(step)) is not None:
            return _if_understood(step, result)
        if step.error:
            raise LooplabError(step.error)
        if step.call and step.call.received.trusted() and step.call.reply:
            answers = [call for call in step.call.reply.tool_calls if call.name.startswith(_ANSWER_TOOL)]
            return answers[-1].read_arguments() if answers else step.call.reply.text
    raise LooplabError(f"no span has an answer by the GenAI or the OpenInference conventions. {CONVERT}")


def _if_understood(step: Step, value: Any) -> Any:
    """Refuses a value that was cut short, or that is from an inner span which may be a tool's."""
    if value in step.cut_short:
        raise LooplabError(f"the JSON in the span {step.name!r} was cut short by a limit on its length")
    if step.gaps and step.parent_id:
        raise LooplabError(step.gaps[0])
    return value


def _result_of(step: Step) -> Any:
    """A span's result. Of a chat, or of a framework's state, that is the last message if it can be read."""
    is_state = isinstance(step.result, dict) and "messages" in step.result
    result = step.result["messages"] if is_state else step.result
    if is_chat(result):
        last = read_chat(result, step.name).trusted()[-1]
        return last["content"] if last["role"] == "assistant" and last["content"] else None
    if is_state:
        result = result[-1] if isinstance(result, list) and result else None
    if isinstance(result, dict) and result.get("type") == "ai" and isinstance(result.get("data"), dict):
        text = result["data"].get("content")  # LangChain's form of a reply.
        return text if isinstance(text, str) and text else None
    return None if is_state else result


def _spans(trace_id: str, steps: Sequence[Step]) -> tuple[Span, ...]:
    """A span for each step. After a model call come its gaps, and its tool calls that have no span."""
    untraced = _calls_with_no_span(steps)
    began = min(step.wall_time for step in steps)
    numbers: dict[Step | None, int] = {}
    spans: list[Span] = []
    for step in steps:
        numbers[step] = len(spans)
        place: dict[str, Any] = {"parent": numbers.get(step.parent), "trace_id": trace_id}
        place |= {"start": step.wall_time - began, "wall_time": step.wall_time}
        if not (step.call and step.is_model_call):
            spans.append(step.as_span(number=len(spans), **place))
            place["parent"] = numbers[step]
        gaps = step.gaps
        if call := step.call:
            cost = cost_usd(call.model, "", None, call.reply) if call.reply else 0.0
            spans.append(step.as_model_span(call, cost, number=len(spans), **place))
            gaps = [*gaps, *call.sent.gaps, *call.received.gaps]
        for span in (*map(gap, dict.fromkeys(gaps)), *untraced.get(step, ())):
            ended = step.wall_time + step.seconds
            place |= {"start": ended - began, "wall_time": ended}
            spans.append(replace(span, number=len(spans), **place))
    return tuple(spans)


def _calls_with_no_span(steps: Sequence[Step]) -> dict[Step, list[Span]]:
    """Pairs the models' calls with the tools' spans. Returns the calls that are left, by who made them."""
    unpaired = dict(_tool_uses(steps))
    tools = [step for step in steps if step.kind == "tool"]
    for fits in (_has_same_id, _has_same_arguments, _has_no_other_id):
        for use in list(unpaired):
            tool = next((one for one in tools if one.name == use.call.name and fits(one, use.call)), None)
            if tool:
                tools.remove(tool)
                del unpaired[use]
                if not isinstance(tool.arguments, dict):  # LangChain logs one string argument with no name.
                    tool.arguments = use.call.read_arguments()
    by_caller: dict[Step, list[Span]] = {}
    for use, caller in unpaired.items():
        if not use.call.name.startswith(_ANSWER_TOOL):
            by_caller.setdefault(caller, []).append(use.as_span())
    return by_caller


def _has_same_id(tool: Step, call: ToolCall) -> bool:
    return tool.tool_call_id == call.id


def _has_same_arguments(tool: Step, call: ToolCall) -> bool:
    arguments = call.read_arguments()
    return tool.arguments == arguments or is_only_argument(tool.arguments, arguments)


def _has_no_other_id(tool: Step, call: ToolCall) -> bool:
    return tool.tool_call_id is None or call.id == call.name


def _tool_uses(steps: Sequence[Step]) -> Iterator[tuple[ToolUse, Step]]:
    """Each tool call, with the result that the model got, and the step that made the call."""
    callers = [(step, step.call) for step in steps if step.call]
    for place, (step, call) in enumerate(callers):
        # The trace may begin in the middle of an agent's loop.
        earlier = call.sent.messages[last_question(call.sent.messages) + 1 :] if place == 0 else ()
        yield from ((use, step) for use in tool_uses(earlier))
        uses = tool_uses(call.received.messages)
        for _, later in callers[place + 1 :]:
            if not (waiting := [use for use in uses if use.result is None]):
                break
            # A later request has the results. Some servers reuse ids, so the newest count.
            results = [message for message in later.sent.messages if message["role"] == "tool"]
            for use in reversed(waiting):
                fitting = [one for one in results if one["tool_call_id"] in (use.call.id, use.call.name)]
                if fitting:
                    use.result = fitting[-1]
                    results = [one for one in results if one is not use.result]
        yield from ((use, step) for use in uses)
