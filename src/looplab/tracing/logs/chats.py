"""Reads one record of a chat log as a case: the last question, its answer, and every turn as a span."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from looplab.cases.cells import data_in
from looplab.cases.columns import Columns, find_column, how_to_name, listed
from looplab.cases.table import Table, add_named_paths
from looplab.datatypes import Case, Log, LooplabError, Meta, Reply, Span, as_text, column_key, gap, is_blank
from looplab.protocols.parts import is_empty, mentions_a_call
from looplab.protocols.usage import read_usage
from looplab.tracing.logs import messages
from looplab.tracing.logs.messages import CONVERT, Message, is_log, is_whole_response
from looplab.tracing.prices import cost_usd

OUTPUT = "output"
RECORDS_SEARCHED = 1000
# The columns that may hold the answer to a chat, as `column_key` spells them.
_ANSWER_COLUMNS = (
    *("response", "responsebody", "responsetext", "output", "outputs", "outputtext", "outputmessages"),
    *("completion", "reply", "choices", "assistant", "assistantresponse", "modelresponse", "modeloutput"),
)
_CALL_COLUMNS = ("toolcall", "toolcalls", "functioncall", "functioncalls", "intermediatesteps")
NAME_THE_ANSWER = 'If the answer is in a column of its own, call that "output".'
_WAY_IN = "convert the log to OpenAI's or Anthropic's messages, as docs/logs.md shows"
_CANNOT_READ = "looplab can't read {} in the log; " + _WAY_IN


class NoLogs(LooplabError):
    """The file can be read, and holds neither chats nor spans."""


class Turn(NamedTuple):
    """A message. If a model call of its own made it, `reply` has what the log says about that call."""

    message: Message
    reply: Reply | None


def chat_column(table: Table, chat: str | None) -> str:
    """The column that holds the chats: the one that the user named, or else the only one that can."""
    if not table.rows:
        raise NoLogs("it holds no logs.")
    if chat is None:
        candidates = (_columns_with_a_chat(row.values) for row in table.rows[:RECORDS_SEARCHED])
        if not (found := next(filter(None, candidates), None)):
            names = listed(table.header)
            raise NoLogs(f"it is not OTLP JSON, and none of {names} holds a list of messages. {CONVERT}.")
        if len(found) > 1:
            raise LooplabError(f"{listed(found)} all hold messages. Name one with {how_to_name('chat')}.")
        chat = found[0]
    add_named_paths(table, Columns(chat))
    if not (column := find_column(table.header, chat)):
        raise LooplabError(f"there is no column {chat!r}. It has {listed(table.header)}.")
    return column


def _columns_with_a_chat(record: Mapping[str, Any]) -> list[str]:
    cells = {name: data_in(value) for name, value in record.items()}
    has_answer = any(is_whole_response(cell) or is_log(cell) for cell in cells.values())
    for name, cell in list(cells.items()):
        if isinstance(cell, dict):
            cells |= {f"{name}.{key}": cell[key] for key in ("messages", "input") if key in cell}
    chats = [name for name, cell in cells.items() if is_log(cell)]
    questions = [name for name in chats if column_key(name.partition(".")[0]) not in _ANSWER_COLUMNS]
    # A request to OpenAI's Responses may give its one question as plain text.
    texts = [name for name in cells if name.rpartition(".")[2] == "input" and isinstance(cells[name], str)]
    return questions or (texts if has_answer else []) or chats


def chat_case(record: Mapping[str, Any], column: str) -> Case:
    """The case for one record, whose chat is in `column`. Raises a LooplabError if that holds no chat."""
    holder = column.partition(".")[0]
    meta = Meta({name: cell for name, cell in record.items() if name not in (column, holder)})
    request = data_in(record.get(holder))
    settings = Meta(request) if isinstance(request, dict) else meta
    model = as_text(settings.get("model")) or None
    beside = dict(meta)
    if settings is not meta:
        beside |= {name: cell for name, cell in settings.items() if f"{holder}.{name}" != column}

    logged = data_in(record.get(column))
    if not is_log(logged):
        if is_blank(logged) or not any(_as_response(data_in(cell)) for cell in beside.values()):
            raise LooplabError(f"it has no list of messages in {column!r}")
        if isinstance(logged, list):
            raise LooplabError(f"an entry of {column!r} has neither a role nor a type; {_WAY_IN}")
        logged = [{"role": "user", "content": as_text(record[column])}]
    if system := settings.get("system") or settings.get("instructions"):
        logged = [{"role": "system", "content": system}, *logged]
    turns = _with_answer_beside(_turns(logged, model), beside, model)
    chat, spans = [turn.message for turn in turns], list(_spans(turns))
    if not any(span.kind == "tool" for span in spans):
        for name, cell in beside.items():
            if column_key(name) in _CALL_COLUMNS and isinstance(data_in(cell), list | dict) and data_in(cell):
                spans.append(gap(f"looplab reads tool calls in the messages, and not in {name!r}; {_WAY_IN}"))

    output, error = _answer_or_error(chat)
    expected = None if is_blank(meta.get("expected")) else meta["expected"]
    if output is None and expected is not None:
        error = error or f"the user's last turn has no answer in the log. {NAME_THE_ANSWER}"
    log = Log(tuple(replace(span, number=number) for number, span in enumerate(spans)), error=error)

    # A column of the log's own that is called "output" is kept, under another name.
    own_output, taken = find_column(meta, OUTPUT), {find_column(meta, name) for name in ("id", "expected")}
    rest = {f"logged {key}" if key == own_output else key: meta[key] for key in meta if key not in taken}
    responses = [cell for cell in map(data_in, beside.values()) if is_whole_response(cell)]
    made_at = [one[key] for one in responses for key in ("created", "created_at") if one.get(key)]
    if made_at and not find_column(meta, "created"):
        rest["created"] = made_at[0]  # So that the log has a time, even with no column for it.
    given, id_ = messages.question_in(chat), as_text(meta.get("id")).strip()
    return Case(given, expected, id=id_, meta={**rest, OUTPUT: output}, log=log)


def _with_answer_beside(turns: list[Turn], beside: Mapping[str, Any], model: str | None) -> list[Turn]:
    """Ends the chat with its answer, where the record keeps that in a column of its own."""
    chat = [turn.message for turn in turns]
    last = chat[-1] if chat else {}
    is_answered = last.get("role") == "assistant" and bool(last["content"]) and "tool_calls" not in last
    response = _answer_beside(beside, is_answered)
    if response is None:
        return turns
    if "usage" not in response and isinstance(usage := data_in(beside.get("usage")), dict):
        response = {**response, "usage": usage, "service_tier": beside.get("service_tier")}
    added = _turns([response], model)

    # The answer's column may repeat the end of the chat, or all of it.
    answer = [turn.message for turn in added]
    repeated = max(size for size in range(len(answer) + 1) if size == 0 or chat[-size:] == answer[:size])
    turns = turns[: len(turns) - repeated]
    if response.get("usage"):  # The record is one priced call, and the earlier answers are part of its input.
        for place, turn in enumerate(turns[: messages.last_question(chat[: len(turns)]) + 1]):
            if turn.reply and turn.reply.input_tokens is None:
                turns[place] = Turn(turn.message, None)
    return turns + added


def _answer_beside(beside: Mapping[str, Any], is_answered: bool) -> Mapping[str, Any] | None:
    """A whole response comes first, then messages, and then plain text if the chat lacks its answer."""
    # With no `expected` column, one called `answer` may well hold the right answer and not the system's.
    names = (*_ANSWER_COLUMNS, "answer") if find_column(beside, "expected") else _ANSWER_COLUMNS
    cells = {name: cell for name, cell in beside.items() if column_key(name) in names and not is_blank(cell)}
    others = [data_in(cell) for name, cell in beside.items() if not column_key(name).startswith("expected")]
    responses = [_as_response(data_in(cell)) for cell in cells.values()]
    whole = [one for one in (*responses, *others) if is_whole_response(one)]
    if found := next(filter(None, (*whole, *responses)), None):
        return found

    for name, cell in cells.items():
        is_data = isinstance(cell, list | dict) or '"role"' in as_text(cell)
        if is_data and not is_empty(cell) and (not is_answered or mentions_a_call(cell)):
            raise LooplabError(f"looplab can't read the answer in {name!r}, {as_text(cell):.80}; {_WAY_IN}")
    texts = {name: as_text(cell) for name, cell in cells.items() if not isinstance(cell, list | dict)}
    if is_answered or not texts:
        return None
    if len(set(texts.values())) > 1:
        raise LooplabError(f"{listed(list(texts))} hold different answers; keep only the system's")
    return {"role": "assistant", "content": next(iter(texts.values()))}


def _as_response(value: Any) -> Mapping[str, Any] | None:
    """A response or a message that `_turns` can read, from any of the ways in which one is logged."""
    if is_whole_response(value):
        return dict(value)
    if is_log(value):
        return {"output": value}
    if isinstance(value, list) and value and all(isinstance(one, dict) for one in value):
        if all("type" in one for one in value):
            return {"role": "assistant", "content": value}
        return {"choices": value} if "message" in value[0] else None
    if not isinstance(value, dict):
        return None
    if value.keys() & {"role", "content", "tool_calls"}:
        return {"role": "assistant", **value}
    for key in ("body", "message", "messages"):  # A wrapper, such as an HTTP response with its status.
        if key in value and not mentions_a_call({name: value[name] for name in value if name != key}):
            return _as_response(data_in(value[key]))
    return None


def _turns(logged: Sequence[Mapping[str, Any]], model: str | None) -> list[Turn]:
    # An MCP call that needed approval is logged twice: as the request for approval, and as the call.
    approved = {one.get("approval_request_id") for one in logged if one.get("type") == "mcp_call"}
    turns = []
    for one in logged:
        if one.get("type") == "mcp_approval_request" and one.get("id") in approved:
            continue
        # One call made all of these messages, so only the assistant's last one carries its tokens.
        made = messages.in_chat_form([one])
        last_reply = next((message for message in reversed(made) if message["role"] == "assistant"), None)
        for message in made:
            reply = None
            if message is last_reply:
                usage = read_usage(one) if isinstance(one.get("usage"), dict) else {}
                reply = Reply(message, served_by={"model": one.get("model") or model}, **usage)
            turns.append(Turn(message, reply))
    return turns


def _answer_or_error(chat: Sequence[Message]) -> tuple[str | None, str | None]:
    """The answer to the user's last turn, or why it can't be told. Both are None if it has no answer."""
    asked = max(0, messages.last_question(chat))
    replies = [place for place in range(asked, len(chat)) if chat[place]["role"] == "assistant"]
    answers = [place for place in replies if chat[place]["content"]]

    # Between the question and the first words of its answer, an unknown part can only be a step on the way.
    steps = range(asked + 1, answers[0]) if answers else ()
    for place, message in enumerate(chat):
        if message.get("incomplete") and message["role"] != "system" and place not in steps:
            return None, _CANNOT_READ.format(message["unread"][-1])
    if not any(message["role"] == "assistant" for message in chat):
        return None, "the log holds no reply"
    if not replies:
        return None, None
    # If it only called tools, the answer is empty, and their scorers can still grade it.
    return chat[(answers or replies)[-1]]["content"], None


def _spans(turns: Sequence[Turn]) -> Iterator[Span]:
    uses = deque(messages.tool_uses([turn.message for turn in turns]))
    paired_results = {id(use.result) for use in uses}
    for place, (message, reply) in enumerate(turns):
        if reply:
            cost = cost_usd(reply.model or "", "", None, reply)
            yield Span("model", reply.model or "model", cost_usd=cost, reply=replace(reply, cost_usd=cost))
        elif message["role"] != "tool" and (message["content"] or message["role"] != "assistant"):
            yield Span("message", message["role"], arguments=message["content"])
        while uses and uses[0].place == place:
            yield uses.popleft().as_span()
        yield from (gap(_CANNOT_READ.format(what)) for what in message.get("unread", ()))
        if message["role"] == "tool" and id(message) not in paired_results:
            yield gap(f"the log has a tool's result, and no call of it that looplab can read; {_WAY_IN}")
