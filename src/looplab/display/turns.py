"""Puts a case's input, its trace and its output in order, as the turns of one conversation."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from looplab.datatypes import Span, as_text, is_blank, is_chat

ASKERS = ("input", "user", "customer")
NO_RESULT = "no result was seen"


@dataclass
class Turn:
    """A message, whose `name` is the speaker, or another kind of step, whose `content` is its arguments."""

    kind: str
    name: str
    content: Any = None
    result: Any = None
    error: str | None = None


def turns_of(given: Any, output: Any, trace: Sequence[Span]) -> list[Turn]:
    """What was said and done, once each. A step that only holds others is left out, unless it raised."""
    own = [span for span in trace if span.role == "system" or span.kind == "customer"]
    chat = _Chat(traced_tools=Counter(span.name for span in own if span.kind == "tool"))
    is_whole_chat = any(span.kind == "message" for span in own)  # As a chat log's trace is.
    if not is_whole_chat:
        chat.turns += turns_in(given) if is_chat(given) else [Turn("message", "input", given)]
    kinds: dict[int | None, str] = {span.number: span.kind for span in own}
    parents = {span.parent for span in own}
    parents_of_errors = {span.parent for span in own if span.error is not None}
    replies = {span.number for span in _agents_replies(own)}
    replying: Span | None = None
    in_the_reply: set[int | None] = set()
    for span in own:
        if replying and span.parent not in in_the_reply:
            chat.say("assistant", replying.result)
            replying = None
        if span.number in replies and not replying:
            replying, in_the_reply, asked = span, set(), _asked_of(span)
            chat.say("user", asked[-1].get("content") if is_chat(asked) else asked)
        in_the_reply.add(span.number)
        is_first_to_fail = span.error is not None and span.number not in parents_of_errors
        repeats_the_output = len(own) == 1 and as_text(span.result) == as_text(output)
        only_wraps = span.number in parents or span is replying or repeats_the_output
        if span.kind == "message":
            chat.turns.append(Turn("message", span.name, span.arguments))
        elif span.kind == "model":
            is_assistant = is_whole_chat or kinds.get(span.parent) == "agent"
            chat.add_model_call(span, "assistant" if is_assistant else "model")
        elif span.kind == "customer" and span.error is None:
            chat.say("customer", span.result)
        elif span.kind in ("tool", "retrieval", "gap") or is_first_to_fail or not only_wraps:
            chat.turns.append(Turn(span.kind, span.name, span.arguments, span.result, span.error))
    if replying:
        chat.say("assistant", replying.result)
    chat.say("output", output)
    return chat.turns


def turns_in(messages: Sequence[Mapping[str, Any]]) -> list[Turn]:
    """The turns of a list of messages, in OpenAI's form or Anthropic's."""
    chat = _Chat(Counter())
    for message in messages:
        chat.add_message(message, str(message["role"]))
    return chat.turns


def messages_added(earlier: Span | None, call: Span) -> list[Any] | None:
    """The messages that a model call adds to an earlier call's, or None if it does not continue that call."""
    before, now = messages_sent(earlier) if earlier else [], messages_sent(call)
    return now[len(before) :] if before and now[: len(before)] == before else None


def messages_sent(call: Span) -> list[Any]:
    messages = (call.request or {}).get("messages") or (call.request or {}).get("input")
    if not isinstance(messages, list):
        messages = [messages] if messages else []
    return [one if isinstance(one, dict) else {"role": "user", "content": one} for one in messages]


