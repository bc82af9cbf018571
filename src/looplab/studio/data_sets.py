"""The Data sets screen, the form that says how to read a file, and the form that adds a case to one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from looplab.cases import CaseFile, load_cases
from looplab.cases.append import SUFFIXES, append_case
from looplab.cases.columns import how_to_name
from looplab.datatypes import Case, LooplabError, Result, as_text, content_id, is_chat, outermost
from looplab.display.files import json_if_nested
from looplab.studio import panels
from looplab.studio.controls import Screen, Shell, Table, classed, line, set_visible, stack
from looplab.studio.workspace import Place
from looplab.widgets.reading import matches

HOW_TO_READ = "How to read this file"
# The label of the box for each option of load_cases.
BOXES = {
    "input": "Input column",
    "expected": "Expected column",
    "id": "Id column",
    "conversation": "Conversation column",
    "sheet": "Sheet",
    "encoding": "Encoding",
}
COLUMNS = {"Input": "3fr", "Expected": "2fr", "Other columns": "2fr"}
NEW_FILE = "A new file"
NO_FILES = panels.advice(
    "No data sets yet",
    'Open any trace and press "Add to dataset", or save a CSV in this folder:',
    "input,expected\nHow long is the warranty?,2 years",
)


class DataSets(Screen):
    """The eval files near the working folder, as looplab reads them."""

    def __init__(self, shell: Shell) -> None:
        self._file = FileChooser(shell, self._list)
        self._search = shell.search_box("Search cases", self._list)
        self._notice, self._table = widgets.HTML(), Table(shell, COLUMNS, _case_cells)
        parts = [line(self._file.dropdown, self._search), self._file.form, self._notice, self._table.view]
        super().__init__(shell, parts, NO_FILES)

    def refresh(self, place: Place) -> None:
        self._file.refresh()
        self.set_empty(not self._file.path)
        if self._file.path:
            self._list()

    def _list(self) -> None:
        try:
            cases, query = self._file.load(), self._search.value
        except LooplabError as problem:
            self._notice.value = panels.notice(str(problem), "bad")
            self._table.fill([], "The file could not be read.", None)
            return
        notes = [_in_studio_words(note) for note in cases.notes]
        self._notice.value = panels.notice(notes[0], "plain", *notes[1:]) if notes else ""
        found = [case for case in cases if matches(query, (case.input, case.expected, *case.meta.values()))]
        self._table.fill(found, "No case matches.", (self._file.path, query))


def _case_cells(case: Case) -> list[Any]:
    others = "; ".join(f"{name}: {as_text(value)}" for name, value in case.meta.items() if as_text(value))
    return [case.input, case.expected, others]


class FileChooser:
    """A list of data sets, and a form for the options of load_cases. Every screen uses what was typed."""

    def __init__(self, shell: Shell, on_change: Callable[[], object] = lambda: None) -> None:
        self._shell, self._on_change = shell, on_change
        self.dropdown = shell.dropdown("Data set", self._choose)
        look = {"style": {"description_width": "130px"}, "continuous_update": False}
        self._boxes = {
            option: shell.on_change(
                widgets.Text(description=name, placeholder="automatic", **look), self._keep
            )
            for option, name in BOXES.items()
        }
        self.form = widgets.Accordion([line(*self._boxes.values())], titles=[HOW_TO_READ])

    @property
    def path(self) -> Any:
        return self.dropdown.value

    @property
    def options(self) -> dict[str, str]:
        return self._shell.workspace.reading_options.get(self.path, {})

    def refresh(self) -> None:
        self._shell.set_options(self.dropdown, self._shell.workspace.data_sets())
        self._show_options()

    def load(self) -> CaseFile:
        try:
            return load_cases(self.path, **self.options)
        except LooplabError as problem:
            self.form.selected_index = 0  # Opens the form.
            raise LooplabError(_in_studio_words(str(problem))) from None

    def _choose(self) -> None:
        self._show_options()
        self._on_change()

    def _show_options(self) -> None:
        with self._shell.without_callbacks():
            for option, box in self._boxes.items():
                box.value = self.options.get(option, "")

    def _keep(self) -> None:
        typed = {option: box.value.strip() for option, box in self._boxes.items() if box.value.strip()}
        self._shell.workspace.reading_options[self.path] = typed
        self._on_change()


def _in_studio_words(message: str, where: str = "") -> str:
    """Where a message from load_cases names an argument, names Studio's box for it instead."""
    for option, name in BOXES.items():
        message = message.replace(how_to_name(option), f"the box “{name}”, under “{HOW_TO_READ}”{where}")
    return message


