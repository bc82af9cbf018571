"""The one view of a case as a conversation, for Studio, `review` and the reports. It runs no script."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from markupsafe import Markup

from looplab.datatypes import Case, Span, as_text, column_key, is_chat, to_plain
from looplab.display.markup import NO_MATHS, block, field, joined, tag
from looplab.display.turns import ASKERS, Turn, turns_in, turns_of
from looplab.display.words import one_line

SHORT_CHARACTERS = 100  # A value this short is never folded.
_FOLDED_SPEAKERS = ("system", "developer", "thinking", "tool")
_JSON_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[^\s"{}\[\],:]+|\S')
# The colours are see-through, so that they suit a light page and a dark one.
STYLE = Markup("""
.ll-field { display: grid; grid-template-columns: 84px minmax(0, 1fr); gap: 12px; margin: 4px 0 }
.ll-field > b, .ll-speaker { font-weight: 600; opacity: .75; overflow-wrap: anywhere }
.ll-block { white-space: pre-wrap; overflow-wrap: anywhere }
.ll-json, .ll-call strong { font: 12.5px/1.5 var(--jp-code-font-family, ui-monospace, monospace) }
.ll-chat { display: grid; grid-template-columns: minmax(0, 1fr); gap: 8px; font-size: 14px; line-height: 1.5 }
.ll-columns { display: flex; flex-wrap: wrap; gap: 0 24px; padding-bottom: 6px;
  border-bottom: 1px solid #8884 }
.ll-columns .ll-field { grid-template-columns: auto minmax(0, 1fr); gap: 8px; margin: 2px 0; max-width: 100% }
.ll-columns .ll-field:has(details) { width: 100%; order: 1 }
.ll-turn { box-sizing: border-box; width: fit-content; max-width: 88%; padding: 6px 12px 8px;
  border: 1px solid transparent; border-radius: 10px; background: #8882 }
.ll-asks { justify-self: end; background: #1e88e526 }
.ll-output { border-color: #888 }
.ll-aside, .ll-call { width: 100%; max-width: 100%; border-color: #8884; background: none }
.ll-call { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(200px, 100%), 1fr));
  gap: 4px 16px }
.ll-call strong { font-weight: 700 }
.ll-failed { border-color: #e8590c; background: #e8590c14 }
.ll-speaker { font-size: 12px }
.ll-fold > summary { display: list-item; cursor: pointer; overflow: hidden; white-space: nowrap;
  text-overflow: ellipsis }
.ll-call > :first-child summary { white-space: normal; overflow-wrap: anywhere }
.ll-fold[open] > summary > span { display: none }
.ll-fold[open] > summary::after { content: "fold"; font: 12px sans-serif; opacity: .75 }
""")


def conversation(
    case: Case, output: Any, trace: Sequence[Span], remarks: Iterable[tuple[str, Any]] = ()
) -> Markup:
    """The case's id and columns, every turn, and then what was expected and the remarks. It needs STYLE."""
    columns = [("id", case.id)]
    for name, value in case.meta.items():
        if column_key(str(name)) != "output" or as_text(value) != as_text(output):  # Else it is a turn.
            columns.append((name, value))
    top = [field(name, _value(value, folded=True)) for name, value in columns if as_text(value)]
    closing = [("expected", case.expected), *remarks]
    return tag(
        "div",
        tag("div", *top, class_="ll-columns") if top else "",
        *map(_turn, turns_of(case.input, output, trace)),
        tag("div", *(field(name, _value(value)) for name, value in closing if as_text(value))),
        class_=" ".join(["ll-chat", *NO_MATHS]),
    )


def _turn(turn: Turn) -> Markup:
    if turn.kind == "gap":
        return tag("div", _speaker("not read"), block(turn.name), class_="ll-turn ll-aside ll-failed")
    if turn.kind != "message":
        return _call(turn)
    if turn.error:
        return tag("div", _speaker(turn.name), block(f"failed: {turn.error}"), class_="ll-turn ll-failed")
    is_aside = turn.name in _FOLDED_SPEAKERS
    looks = {"ll-asks": turn.name in ASKERS, "ll-aside": is_aside, "ll-output": turn.name == "output"}
    classes = " ".join(["ll-turn", *(look for look, applies in looks.items() if applies)])
    return tag("div", _speaker(turn.name), _value(turn.content, folded=is_aside), class_=classes)


def _call(turn: Turn) -> Markup:
    """A tool call, a search or a function, with its result beside it."""
    arguments = "" if turn.content is None else _value(turn.content, folded=True)
    called = tag("div", _speaker(f"{turn.kind} ", tag("strong", str(turn.name))), arguments)
    if turn.error is not None:
        outcome = [_speaker("failed"), block(turn.error)]
    elif turn.kind == "retrieval" and isinstance(turn.result, list) and turn.result:
        outcome = [_passage(rank, found) for rank, found in enumerate(turn.result, 1)]
    else:
        outcome = [_speaker("result"), _value(turn.result, folded=True)]
    classes = "ll-turn ll-call" if turn.error is None else "ll-turn ll-call ll-failed"
    return tag("div", called, tag("div", *outcome), class_=classes)


def _passage(rank: int, found: Any) -> Markup:
    if isinstance(found, dict) and "text" in found:
        about = ", ".join(f"{name} {as_text(value)}" for name, value in found.items() if name != "text")
        found = f"{as_text(found['text'])}\n({about})" if about else found["text"]
    return joined([_speaker(f"passage {rank}"), _value(found, folded=True)])


def _speaker(*name: str) -> Markup:
    return tag("div", *name, class_="ll-speaker")


def _value(value: Any, *, folded: bool = False) -> Markup:
    """A value in full. If it is long, JSON is indented, and `folded` shows one line until it is clicked."""
    plain, text = to_plain(value), str(as_text(value))
    is_json = _is_json(text)
    if is_chat(plain):
        whole = tag("div", *map(_turn, turns_in(plain)), class_="ll-chat")
    elif len(text) <= SHORT_CHARACTERS:
        return block(text or "(nothing)", "ll-json" if is_json else "")
    elif is_json:
        whole = block(_indented(text), "ll-json")
    elif folded:
        whole = block(text)
    else:
        return block(text)
    line = tag("span", one_line(text, 300), class_="ll-json" if is_json else "")
    return tag("details", tag("summary", line), whole, class_="ll-fold", open=not folded)


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False


def _indented(text: str) -> str:
    """Only moves the spaces of JSON. To parse it and write it again would turn 9.50 into 9.5."""
    pieces, depth = [], 0
    for token in _JSON_TOKEN.findall(text):
        depth += (token in ("{", "[")) - (token in ("}", "]"))
        if token in ("{", "[", ","):
            token += "\n" + "  " * depth
        elif token in ("}", "]"):
            token = "\n" + "  " * depth + token
        elif token == ":":
            token = ": "
        elif "\\u" in token:
            token = json.dumps(json.loads(token), ensure_ascii=False)
        pieces.append(token)
    return "".join(pieces)