class _Chat:
    """Collects turns, and gives each tool's result to the turn that called the tool."""

    def __init__(self, traced_tools: Counter[str]) -> None:
        self.turns: list[Turn] = []
        self._traced_tools = traced_tools  # These calls have spans, which say more than the messages do.
        self._waiting: defaultdict[str, list[Turn]] = defaultdict(list)  # By the call's id.
        self._last_call: Span | None = None

    def say(self, speaker: str, content: Any) -> None:
        """Adds a message. If the same side has just said it, that turn only takes this speaker's name."""
        if content is None:
            return
        for turn in reversed(self.turns):
            if turn.kind == "message" and turn.name in (*ASKERS, "assistant", "model"):
                if (turn.name in ASKERS) != (speaker in ASKERS):
                    break
                if as_text(turn.content) == as_text(content):
                    turn.name = speaker
                    return
        self.turns.append(Turn("message", speaker, content))

    def add_model_call(self, call: Span, speaker: str) -> None:
        # A system that runs its own loop shows its tools' results and its user's turns only in what it sends.
        for message in messages_added(self._last_call, call) or ():
            if message.get("role") == "user" and isinstance(message.get("content"), str):
                self.say("user", message["content"])
            elif message.get("role") in ("user", "tool") or "output" in message:
                self.add_message(message, str(message.get("role")))
        self._last_call = call
        if call.reply and call.reply.thinking:
            self.turns.append(Turn("message", "thinking", call.reply.thinking))
        if call.reply:
            self.add_message(call.reply.message, speaker)
        if call.error or not call.reply:
            self.turns.append(Turn("message", speaker, error=call.error or "no reply was seen"))

    def add_message(self, message: Mapping[str, Any], speaker: str) -> None:
        for part in _parts(message):
            kind, waiting = part.get("type"), self._waiting[as_text(part.get("tool_use_id", part.get("id")))]
            if kind == "tool_use":
                call = Turn("tool", as_text(part.get("name")), part.get("input"), error=NO_RESULT)
                waiting.append(call)
                self._traced_tools[call.name] -= 1
                if self._traced_tools[call.name] < 0:
                    self.turns.append(call)
            elif kind == "tool_result" and waiting:
                call = waiting.pop(0)
                call.result = part.get("content")
                call.error = as_text(call.result) if part.get("is_error") else None
            else:
                content = part.get({"text": "text", "tool_result": "content"}.get(str(kind), ""), part)
                self.turns.append(Turn("message", speaker, content))


def _parts(message: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """A message as a list of parts in Anthropic's form. What is not known is kept whole, to show as JSON."""
    content, calls = message.get("content", message.get("output")), message.get("tool_calls") or []
    if message.get("role") == "tool" or "call_id" in message:
        call_id = message.get("tool_call_id", message.get("call_id"))
        yield {"type": "tool_result", "tool_use_id": call_id, "content": content}
    elif isinstance(content, list) and all(isinstance(part, dict) for part in content):
        yield from content
    elif not is_blank(content):
        yield {"type": "text", "text": content}
    elif not calls and (rest := {key: value for key, value in message.items() if value and key != "role"}):
        yield rest
    for call in calls if isinstance(calls, list) else [calls]:
        if isinstance(call, dict) and isinstance(function := call.get("function"), dict):
            name, arguments = function.get("name"), function.get("arguments")
            yield {"type": "tool_use", "id": call.get("id"), "name": name, "input": arguments}
        else:
            yield {"tool call": call}


def _agents_replies(trace: Sequence[Span]) -> list[Span]:
    """An agent that is called again and again is in a conversation, and its inputs are the user's turns."""
    agents = [span for span in trace if span.kind == "agent" and span.role == "system"]
    calls = Counter((span.parent, span.name) for span in agents)
    return [span for span in agents if calls[span.parent, span.name] > 1]


def _asked_of(agent: Span) -> Any:
    given = agent.arguments
    return given.get("input", given) if isinstance(given, dict) else given


def conversation_before(output: Any, given: Any, trace: Sequence[Span]) -> Any:
    """What the output is a reply to: the whole chat, if the input was only the first of several turns."""
    replies = _agents_replies(trace)
    replies = [span for span in replies if span.parent == replies[0].parent]
    chat: list[Any] = []
    for span in replies:
        asked = _asked_of(span)
        chat = list(asked) if is_chat(asked) else [*chat, {"role": "user", "content": as_text(asked)}]
        chat.append({"role": "assistant", "content": as_text(span.result)})
    # An agent that another agent consults several times is not talking to the user.
    opening = next((turn.get("content") for turn in chat if turn["role"] == "user"), None)
    return chat[:-1] if opening == as_text(given) and replies[-1].result == output else given
