"""Shows what a search finds and how much text it returns, as the lesson's widget and as a table."""

from collections.abc import Callable, Iterable

import ipywidgets as widgets
import pandas as pd

from looplab import Run
from looplab.course import Report

CHUNK_SIZES = (60, 120, 250, 500)
LARGEST_K = 8
MISSES_SHOWN = 5


def explorer(score_settings: Callable[[int, int], Run]) -> widgets.VBox:
    """Shows two sliders. `score_settings(size, k)` scores a search with that chunk size and that k."""
    size = widgets.SelectionSlider(
        options=CHUNK_SIZES, value=250, description="Chunk size", continuous_update=False
    )
    k = widgets.IntSlider(2, min=1, max=LARGEST_K, description="k", continuous_update=False)
    results = widgets.HTML()

    def update(_: object = None) -> None:
        results.value = describe(score_settings(size.value, k.value)).html()

    for slider in (size, k):
        slider.observe(update, "value")
    update()
    return widgets.VBox([size, k, results])


def describe(run: Run) -> Report:
    """Reports a search's recall, how much text it returns, and a few of its misses."""
    rows = []
    for miss in run.failures[:MISSES_SHOWN]:
        first_chunk = str(miss.output[0]) if miss.output else ""
        rows.append([miss.input, miss.expected, miss.error or first_chunk])
    return Report(
        f"The search finds the evidence for {run.passed} of {run.total} questions",
        [f"The model would read {characters_read(run):,.0f} characters for each question."],
        ["question", "evidence", "first chunk found"],
        rows,
        "Some misses:",
    )


def search_table(runs: Iterable[Run]) -> pd.DataFrame:
    """Shows each search's recall, and how much text it returns for a question."""
    rows = {}
    for run in runs:
        rows[run.name] = {
            "evidence found": f"{run.passed} of {run.total}",
            "recall": f"{run.pass_rate:.0%}",
            "characters to read": round(characters_read(run)),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def characters_read(run: Run) -> float:
    """Returns how many characters a search returned for a question, on average."""
    total = 0
    for result in run.results:
        for chunk in result.output or []:
            total += len(str(chunk))
    return total / run.total
