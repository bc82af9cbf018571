"""The lesson's widget: change the chunk size and k, and see what the search finds and what it costs."""

from collections.abc import Callable, Sequence
from functools import cache

import ipywidgets as widgets

from looplab import Case, evaluate, scorers
from looplab.course import Report

SIZES = (60, 120, 250, 500)
MOST_K = 8
SHOWN = 5


def explorer(
    search_with: Callable[[int], Callable[[str, int], list[str]]], cases: Sequence[Case]
) -> widgets.VBox:
    """`search_with(size)` makes a search. Each case expects a phrase that a retrieved chunk must hold."""
    opened = cache(search_with)

    def update(_: object = None) -> None:
        search = opened(size.value)
        run = evaluate(
            lambda question: search(question, k.value), cases, scorers=[scorers.recall], save=False
        )
        read = sum(len(chunk) for result in run.results for chunk in result.output or ()) / run.total
        results.value = Report(
            f"The evidence is retrieved for {run.passed} of {run.total} questions",
            [f"The model would read {read:,.0f} characters for each."],
            ["question", "evidence", "first chunk found"],
            [[miss.input, miss.expected, (miss.output or [miss.error])[0]] for miss in run.failures[:SHOWN]],
            "Some misses:",
        ).html()

    size = widgets.SelectionSlider(
        options=SIZES, value=250, description="Chunk size", continuous_update=False
    )
    k = widgets.IntSlider(2, min=1, max=MOST_K, description="k", continuous_update=False)
    results = widgets.HTML()
    for slider in (size, k):
        slider.observe(update, "value")
    update()
    return widgets.VBox([size, k, results])
