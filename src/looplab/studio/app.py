"""Studio's frame: its title, its tabs, and the screen that is open."""

import threading
from collections.abc import Sequence
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl

import ipywidgets as widgets
from markupsafe import Markup

from looplab.datatypes import LooplabError
from looplab.display.markup import NO_MATHS, tag
from looplab.studio.agents import Agents
from looplab.studio.controls import Screen, Shell, classed, line
from looplab.studio.data_sets import DataSets
from looplab.studio.experiments import Compare, Experiments
from looplab.studio.live import RunBar
from looplab.studio.panels import heading
from looplab.studio.running import RunEval
from looplab.studio.traces import TraceDetail, Traces
from looplab.studio.workspace import Place, Workspace
from looplab.widgets.controls import STYLE


def app(workspace: Workspace, system: str | None, scorers: Sequence[str]) -> Any:
    def open_tab(tab: str, place: Place) -> None:
        with shell.without_callbacks():
            tabs.value = tab
        shell.show_screen(tab, screens[tab])
        try:
            screens[tab].refresh(place)
        except LooplabError:
            screens[tab].refresh({})  # So that an address that leads nowhere leaves no blank screen.
            raise

    def open_address() -> None:
        """Goes where the browser has gone, by a bookmark or by its Back and Forward buttons."""
        tab, _, query = browser_address.value.partition("#")[2].partition("?")
        was_reading = tab == shell.tab and shell.overlay_place is not None
        open_tab(tab if tab in screens else "experiments", dict(parse_qsl(query)))
        if was_reading and shell.overlay_place is None:
            shell.on_back()

    def refresh() -> None:
        open_tab(tabs.value, {})

    def start() -> None:
        refresh()
        bar.update()

    shell = Shell(workspace)
    detail, bar = TraceDetail(shell), RunBar(shell)
    screens: dict[str, Screen] = {
        "experiments": Experiments(shell, detail),
        "traces": Traces(shell, detail),
        "compare": Compare(shell, detail),
        "agents": Agents(shell),
        "data-sets": DataSets(shell),
        "run-eval": RunEval(shell, system, scorers, detail, bar, lambda place: open_tab("compare", place)),
    }
    names = [(tab.replace("-", " ").capitalize(), tab) for tab in screens]
    tabs = shell.on_change(classed(widgets.ToggleButtons(options=names), "ll-tabs"), refresh)
    browser_address = classed(widgets.Text(layout={"display": "none"}), "ll-browser-address")
    browser_address.observe(shell.callback(open_address, is_a_move=False), "value")
    css = Markup(files(__package__).joinpath("studio.css").read_text(encoding="utf-8"))
    style = classed(widgets.HTML(tag("style", STYLE, css)), "ll-style")
    title = classed(widgets.HTML(heading("looplab Studio", workspace.cwd.name)), "ll-grow")
    top = line(title, shell.button("Refresh", refresh))
    shell.callback(start, is_a_move=False)()
    threading.Thread(target=bar.watch, daemon=True).start()
    parts = [
        style,
        top,
        tabs,
        bar.view,
        bar.details,
        shell.problem,
        shell.body,
        browser_address,
        shell.address,
    ]
    return classed(widgets.VBox(parts), "ll-studio", *NO_MATHS)
