"""What Studio reads: the store, and the data sets near the working folder."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from looplab import store
from looplab.cases.files import SUFFIXES
from looplab.datatypes import Case, LooplabError, Result, Span, TryError
from looplab.display.words import counted
from looplab.redaction import hide_in_trace, remember_settings
from looplab.results.run import Run, read_run
from looplab.store.notes import Note
from looplab.widgets.notes import Notes, blank_note

# Most JSON and YAML files in a project are not cases, so one is listed only if its path has one of these.
CASE_WORDS = ("case", "eval", "data", "test", "question", "ticket", "golden", "dev")
NOTES_AND_RECORDINGS = (b'{"notes_format": ', b'{"format": 1, "key": ')  # How those files begin.
CACHED_RUNS = 8
Place = dict[str, str]  # The part of an address that says what a screen shows, such as its run and its case.


class TracedResult(NamedTuple):
    """One try in a run, or one call that was recorded outside an eval."""

    source: str
    result: Result
    stored_as: Place  # The number of its run, or of its trace.

    @property
    def place(self) -> Place:
        if "trace" in self.stored_as:
            return self.stored_as
        repeat = {"try": str(self.result.repeat + 1)} if self.result.repeat else {}
        return {**self.stored_as, "case": self.result.id, **repeat}


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder, self.cwd, self.store = folder, Path.cwd(), store.store_path()
        self._cached_run = lru_cache(CACHED_RUNS)(lambda entry: read_run(self.store, entry.number))
        # A chart needs many runs' confidence intervals, and each takes a whole run to work out.
        self.rate_and_interval = cache(self._rate_and_interval)
        self.notes = Notes(folder / "notes.jsonl")
        self.reading_options: dict[Path, dict[str, str]] = {}  # For load_cases, by file.

    def note_on(self, result: Result) -> Note | None:
        """The note as of the last notes.refresh(). A table calls that once, and not for each row."""
        if result.id not in self.notes.case_ids:
            return None
        return self.notes.on(blank_note(result.case, result.output))

    def texts_of(self, result: Result) -> list[Any]:
        """The parts of a result and of its note that every search looks in."""
        texts = [result.input, result.output, result.error]
        if note := self.note_on(result):
            texts += [note.note, note.expected, *note.tags]
        return texts

    def entries(self) -> list[store.RunEntry]:
        return store.list_runs(self.store)

    def run(self, entry: store.RunEntry) -> Run:
        return read_run(self.store, entry.number) if entry.live else self._cached_run(entry)

    def _rate_and_interval(self, entry: store.RunEntry) -> tuple[float, tuple[float, float]] | None:
        part = finished_part(self.run(entry))
        return (part.pass_rate, part.interval) if part else None

    def outside_traces(self) -> Iterator[TracedResult]:
        remember_settings()
        for stored in store.read_traces(self.store):
            spans = hide_in_trace(stored.spans)  # An older store may hold secrets in its error messages.
            root = spans[0]
            given, answer = _input_and_output(root)
            errors = () if root.error is None else (TryError("system", root.error),)
            result = Result(Case(given), answer, {}, errors, root.seconds, 0, spans)
            yield TracedResult(f"Outside evals, {when(stored.ended)}", result, {"trace": str(stored.number)})

    def data_sets(self) -> dict[str, Path]:
        """The files of cases, by their short paths. It looks one folder deep."""
        found = {
            path.resolve()
            for folder in (self.cwd, self.folder)
            for pattern in ("[!.~]*", "[!.]*/[!.~]*")
            for path in folder.glob(pattern)
            if path.suffix.lower() in SUFFIXES and path.is_file() and _is_for_cases(path, folder)
        }
        return dict(sorted((self.short_path(path), path) for path in found))

    def short_path(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.cwd) if path.anchor == self.cwd.anchor else path).as_posix()


def when(stamp: str) -> str:
    return f"{stamp[:16].replace('T', ' ')} UTC"


def label(run: Run | store.RunEntry) -> str:
    return f"{run.name} @{run.number}"


def traces_of(run: Run) -> list[TracedResult]:
    """A run's tries. A run on sealed cases holds only placeholders, so it gives none."""
    source, stored_as = label(run), {"run": str(run.number)}
    return [] if run.look else [TracedResult(source, result, stored_as) for result in run.results]


def finished_part(run: Run) -> Run | None:
    """The part of a run that has results, if any. Of repeats, it has the rounds that were finished."""
    if run.complete:
        return run
    rounds = max(1, min(map(len, run.tries.values())))
    results = [result for tries in run.tries.values() for result in tries[:rounds]]
    if not results or run.look:  # A figure for a few sealed cases would give those cases away.
        return None
    return replace(run, repeats=rounds, results=results).only({result.id for result in results})


def entry_named(number: str | None, entries: list[store.RunEntry]) -> store.RunEntry | None:
    """The run whose number is in an address, or None if the address has none."""
    entry = next((entry for entry in entries if str(entry.number) == number), None)
    if number and not entry:
        raise LooplabError(f"There is no run @{number} in this store.")
    return entry


def progress(entry: store.RunEntry) -> str:
    return f"{entry.done:,} of {entry.total * entry.repeats:,}"


def data_set_of(entry: store.RunEntry) -> str:
    return entry.dataset or f"Unnamed, {counted(entry.total, 'case')}"


def run_before(entry: store.RunEntry, entries: list[store.RunEntry]) -> store.RunEntry | None:
    """The latest earlier run on the same data set, and a complete one if there is any."""
    earlier = [one for one in entries if one.number < entry.number and data_set_of(one) == data_set_of(entry)]
    return max(earlier, key=lambda one: (one.complete, one.number), default=None)


def _is_for_cases(path: Path, folder: Path) -> bool:
    if path.suffix.lower() in (".json", ".yaml", ".yml"):
        return any(word in str(path.relative_to(folder)).lower() for word in CASE_WORDS)
    with suppress(OSError), path.open("rb") as file:
        return not file.read(40).startswith(NOTES_AND_RECORDINGS)
    return True  # It can't be read. List it, so that choosing it shows why.


def _input_and_output(root: Span) -> tuple[Any, Any]:
    """A call's input and output, as a case would hold them."""
    if root.kind == "model":
        turns = [turn for turn in (root.request or {}).get("messages", ()) if turn["role"] != "system"]
        given = turns[0].get("content") if len(turns) == 1 else turns
        return given, root.reply.text if root.reply else None
    arguments = root.arguments or {}
    if len(arguments) == 1 or (arguments and root.kind == "retrieval"):  # A search's first one is its query.
        return next(iter(arguments.values())), root.result
    return arguments, root.result
