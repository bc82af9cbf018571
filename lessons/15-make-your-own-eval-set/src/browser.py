"""The lesson's widget: choose a router and some dimensions, and read the tickets that they give."""

from collections.abc import Callable, Mapping, Sequence

import ipywidgets as widgets

from looplab import Case
from looplab.course import Report

ANY = "any"
DIMENSIONS = ["tone", "difficulty"]
MOST_ROWS = 12


def browser(routers: Mapping[str, Callable[[str], str]], cases: Sequence[Case], start: str) -> widgets.VBox:
    """Makes a menu for the router and for each dimension, above the tickets that match, failures first."""

    def update(_: object = None) -> None:
        router = routers[router_menu.value]
        rows = []
        for case in cases:
            if all(menu.value in (ANY, case.meta[name]) for name, menu in menus.items()):
                answer = router(case.input)
                verdict = "✓" if answer == case.expected else "✗"
                rows.append([case.meta["situation"], case.input, case.expected, answer, verdict])
        rows.sort(key=lambda row: row[-1] == "✓")
        passed = sum(row[-1] == "✓" for row in rows)
        results.value = Report(
            f"The router passes {passed} of these {len(rows)} tickets.",
            [],
            ["situation", "ticket", "label", "router's answer", ""],
            rows[:MOST_ROWS],
            f"The first {MOST_ROWS}, failures first:" if len(rows) > MOST_ROWS else "",
        ).html()

    router_menu = widgets.Dropdown(options=list(routers), value=start, description="router")
    menus = {
        name: widgets.Dropdown(options=[ANY, *sorted({case.meta[name] for case in cases})], description=name)
        for name in DIMENSIONS
    }
    results = widgets.HTML()
    for menu in [router_menu, *menus.values()]:
        menu.observe(update, "value")
    update()
    return widgets.VBox([router_menu, *menus.values(), results])
