"""How numbers and users' values are written, alike in text, HTML and charts."""

import math
import os
import sys
import unicodedata
from collections.abc import Mapping
from typing import Any

from looplab.datatypes import Scale, as_text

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


def said(message: Mapping[str, Any]) -> str:
    """A chat message as text, with the tool calls that it makes."""
    functions = [call.get("function") or {} for call in message.get("tool_calls") or ()]
    calls = [f"calls {function.get('name')}({as_text(function.get('arguments'))})" for function in functions]
    return "\n".join(filter(None, [as_text(message.get("content")), *calls]))
