"""How numbers, users' values and the steps of a trace are written, alike in text, HTML and charts."""

import math
import os
import sys
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from looplab.datatypes import Scale, Span, as_text, is_chat

# Control codes, lone surrogates, and the characters that reverse the direction of text.
_UNSAFE_CATEGORIES = ("Cc", "Cs", "Zl", "Zp")
_DIRECTION_CODES = {chr(code) for code in (*range(0x202A, 0x202F), *range(0x2066, 0x206A))}


def command(*words: str) -> str:
    """A looplab command that works in any terminal, whether or not this environment is active there."""
    import shlex
    import subprocess

    whole = [sys.executable, "-m", "looplab", *words]
    return subprocess.list2cmdline(whole) if os.name == "nt" else shlex.join(whole)


def percent(rate: float, decimals: int = 0) -> str:
    """A rate as a percentage, with more decimals where rounding would claim 0% or 100%."""
    while 0 < rate < 1 and round(rate * 100, decimals) in (0, 100) and decimals < 6:
        decimals += 1
    return f"{rate:.{decimals}%}"


def decimals_for(total: int) -> int:
    """How many decimals a percentage of this many cases deserves. Tenths matter only in a large set."""
    return 1 if total > 500 else 0


def points(difference: float, decimals: int = 0) -> str:
    while difference and round(difference * 100, decimals) == 0 and decimals < 4:
        decimals += 1
    return f"{difference * 100:+.{decimals}f}"


def on_scale(value: float, scale: Scale, sign: str = "") -> str:
    """A score to about a hundredth of its scale, with more decimals where a change would show as zero."""
    decimals = max(0, 2 - math.floor(math.log10(abs(scale.best - scale.worst))))
    while sign and value and round(value, decimals) == 0 and decimals < 6:
        decimals += 1
    return f"{value:{sign}.{decimals}f}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def dollars(amount: float | None, *, at_least: bool = False) -> str:
    if amount is None:
        return "unknown"
    if at_least:
        return f"at least {dollars(amount)}"
    if amount <= 0 or amount >= 0.1:
        return f"${amount:,.2f}"
    decimals = max(6, 1 - math.floor(math.log10(amount)))  # Two significant digits, however small.
    whole, _, fraction = f"{amount:.{decimals}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def seconds(duration: float) -> str:
    if duration >= 1:
        return f"{duration:,.1f} s"
    return f"{duration * 1000:.0f} ms" if duration >= 0.001 else "<1 ms"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def visible(text: str) -> str:
    """Spells out each character that could act on a terminal or break an encoder."""
    if text.isprintable():
        return text
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in _UNSAFE_CATEGORIES or character in _DIRECTION_CODES
        else character
        for character in text
    )


def one_line(value: Any, width: int) -> str:
    text = visible(" ".join(as_text(value).strip()[: width * 4].split()))
    return text if len(text) <= width else text[: width - 3] + "..."


MOST_STEPS = 200


def said(message: Mapping[str, Any]) -> str:
    """A chat message as text, with the tool calls that it makes."""
    functions = [call.get("function") or {} for call in message.get("tool_calls") or ()]
    calls = [f"calls {function.get('name')}({as_text(function.get('arguments'))})" for function in functions]
    return "\n".join(filter(None, [as_text(message.get("content")), *calls]))


def steps_of(trace: Sequence[Span]) -> list[tuple[str, str]]:
    """Who took each step, and what came of it. A step that only holds others shows only if it raised."""
    own = [span for span in trace if span.role == "system" or span.kind == "customer"]
    parents = {span.parent for span in own}
    parents_of_errors = {span.parent for span in own if span.error is not None}
    turns = {span.number for span in _agents_turns(own)}
    steps = []
    for span in own:
        if span.number in turns:
            steps.append(_users_turn(span))
        steps.append(span)
    shown = [
        span
        for span in steps
        if span.kind in ("tool", "retrieval", "message")
        or span.number not in parents
        or (span.error is not None and span.number not in parents_of_errors)
    ]
    more = [("...", f"{len(shown) - MOST_STEPS:,} more steps")] if len(shown) > MOST_STEPS else []
    return [_step(span) for span in shown[:MOST_STEPS]] + more


def _agents_turns(trace: Sequence[Span]) -> list[Span]:
    """An agent that is called again and again is in a conversation, and its inputs are the user's turns."""
    agents = [span for span in trace if span.kind == "agent" and span.role == "system"]
    calls = Counter((span.parent, span.name) for span in agents)
    return [span for span in agents if calls[span.parent, span.name] > 1]


def conversation_before(output: Any, given: Any, trace: Sequence[Span]) -> Any:
    """What the output is a reply to: the whole chat, if the input was only the first of several turns."""
    turns = _agents_turns(trace)
    turns = [span for span in turns if span.parent == turns[0].parent]
    chat: list[Any] = []
    for span in turns:
        asked = _users_turn(span).arguments
        chat = list(asked) if is_chat(asked) else [*chat, {"role": "user", "content": as_text(asked)}]
        chat.append({"role": "assistant", "content": as_text(span.result)})
    # An agent that another agent consults several times is not talking to the user.
    opening = next((turn.get("content") for turn in chat if turn["role"] == "user"), None)
    return chat[:-1] if opening == as_text(given) and turns[-1].result == output else given


def _users_turn(span: Span) -> Span:
    given = span.arguments
    return Span("message", "user", arguments=given.get("input", given) if isinstance(given, dict) else given)


def _step(span: Span) -> tuple[str, str]:
    if span.kind == "message":
        return span.name, as_text(span.arguments)
    failure = "" if span.error is None else f"failed: {span.error}"
    if span.kind == "model":
        return "model", failure or (said(span.reply.message) if span.reply else "")
    return span.kind, f"{span.name}({as_text(span.arguments)})\n{failure or as_text(span.result)}".strip()
