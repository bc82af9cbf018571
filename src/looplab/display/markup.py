"""The one way to write HTML. Text and attributes are escaped, and only Markup passes as it is."""

from collections.abc import Iterable
from typing import Any

from markupsafe import Markup, escape

from looplab.datatypes import as_text
from looplab.display.words import visible

# These classes keep a notebook from setting text between dollar signs as mathematics.
NO_MATHS = ("tex2jax_ignore", "mathjax_ignore")
_NO_END_TAG = ("br", "img", "meta", "track")


def tag(name: str, /, *content: str, **attributes: str | bool) -> Markup:
    """An HTML element. Write class as `class_` and aria-label as `aria_label`. Empty values are dropped."""
    start = name
    for keyword, value in attributes.items():
        attribute = keyword.rstrip("_").replace("_", "-")
        if value is True:
            start += f" {attribute}"
        elif value:
            start += f' {attribute}="{escape(visible(str(value)))}"'
    return Markup(f"<{start}>" if name in _NO_END_TAG else f"<{start}>{joined(content)}</{name}>")


def joined(parts: Iterable[str], between: str = "") -> Markup:
    return Markup.escape(between).join(part if isinstance(part, Markup) else visible(part) for part in parts)


def block(value: Any, classes: str = "") -> Markup:
    """A whole text, with its line breaks."""
    text = str(as_text(value))  # str(), since a user's output may itself be Markup.
    return tag("div", joined(text.expandtabs(4).splitlines(), "\n"), class_=f"ll-block {classes}", dir="auto")


def field(name: str, html: Markup) -> Markup:
    # Not a <dl>, since JupyterLab gives those a layout of its own.
    return tag("div", tag("b", str(name)), html, class_="ll-field")


def fields(parts: Iterable[tuple[str, Any]]) -> Markup:
    """Names and values in two columns, without the empty values. The page needs the conversation's STYLE."""
    return joined(field(name, block(value)) for name, value in parts if as_text(value))