class NewCaseForm:
    """Adds a trace's input to a data set, as a new case."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._drafts: dict[str, tuple[str, str]] = {}  # So that looking at another trace loses no typing.
        self._notice = widgets.HTML()
        look = {"style": {"description_width": "110px"}, "layout": {"width": "min(720px, 98%)"}}
        self._expected = widgets.Textarea(
            description="Expected", placeholder="a phrase that a right answer contains", **look
        )
        self._tools = widgets.Text(description="Expected tools", placeholder="none", **look)
        for box in (self._expected, self._tools):
            shell.on_change(box, self._keep_draft)
        self._file = widgets.Dropdown(description="Data set", style=look["style"])
        self._name = widgets.Text("from-traces.csv", placeholder="the new file's name")
        self._file.observe(lambda change: set_visible(self._name, change.new == NEW_FILE), "value")
        add = shell.button("Add to dataset", self._add, button_style="primary")
        title = widgets.HTML(panels.heading("Make it a case", "Edit these to what should have happened."))
        form = stack(title, self._expected, self._tools, line(self._file, self._name, add), self._notice)
        self.view = classed(form, "ll-card")

    def show(self, result: Result) -> None:
        self._input, self._draft_key = result.input, content_id([result.id, result.input])
        self._notice.value = ""
        expected = as_text(result.output if result.expected is None else result.expected)
        # The tools that `tool_selection` counts: not those that another tool, or a scorer, called.
        called = dict.fromkeys(span.name for span in outermost(result.trace, "tool") if span.role == "system")
        tools = as_text(result.meta.get("expected_tools", ", ".join(called)))
        if "expected_tools" not in result.meta and any(span.kind == "gap" for span in result.trace):
            self._notice.value = panels.notice("Part of the trace was not read, so check the tools.", "warn")
        with self._shell.without_callbacks():
            self._expected.value, self._tools.value = self._drafts.get(self._draft_key, (expected, tools))
        self._list_files()

    def _keep_draft(self) -> None:
        self._drafts[self._draft_key] = self._expected.value, self._tools.value

    def _list_files(self, wanted: Path | None = None) -> None:
        files = self._shell.workspace.data_sets()
        writable = {name: path for name, path in files.items() if path.suffix.lower() in SUFFIXES}
        self._shell.set_options(self._file, {NEW_FILE: NEW_FILE, **writable}, wanted)

    def _chosen_path(self) -> Path:
        if self._file.value != NEW_FILE:
            return Path(self._file.value)
        name: str = self._name.value.strip()
        if not name:
            raise LooplabError("Give the new file a name.")
        return (self._shell.workspace.folder / (name if "." in name else f"{name}.csv")).resolve()

    def _add(self) -> None:
        given, tools = self._input, {"expected_tools": self._tools.value.strip()}
        try:
            path = self._chosen_path()
            options = self._shell.workspace.reading_options.get(path)
            append_case(path, as_text(json_if_nested(given)), self._expected.value.strip(), tools, options)
        except LooplabError as problem:  # Shown here, since the top of the page may be out of sight.
            message = _in_studio_words(str(problem), " in Data sets")
            self._notice.value = panels.notice(message, "bad")
            return
        notes = []
        if isinstance(given, dict | list) and not is_chat(given):
            notes.append("The input is written as JSON, and your system will be given it as text.")
        file = self._shell.workspace.short_path(path)
        self._notice.value = panels.notice(f"Added to {file}", "good", *notes)
        self._list_files(path)
