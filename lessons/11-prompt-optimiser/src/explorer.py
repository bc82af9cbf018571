"""The lesson's widget: how the winner's curse depends on the numbers of candidates and of tickets."""

from collections.abc import Callable

import ipywidgets as widgets

from looplab.course import Report


def curse_explorer(average_scores: Callable[[int, int], tuple[float, float]]) -> widgets.VBox:
    """Makes the widget. `average_scores` takes the numbers of candidates and of tickets to choose on."""
    candidates = widgets.SelectionSlider(
        options=[1, 2, 3, 5, 10], value=10, description="Candidates", continuous_update=False
    )
    tickets = widgets.SelectionSlider(
        options=[5, 10, 15, 20], value=10, description="Tickets", continuous_update=False
    )
    results = widgets.HTML()

    def update(_: object = None) -> None:
        on_choosing, on_fresh = average_scores(candidates.value, tickets.value)
        headline = f"The winner passes {on_choosing:.0%} of the choosing tickets"
        notes = [
            f"It passes {on_fresh:.0%} of the fresh tickets.",
            f"One search like this costs {candidates.value * tickets.value} model calls.",
        ]
        results.value = Report(headline, notes).html()

    for control in (candidates, tickets):
        control.observe(update, "value")
    update()
    return widgets.VBox([candidates, tickets, results])
