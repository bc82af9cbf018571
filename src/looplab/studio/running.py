"""The Run eval screen: choose what to run, watch it, and go on to Compare."""

from collections.abc import Callable, Sequence

import ipywidgets as widgets

from looplab.datatypes import LooplabError
from looplab.display.words import command
from looplab.results.groups import check_group
from looplab.studio import panels
from looplab.studio.controls import Screen, Shell, classed, line, set_visible, stack
from looplab.studio.data_sets import NO_FILES, FileChooser
from looplab.studio.live import RunBar
from looplab.studio.process import EvalProcess, EvalRequest
from looplab.studio.traces import TraceDetail, result_table
from looplab.studio.workspace import Place, entry_named, run_before, traces_of

ANSWER_SCORERS = ("exact", "contains", "token_f1", "number")
TOOL_SCORERS = ("tool_selection", "tool_arguments", "tool_success")
SCORERS = (*ANSWER_SCORERS, *TOOL_SCORERS, "assertions", "judge", "rubric")
NO_SYSTEM = panels.advice(
    "No system to run",
    "Open Studio with the function or agent that you want to test:",
    f'{command("studio", "--system", "bot.py:answer")}\nstudio("bot.py:answer")    # in a notebook',
)


class RunEval(Screen):
    """The form for a run, and the results of the latest run that a Studio started."""

    def __init__(
        self,
        shell: Shell,
        system: str | None,
        scorers: Sequence[str],
        detail: TraceDetail,
        bar: RunBar,
        open_comparison: Callable[[Place], None],
    ) -> None:
        self._system, self._bar = system or "", bar
        self._start = shell.button("Run", self._run, button_style="primary")
        self._compare = shell.button(
            "Compare with the last run", lambda: open_comparison({"after": bar.latest_run or ""})
        )
        self._summary, self._table = widgets.HTML(), result_table(shell, detail)
        self._results = stack(self._summary, self._table.view)
        form = classed(stack(*self._form(shell, scorers), line(self._start, self._compare)), "ll-card")
        super().__init__(shell, [form, self._results], NO_FILES if system else NO_SYSTEM)

    def _form(self, shell: Shell, own_scorers: Sequence[str]) -> list[object]:
        look = {"style": {"description_width": "110px"}, "layout": {"width": "420px"}}
        self._file = FileChooser(shell)
        self._file.dropdown.style, self._file.dropdown.layout = look["style"], look["layout"]
        self._name = widgets.Text(self._system.rpartition(":")[2], description="Run name", **look)
        self._judge = widgets.Text(
            description="Judge model", placeholder="such as ollama:NAME; blank for the default", **look
        )
        self._group = widgets.Text(
            description="Group by", placeholder="a column; blank to group copies", **look
        )
        narrow = {"style": {"description_width": "auto"}, "layout": {"width": "220px"}}
        self._limit = widgets.FloatText(1, step=0.5, description="Spending limit, $", **narrow)
        self._no_limit = widgets.Checkbox(description="No limit", indent=False, layout={"width": "auto"})
        widgets.dlink((self._no_limit, "value"), (self._limit, "disabled"))
        self._scorers = [
            widgets.Checkbox(name == "contains", description=name, indent=False, layout={"width": "auto"})
            for name in (*SCORERS, *own_scorers)
        ]
        scorers_label = widgets.HTML(panels.div("ll-muted", "Scorers", style="width:104px;text-align:right"))
        return [
            widgets.HTML(panels.heading(self._system, "Each run reads your files again.")),
            line(self._file.dropdown, self._name),
            line(scorers_label, *self._scorers),
            line(self._judge, self._limit, self._no_limit),
            line(self._group),
            self._file.form,
        ]

    def refresh(self, place: Place) -> None:
        self._file.refresh()
        self.set_empty(not (self._system and self._file.path))
        if entry_named(place.get("run"), self.workspace.entries()):
            self._bar.latest_run = place["run"]
        self.follow_runs()
        self._table.open_at(place)

    def follow_runs(self) -> None:
        entries = self.workspace.entries()
        entry = entry_named(self._bar.latest_run, entries)
        self._start.disabled = self._bar.is_busy
        self._compare.disabled = not (entry and entry.done and not entry.live and run_before(entry, entries))
        set_visible(self._results, entry is not None)
        if entry:
            run = self.workspace.run(entry)
            self._summary.value = panels.run_summary(entry, run)
            self._table.fill(traces_of(run)[::-1], "No case has finished yet.", entry.number)

    def _run(self) -> None:
        self._bar.update()  # Another tab may have started a run a moment ago.
        if self._bar.is_busy:
            return
        name, group = " ".join(self._name.value.split()), self._group.value.strip() or None
        scorers = [box.description for box in self._scorers if box.value]
        if not scorers:
            raise LooplabError("Tick at least one scorer.")
        if not name:
            raise LooplabError("Give the run a name.")
        check_group(self._file.load(), group)  # So that a bad file or column is refused at once.
        file, limit = str(self._file.path), None if self._no_limit.value else self._limit.value
        request = EvalRequest(self._system, file, scorers, name, limit, group, self._file.options)
        settings = {"LOOPLAB_HOME": str(self.workspace.store.parent)}
        if judge := self._judge.value.strip():
            settings["LOOPLAB_JUDGE_MODEL"] = judge
        self._bar.follow(EvalProcess(request, self.workspace.cwd, settings))
