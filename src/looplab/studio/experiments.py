"""The two screens for stored runs: Experiments shows one run among its data set's, and Compare shows two."""

from typing import Any

import ipywidgets as widgets

from looplab import store
from looplab.datatypes import LooplabError, Result
from looplab.display.words import command
from looplab.results import Comparison, Run, compare, rank
from looplab.results.comparison import Pair
from looplab.results.costs import NO_CALLS_SEEN
from looplab.studio import panels
from looplab.studio.controls import Screen, Shell, Table, classed, line, set_visible, stack
from looplab.studio.traces import TraceDetail, result_table
from looplab.studio.workspace import (
    Place,
    TracedResult,
    data_set_of,
    entry_named,
    label,
    run_before,
    traces_of,
    when,
)
from looplab.widgets import review
from looplab.widgets.reading import matches

MOST_BARS = 12
CHANGES = ("regressed", "improved", "unchanged")
PAIR_COLUMNS = {"Change": "96px", "Input": "2.5fr", "Expected": "1.2fr", "Before": "3fr", "After": "3fr"}
TONES = {"better": "good", "worse": "bad", "inconclusive": "warn"}
NO_RUNS = panels.advice(
    "No runs yet",
    "Run an eval from this folder, and press Refresh.",
    command("run", "bot.py:answer", "cases.csv"),
)
ONE_RUN = panels.advice(
    "Nothing to compare yet", "Change one thing, run the same cases again, and press Refresh."
)
NOTHING_TO_RANK = panels.advice(
    "There is no other run to rank", "Run another version on these cases, with the same scorers."
)


class Experiments(Screen):
    def __init__(self, shell: Shell, detail: TraceDetail) -> None:
        self._entries: list[store.RunEntry] = []
        self._run: Run
        self._charted: list[store.RunEntry] = []
        self._newest_shown = 0  # The screen moves to a new run only once.
        self._data_set = shell.dropdown("Data set", self._choose_data_set)
        self._run_number = shell.dropdown("Run", self._choose_run)
        self._summary, self._ranking = widgets.HTML(), widgets.HTML()
        self._filter = widgets.ToggleButtons(options=["All cases", "Failures", "Noted"])
        shell.on_change(self._filter, self._list)
        self._search = shell.search_box("Search cases and notes", self._list)
        self._table = result_table(shell, detail)
        top = line(self._data_set, self._run_number, shell.button("Side by side", self._rank))
        notes = shell.button("Note and tag failures", self._review)
        tools = line(self._filter, self._search, classed(widgets.Box(), "ll-grow"), notes)
        self._cases = stack(tools, self._table.view)
        super().__init__(shell, [top, self._summary, self._cases], NO_RUNS)

    def refresh(self, place: Place, *, may_move: bool = True) -> None:
        self._entries = entries = self.workspace.entries()
        self.set_empty(not entries)
        wanted = entry_named(place.get("run"), entries)
        if not entries:
            return
        if may_move and not wanted and entries[0].number != self._newest_shown:
            wanted, self._newest_shown = entries[0], entries[0].number
        names = {name: name for name in map(data_set_of, entries)}
        self.shell.set_options(self._data_set, names, wanted and data_set_of(wanted))
        self._choose_data_set(wanted.number if wanted else None)
        self._table.open_at(place, self._list_all)
        if show := {"ranking": self._rank, "notes": self._review}.get(place.get("view", "")):
            show()

    def place(self) -> Place:
        return {"run": str(self._run_number.value)} if self._run_number.value else {}

    def follow_runs(self) -> None:
        self.refresh({}, may_move=not self.place())

    def _runs_of_data_set(self) -> list[store.RunEntry]:
        return [entry for entry in self._entries if data_set_of(entry) == self._data_set.value]

    def _choose_data_set(self, wanted_run: int | None = None) -> None:
        runs = {f"{label(one)}, {when(one.started)}": one.number for one in self._runs_of_data_set()}
        self.shell.set_options(self._run_number, runs, wanted_run)
        self._choose_run()

    def _choose_run(self) -> None:
        entries = self._runs_of_data_set()
        index = [entry.number for entry in entries].index(self._run_number.value)
        self._run = run = self.workspace.run(entries[index])
        first = max(0, index + 1 - MOST_BARS)  # The newest runs, or as new as still includes the chosen one.
        self._charted = entries[first : first + MOST_BARS][::-1]
        figures = self.workspace.rate_and_interval
        chart = panels.bar_chart(
            [panels.bar(one, figures(one), one is entries[index]) for one in self._charted]
        )
        self._summary.value = panels.div("ll-stack", chart, panels.run_summary(entries[index], run))
        set_visible(self._cases, not run.look)
        self._list()

    def _list(self) -> None:
        self.workspace.notes.refresh()
        traces = [trace for trace in traces_of(self._run) if self._is_listed(trace.result)]
        key = (self._run.number, self._filter.value, self._search.value)
        self._table.fill(traces, "No case matches.", key)

    def _list_all(self) -> None:
        with self.shell.without_callbacks():
            self._filter.value, self._search.value = "All cases", ""
        self._list()

    def _is_listed(self, result: Result) -> bool:
        wanted = {"All cases": True, "Failures": not result.passed, "Noted": self.workspace.note_on(result)}
        texts = (result.id, result.expected, *self.workspace.texts_of(result))
        return bool(wanted[self._filter.value]) and matches(self._search.value, texts)

    def _rank(self) -> None:
        """Ranks the chart's complete runs that were scored as the chosen run was."""
        runs = [self.workspace.run(entry) for entry in self._charted if entry.complete]
        alike = [run for run in runs if not list(run.scoring.changes_since(self._run.scoring))]
        self._ranking.value = rank(alike)._repr_html_() if len(alike) > 1 else NOTHING_TO_RANK
        self.shell.show_overlay(self._ranking, {"view": "ranking"}, self._list)

    def _review(self) -> None:
        self.shell.show_overlay(review(self._run, self.workspace.notes.path), {"view": "notes"}, self._list)


