"""The Traces screen, and the overlay that shows one trace in full."""

from collections.abc import Iterator
from typing import Any

import ipywidgets as widgets

from looplab import store
from looplab.datatypes import Result
from looplab.display.words import one_line
from looplab.studio import panels
from looplab.studio.controls import Screen, Shell, Table, line, set_visible
from looplab.studio.data_sets import NewCaseForm
from looplab.studio.workspace import Place, TracedResult, entry_named, label, traces_of
from looplab.widgets.controls import TO_THE_TOP, FormSlot, NoteForm, reading_view
from looplab.widgets.notes import blank_note
from looplab.widgets.reading import matches

EVERYTHING, OUTSIDE = "Everything", "Outside evals"
COLUMNS = {"Result": "86px", "From": "1.4fr", "Input": "3fr", "Output": "3fr", "Steps": "2.2fr"}
RESULT_COLUMNS = {"Result": "70px", "Input": "3fr", "Expected": "1.5fr", "Output": "3fr", "Scores": "2fr"}
NO_TRACES = panels.advice(
    "No traces yet",
    "Each case of an eval leaves a trace. To keep traces of other calls too, start your program with:",
    "import looplab\nlooplab.record_traces()",
)


class TraceDetail:
    """One trace in full, with its note, and buttons for the previous and next rows of its table."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._table: Table[Any]
        self._card, self._note_title, self._position = widgets.HTML(), widgets.HTML(), widgets.HTML()
        self._verdict, self._slot, self._new_case = widgets.HTML(), FormSlot(), NewCaseForm(shell)
        self._previous = shell.button("Previous case", lambda: self._table.open(self._table.opened - 1))
        self._next = shell.button("Next case", lambda: self._table.open(self._table.opened + 1))
        moves = line(self._previous, self._next, self._position)
        beside = [moves, self._verdict, self._note_title, self._slot.view]
        self._view = reading_view([self._card, self._new_case.view], beside)

    def open(self, trace: TracedResult, table: Table[Any], before: TracedResult | None = None) -> None:
        """`before` is an earlier run's try at the same case, to show beside this one."""
        self._table, result = table, trace.result
        # First, so that the previous case's form never shows beside this one.
        self._show_note(result, f"Your note on {trace.source}" if before else "Your note")
        cards = [panels.trace_card(one.source, one.result) for one in (before, trace) if one]
        self._card.value = TO_THE_TOP + panels.div("ll-sides", *cards)
        why = panels.muted(one_line(result.reason, 140))
        self._verdict.value = panels.div("ll-heading", panels.verdict(result), panels.scores(result)) + why
        self._position.value = panels.muted(f"{table.opened + 1:,}{table.of_total}")
        self._previous.disabled, self._next.disabled = table.opened == 0, not table.has(table.opened + 1)
        self._new_case.show(result)
        self._shell.show_overlay(self._view, table.opened_place, table.scroll_to_opened)

    def _show_note(self, result: Result, title: str) -> None:
        notes, blank = self._shell.workspace.notes, blank_note(result.case, result.output)
        notes.refresh()

        def show_title() -> None:
            file = self._shell.workspace.short_path(notes.path)
            status = f"Saved in {file}" if notes.on(blank) else "It is saved as you type."
            self._note_title.value = panels.heading(title, status)

        form = NoteForm(notes, blank, (), show_title)
        set_visible(form.expected, False)  # The form for a new case has a box of the same name.
        self._slot.put(form)
        show_title()


def result_table(shell: Shell, detail: TraceDetail) -> Table[TracedResult]:
    """A table for one run's results."""

    def cells(trace: TracedResult) -> list[Any]:
        result = trace.result
        output = panels.output(result, shell.workspace.note_on(result))
        return [panels.verdict(result), result.input, result.expected, output, panels.scores(result)]

    return Table(shell, RESULT_COLUMNS, cells, detail.open)


class Traces(Screen):
    """Every call that was recorded outside an eval, and then every try, from the newest run first."""

    def __init__(self, shell: Shell, detail: TraceDetail) -> None:
        self._entries: list[store.RunEntry] = []
        self._source = shell.dropdown("From", self._list)
        self._search = shell.search_box("Search traces and notes", self._list)
        self._table = Table(shell, COLUMNS, self._cells, detail.open)
        super().__init__(shell, [line(self._source, self._search), self._table.view], NO_TRACES)

    def refresh(self, place: Place) -> None:
        self._entries = self.workspace.entries()
        self.set_empty(not self._entries and not any(self.workspace.outside_traces()))
        runs = {label(entry): entry.number for entry in self._entries}
        self.shell.set_options(self._source, {EVERYTHING: EVERYTHING, OUTSIDE: OUTSIDE, **runs})
        self._list()
        self._table.open_at(place, lambda: self._list_all(entry_named(place.get("run"), self._entries)))

    def _list_all(self, entry: store.RunEntry | None) -> None:
        with self.shell.without_callbacks():
            self._source.value, self._search.value = entry.number if entry else OUTSIDE, ""
        self._table.fill(list(self._traces()), "No trace matches.", None)

    def _list(self) -> None:
        query = self._search.value
        self.workspace.notes.refresh()
        found = (trace for trace in self._traces() if matches(query, self._searched_texts(trace.result)))
        self._table.fill(found, "No trace matches.", (self._source.value, query, len(self._entries)))

    def _traces(self) -> Iterator[TracedResult]:
        source = self._source.value
        if source in (EVERYTHING, OUTSIDE):
            yield from self.workspace.outside_traces()
        for entry in self._entries:
            if source in (EVERYTHING, entry.number):
                yield from traces_of(self.workspace.run(entry))

    def _searched_texts(self, result: Result) -> Iterator[Any]:
        yield from self.workspace.texts_of(result)
        for span in result.trace:
            yield from (span.name, span.arguments, span.result, span.error)

    def _cells(self, trace: TracedResult) -> list[Any]:
        result = trace.result
        steps = []
        for span in result.trace:
            names = {"model": "model", "tool": span.name, "gap": "(not read)"}
            if span.role == "system" and span.kind in names:
                steps.append(names[span.kind])
        output = panels.output(result, self.workspace.note_on(result))
        return [panels.verdict(result), trace.source, result.input, output, " → ".join(steps)]
