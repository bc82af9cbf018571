"""The lesson's widget: every edit of every search, with its effect."""

import html
from collections.abc import Mapping, Sequence

import ipywidgets as widgets

from .editing import function_of, new_keywords
from .loop import Edit
from .measuring import BrokenRouter, measure


def describe(edit: Edit) -> str:
    """Says what an edit added, what the loop did with it, and how the router did before and after."""
    try:
        after = str(measure(edit.after))
    except BrokenRouter as problem:
        after = str(problem)
    added = ", ".join(new_keywords(edit.before, edit.after, edit.function)) or "none found"
    return (
        f"This edit to {edit.function} was {edit.outcome}.\nNew keywords: {added}\n\n"
        f"Before\n{measure(edit.before)}\n\nAfter\n{after}\n\n{function_of(edit.after, edit.function)}"
    )


def edit_explorer(searches: Mapping[str, Sequence[Edit]]) -> widgets.VBox:
    """Makes the widget, from each search's name and history."""
    version = widgets.Dropdown(options=list(searches), description="Version")
    number = widgets.IntSlider(1, min=1, description="Edit")
    details = widgets.HTML()

    def update(_: object = None) -> None:
        history = searches[version.value]
        number.max = len(history)
        text = html.escape(describe(history[number.value - 1]))
        details.value = f'<pre style="white-space: pre-wrap; line-height: 1.4">{text}</pre>'

    for control in (version, number):
        control.observe(update, "value")
    update()
    return widgets.VBox([version, number, details])
