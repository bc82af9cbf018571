"""The bar above every screen. It shows each live run, whoever started it, and then how it ended."""

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import ipywidgets as widgets

from looplab import store
from looplab.datatypes import content_id
from looplab.display.words import counted
from looplab.studio import panels
from looplab.studio.controls import Shell, classed, line, set_visible
from looplab.studio.process import EvalOutcome, EvalProcess
from looplab.studio.workspace import label, progress

POLL_SECONDS = 0.5
REST_FACTOR = 4  # After drawing a large run, the thread rests for this many times as long as that took.
STUCK_SECONDS = 10  # For which a system may go on after its run has stopped.
# One for each store. Running a notebook's cell again makes a new Studio, which takes over the old one's run.
PROCESSES: dict[Path, EvalProcess] = {}


class Ending(NamedTuple):
    """How a run ended, in words."""

    headline: str
    tone: str
    details: list[str]


class RunBar:
    """Watches the store, and any process that this Studio has started."""

    def __init__(self, shell: Shell) -> None:
        self._shell, self._workspace = shell, shell.workspace
        self.latest_run: str | None = None  # The number of the latest run that a Studio started.
        self._process = PROCESSES.get(self._workspace.store)
        self._live: list[store.RunEntry] = []
        self._ending: Ending | None = None
        self._newest: int | None = None
        self._store_state: object = None
        self._screen_is_stale = False
        self._last_going_at = time.monotonic()
        self._headline, self.details = classed(widgets.HTML(), "ll-grow"), widgets.HTML()
        self._cancel = shell.button("Cancel", self._cancel_runs)
        self._dismiss = shell.button("Dismiss", self._forget_ending)
        self.view = classed(line(self._headline, self._cancel, self._dismiss), "ll-run-bar")
        self._draw()

    @property
    def is_busy(self) -> bool:
        return bool(self._process or self._live)

    def follow(self, process: EvalProcess) -> None:
        self._process = PROCESSES[self._workspace.store] = process
        self.latest_run, self._ending, self._last_going_at = None, None, time.monotonic()
        self.update()

    def watch(self) -> None:
        """Runs in a thread of its own, until the widget is closed and its run has ended."""
        rest, took = threading.Event(), 0.0
        while not rest.wait(max(POLL_SECONDS, REST_FACTOR * took)) and (self.view.comm or self._process):
            with self._shell.lock:
                began = time.monotonic()
                try:
                    self.update()
                except Exception as error:
                    self._shell.show_error(error)
                    if process := self._process:  # A run that can't be shown must not go on spending.
                        self._forget_process()
                        process.finish()
                        self._live, self._ending = (
                            [],
                            Ending("Stopped, since Studio could not read the run.", "bad", []),
                        )
                        self._draw()
                took = time.monotonic() - began

    def update(self) -> None:
        """Draws the bar, and the open screen, if anything has changed."""
        path, shell = self._workspace.store, self._shell
        has_ended = self._process is not None and self._process.wait(0) is not None
        state = store.held_locks(path), path.exists() and path.stat().st_mtime_ns, self._process, has_ended
        if state != self._store_state:
            self._store_state, self._screen_is_stale = state, self._store_state is not None
            self._read_runs(has_ended)
            self._draw()
        if self._process:
            self._stop_if_due(self._process)
        if self._screen_is_stale and shell.overlay_place is None:  # Nothing moves under someone who reads.
            self._screen_is_stale = False
            shell.screen.follow_runs()
            shell.show_address(is_a_move=False)

    def _read_runs(self, has_ended: bool) -> None:
        entries, process = self._workspace.entries(), self._process
        were_live = {entry.number for entry in self._live}
        new = {one.number for one in entries if self._newest is not None and one.number > self._newest}
        self._live, self._newest = [one for one in entries if one.live], entries[0].number if entries else 0
        changed = [one for one in entries if one.live or one.number in were_live or one.number in new]
        if any(entry.number not in were_live for entry in self._live):
            self._ending = None
        for entry in reversed(changed):
            if entry.mark:
                self.latest_run = str(entry.number)
        ended = [one for one in changed if not one.live and not (process and one.mark == process.mark)]
        if ended:
            self._ending = self._how_it_ended(ended[0], EvalOutcome(), cancelled=False)
        if not process:
            return
        # If the system itself calls evaluate(), those runs have the same mark, and a later number.
        own = next(
            (one for one in reversed(entries) if one.mark == process.mark and one.name == process.name), None
        )
        self.latest_run = str(own.number) if own else None
        if has_ended:
            self._forget_process()
            self._ending = self._how_it_ended(own, process.finish(), process.cancelled)

    def _how_it_ended(self, entry: store.RunEntry | None, outcome: EvalOutcome, cancelled: bool) -> Ending:
        word = "Cancelled" if cancelled else "Stopped"
        if entry is None:
            return Ending(f"{word} before the run began", "bad", (outcome.problem or "").splitlines())
        if not entry.complete:
            why = f"Why: {entry.stopped}." if entry.stopped else outcome.problem or f"Why: {panels.CRASHED}."
            headline = f"{word} {label(entry)}: {progress(entry)} results are kept"
            return Ending(headline, "warn", [] if cancelled else why.splitlines())
        if errors := [result.error for result in self._workspace.run(entry).results if result.error]:
            headline = f"Finished {label(entry)}, with {counted(len(errors), 'error')}"
            return Ending(headline, "warn", [f"The first error: {errors[0]}", *outcome.warnings])
        return Ending(f"Finished {label(entry)}", "good", outcome.warnings)

    def _forget_ending(self) -> None:
        self._ending = None
        self._draw()

    def _draw(self) -> None:
        """The headline stays in sight, and is about the live runs if there are any."""
        headline, tone, details = self._ending or Ending("", "plain", [])
        if self.is_busy:
            self.details.value = panels.notice(headline, tone, *details) if headline else ""
            runs = [f"{progress(entry)} done, in {label(entry)}" for entry in self._live]
            waiting = "Ending the run..." if self.latest_run else "Starting the run..."
            self._headline.value = panels.notice(f"Running: {'; '.join(runs)}" if runs else waiting)
        else:
            self.details.value = panels.notice("", tone, *details) if details else ""
            self._headline.value = panels.notice(headline, tone)
        set_visible(self.view, self.is_busy or bool(headline))
        set_visible(self._cancel, bool(self._process) or any(entry.mark for entry in self._live))
        set_visible(self._dismiss, not self.is_busy)
        # page.jinja looks for this class, and asks before the page is left.
        (self.view.add_class if self._process else self.view.remove_class)("ll-own-run")

    def _cancel_runs(self) -> None:
        if self._process:
            self._process.cancel()
            return
        for mark in {entry.mark for entry in self._live if entry.mark}:
            self._cancel_file(mark).touch()

    def _cancel_file(self, mark: str) -> Path:
        """Another tab makes this file, to ask the tab that started a run to cancel it."""
        return self._workspace.store.with_name(f"cancel-{content_id(mark)}")

    def _stop_if_due(self, process: EvalProcess) -> None:
        if self._cancel_file(process.mark).exists():
            process.cancel()
        if not any(entry.stopped and entry.mark == process.mark for entry in self._live):
            self._last_going_at = time.monotonic()
        elif time.monotonic() - self._last_going_at > STUCK_SECONDS:
            process.stop()  # As when it catches the refusal of every call, and tries again for ever.

    def _forget_process(self) -> None:
        assert self._process
        with suppress(OSError):
            self._cancel_file(self._process.mark).unlink()
        if PROCESSES.get(self._workspace.store) is self._process:
            del PROCESSES[self._workspace.store]
        self._process = None