class Compare(Screen):
    def __init__(self, shell: Shell, detail: TraceDetail) -> None:
        self._entries: dict[int, store.RunEntry] = {}
        self._change: Comparison
        self._detail, self._newest_shown = detail, 0
        self._before, self._after = (shell.dropdown(name, self._compare) for name in ("Before", "After"))
        self._summary = widgets.HTML()
        self._filter = shell.on_change(widgets.ToggleButtons(), self._list)
        self._table = Table(shell, PAIR_COLUMNS, _pair_cells, self._open, lambda pair: {"case": pair.id})
        self._cases = stack(self._filter, self._table.view)
        super().__init__(shell, [line(self._before, self._after), self._summary, self._cases], ONE_RUN)

    def refresh(self, place: Place, *, may_move: bool = True) -> None:
        entries = self.workspace.entries()
        before, after = (entry_named(place.get(side), entries) for side in ("before", "after"))
        self._entries = {entry.number: entry for entry in entries}
        self.set_empty(len(entries) < 2)
        if len(entries) < 2:
            return
        if may_move and not after and entries[0].number != self._newest_shown:
            after, self._newest_shown = entries[0], entries[0].number
        if after and not before:
            before = run_before(after, entries) or entries[1]
        options = {f"{label(entry)}, {data_set_of(entry)}": entry.number for entry in entries}
        for dropdown, entry in ((self._before, before), (self._after, after)):
            self.shell.set_options(dropdown, options, entry and entry.number)
        self._compare()
        if self._cases.layout.display != "none":
            self._table.open_at(place, self._list_all)

    def place(self) -> Place:
        sides = {"before": self._before.value, "after": self._after.value}
        return {side: str(number) for side, number in sides.items() if number}

    def follow_runs(self) -> None:
        shown = [self._entries.get(side.value) for side in (self._before, self._after)]
        if not all(entry and entry.complete for entry in shown):
            self.refresh({}, may_move=not self.place())

    def _compare(self) -> None:
        runs = [self.workspace.run(self._entries[side.value]) for side in (self._before, self._after)]
        set_visible(self._cases, False)
        try:
            self._change = change = compare(runs[0], runs[1])
        except LooplabError as problem:
            self._summary.value = panels.notice(str(problem), "warn", "Choose two runs of one data set.")
            return
        self._summary.value = _summary(change)
        if change.after.look:  # Sealed cases are never listed.
            return
        filters = {f"{kind.title()} {len(getattr(change, kind)):,}": kind for kind in CHANGES}
        self.shell.set_options(self._filter, {"All": "all", **filters})
        set_visible(self._cases, True)
        self._list()

    def _list(self) -> None:
        change, chosen = self._change, self._filter.value
        pairs = [pair for kind in CHANGES if chosen in ("all", kind) for pair in getattr(change, kind)]
        self._table.fill(pairs, "There are none.", (change.before.number, change.after.number, chosen))

    def _list_all(self) -> None:
        self.shell.set_options(self._filter, dict(self._filter.options), "all")
        self._list()

    def _open(self, pair: Pair, table: Table[Pair]) -> None:
        before = TracedResult(label(self._change.before), pair.before, {})
        self._detail.open(TracedResult(label(self._change.after), pair.after, {}), table, before)


def _summary(change: Comparison) -> str:
    """The verdict, and tiles of figures on the cases that both runs share."""
    runs = [change.before, change.after]
    some_left_out = change.added or change.removed or change.edited or change.unfinished
    if some_left_out and not change.after.look:  # A few sealed cases can't be looked at alone.
        shared = {pair.id for kind in CHANGES for pair in getattr(change, kind)}
        runs = [run.only(shared) for run in runs]
    was, now = (costs.shown() for costs in change.costs)
    per_case = {name: f"{was[name]} → {now[name]}" for name in was}
    tiles = [("Pass rate", " → ".join(change.figures), "")]
    if any(run.spent != NO_CALLS_SEEN for run in runs):  # Otherwise the count of calls says as much.
        small_print = f"per case: {per_case['cost']}; tokens {per_case['tokens']}"
        tiles.append(("Spent", " → ".join(run.spent for run in runs), small_print))
    tiles.append(("Model calls seen", " → ".join(f"{run.calls:,}" for run in runs), ""))
    tiles.append(("Time per case", per_case["median time"], f"95th percentile {per_case['95th percentile']}"))
    verdict, tone = f"Verdict: {change.verdict}", TONES.get(change.verdict, "plain")
    if change.verdict == "no clear difference":
        verdict += "; a change this size could be luck"
    means = [
        f"{name} mean {' → '.join(mean.figures)}: {mean.change}; {mean.verdict}"
        for name, mean in change.means.items()
    ]
    notice = panels.notice(verdict, tone, change.report().headline, *means, *change.caveats)
    return panels.div("ll-stack", notice, panels.tiles(tiles))


def _pair_cells(pair: Pair) -> list[Any]:
    if pair.gain > 0:
        change = panels.pill("↑ improved", "good")
    elif pair.gain < 0:
        change = panels.pill("↓ regressed", "bad")
    else:
        change = panels.pill("still passes" if pair.after.passed else "still fails")
    return [change, pair.input, pair.expected, panels.output(pair.before), panels.output(pair.after)]
