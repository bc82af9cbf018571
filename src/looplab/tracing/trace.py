"""The trace of one try while it is being written, and how code finds the try that it works for."""

import itertools
import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from enum import Enum, auto
from typing import Any, NamedTuple

from looplab.calling import OWN_NAME, CallersLoop, callers_loop, is_on, thread_or_task
from looplab.datatypes import ProviderFault, Reads, RunStopped, Span, gap
from looplab.tracing.ledger import Ledger

SHARED_WORK = (
    "a tool or a model was called by a worker that several cases share, so the call can't be tied to one "
    "case. Make the call in the case's own thread or task, or hand it over through a queue.Queue, an "
    "asyncio.Queue or a ThreadPoolExecutor"
)
GRACE_SECONDS = 10  # For which a try may go on after its run has stopped, with no request in flight.
LINGERING_SECONDS = 0.5  # For which a try's own thread or task may outlive it.
_lock = threading.Lock()  # For the rare, brief changes that two threads of one try could make at once.


class Status(Enum):
    """How far a try has got."""

    RUNNING = auto()
    STOPPED = auto()  # It met a fault that stops the run, so it gives no result even if the system goes on.
    ABANDONED = auto()  # It timed out or was interrupted. Its code may still run, but may call no model.
    FINISHED = auto()


class Fault(NamedTuple):
    """A provider's failure to answer one request, and the span of that request."""

    error: ProviderFault
    span: Span


class UnreadCall(NamedTuple):
    """A call to a model whose reply looplab could not read."""

    number: int  # Of its span.
    may_call_tools: bool
    reported_by: set[int]  # The OpenTelemetry spans that were open around it, and may tell its cost.


class PossibleWorker(NamedTuple):
    """A thread or task that one try started, and that has called a tool or a model.

    If it outlives that try, it is a worker that serves other tries too.
    """

    thread_or_task: Any
    started_by: "Trace"

    def is_alive(self) -> bool:
        worker = self.thread_or_task
        return worker.is_alive() if isinstance(worker, threading.Thread) else not worker.done()

    def is_shared(self) -> bool:
        ended = self.started_by.ended_at
        return ended is not None and time.monotonic() - ended > LINGERING_SECONDS and self.is_alive()


class Trace:
    """The spans of one try so far, with its clock and its status."""

    def __init__(
        self, ledger: Ledger, case_id: str = "", repeat: int = 0, reads: Reads | None = None
    ) -> None:
        self.ledger, self.case_id, self.repeat, self.reads = ledger, case_id, repeat, reads
        self.status = Status.RUNNING
        self.is_setting_up = False  # Or cleaning up.
        self.id = ""  # Given with the first span, since most tries of a plain function have none.
        self.written: dict[int, Span] = {}
        self.unfinished: set[int] = set()
        self.joined: dict[int, int] = {}  # From the id of an OpenTelemetry span to its number here.
        self.gaps: dict[str, Span] = {}
        self.faults: dict[str, Fault] = {}  # By prompt, for each prompt that no provider has answered.
        self.unread_calls: list[UnreadCall] = []
        self.possible_workers: set[PossibleWorker] = set()  # Those that were at work during this try.
        self.ended_at: float | None = None
        self.replayed_seconds = 0.0
        self._started, self._waiting_since = time.perf_counter(), 0.0
        self._pauses, self._paused_since = 0, 0.0

    def stop(self, error: RunStopped) -> None:
        """Stops the run that this try belongs to."""
        if self.status is Status.RUNNING:
            self.status = Status.STOPPED
        self.ledger.stop(error)

    def end(self, status: Status = Status.FINISHED) -> None:
        if self.status is not Status.ABANDONED:
            self.status = status
        self.ended_at = time.monotonic()
        self.possible_workers.clear()  # Or each trace would keep the one before it in memory.
        self.ledger.release_holds_of(self)

    def is_worth_waiting_for(self) -> bool:
        """After a stop, a try may be waiting for a worker that the stop has killed, and so never end."""
        if self.status is Status.ABANDONED:
            return False
        if not self.ledger.stopped_by or self.ledger.budget.holds:  # A reply that is paid for is kept.
            return True
        self._waiting_since = self._waiting_since or time.monotonic()
        return self.status is Status.RUNNING and time.monotonic() - self._waiting_since < GRACE_SECONDS

    def active_seconds(self) -> float:
        """The time since the try began, without the time for which its clock was paused."""
        return (self._paused_since if self._pauses else time.perf_counter()) - self._started

    def clock(self) -> float:
        """The time that the try would have taken so far, had its replayed replies been live."""
        return self.active_seconds() + self.replayed_seconds

    @contextmanager
    def clock_paused(self) -> Iterator[None]:
        """Leaves out time that is not the system's, such as a wait for a rate limit."""
        with _lock:
            if not self._pauses:
                self._paused_since = time.perf_counter()
            self._pauses += 1
        try:
            yield
        finally:
            with _lock:
                if self._pauses == 1:
                    self._started += time.perf_counter() - self._paused_since
                self._pauses -= 1

    def open(self, kind: str, name: str, **fields: Any) -> Span:
        with _lock:
            self.id = self.id or os.urandom(16).hex()
            number = len(self.written)
            span = Span(
                kind,
                name,
                number=number,
                start=self.clock(),
                trace_id=self.id,
                wall_time=time.time(),
                **fields,
            )
            self.unfinished.add(number)
            self.written[number] = span
        return span

    def open_emitted_spans(self) -> set[int]:
        """The numbers of the system's own OpenTelemetry spans that have not ended."""
        return self.unfinished.intersection(self.joined.copy().values())

    def start_from(self, spans: Sequence[Span]) -> None:
        """Takes the spans of a log or an earlier run as its own, so that new spans follow them."""
        numbers: dict[int | None, int] = {span.number: place for place, span in enumerate(spans)}
        for place, span in enumerate(spans):
            if (span.number, span.parent) != (place, numbers.get(span.parent)):
                span = replace(span, number=place, parent=numbers.get(span.parent))
            self.written[place] = span
        if spans:
            self.id = spans[-1].trace_id
            self.replayed_seconds = max(span.start + span.seconds for span in spans)

    def spans(self) -> tuple[Span, ...]:
        if not (self.written or self.gaps):
            return ()
        spans = list(self.written.copy().values())  # Copied, since another thread may be adding one.
        for number in self.unfinished.copy():
            if number < len(spans):
                seconds = self.clock() - spans[number].start
                spans[number] = replace(spans[number], seconds=seconds, error="it did not finish")
        for missing in self.gaps.copy().values():
            spans.append(replace(missing, number=len(spans), trace_id=self.id))
        return tuple(spans)


class RequestsMade(set[tuple[str, int]]):
    """Numbers the times that a try makes the same request, so that five resamples are five replies."""

    def take(self, digest: str) -> int:
        with _lock:
            occurrence = next(number for number in itertools.count() if (digest, number) not in self)
            self.add((digest, occurrence))
        return occurrence


class Scope(NamedTuple):
    """Says which try the running code works for, and where in that try's trace it is."""

    trace: Trace
    requests: RequestsMade | None = None  # None outside a try, where a repeated request is the same request.
    role: str = "system"
    parent: int | None = None
    scorer: str | None = None  # The name of the scorer that is running, if one is.
    thread: int | None = None  # The thread that is known to work for this try alone.
    shared_with: tuple[Trace, ...] = ()  # Other tries that the work may be for.
    from_a_queue: bool = False  # The work is a job that this try put in a queue.

    def mark_if_shared(self, kind: str) -> None:
        """Tells the other tries of a span of this kind, if it might be theirs."""
        if kind == "function" or len(running_tries) < (1 if self.shared_with else 2):
            return
        if others := [trace for trace in self.shared_with if trace in running_tries]:
            for trace in (self.trace, *others):
                if kind == "model" or SHARED_WORK not in trace.gaps:
                    trace.gaps[SHARED_WORK] = gap(SHARED_WORK, may_cost=kind == "model")
        elif not self.from_a_queue and self.role == "system":
            worker = thread_or_task()
            is_thread = isinstance(worker, threading.Thread)
            name = worker.name if is_thread else worker.get_name()
            if name != OWN_NAME and not (is_thread and self.thread):
                for trace in running_tries.copy():
                    trace.possible_workers.add(PossibleWorker(worker, self.trace))


scope_variable: ContextVar[Scope | None] = ContextVar("looplab_scope", default=None)
running_tries: set[Trace] = set()
_open_runs: list[tuple[Ledger, RequestsMade, Reads, CallersLoop | None]] = []


@contextmanager
def taking_stray_work(ledger: Ledger, reads: Reads) -> Iterator[None]:
    """While this block lasts, calls that belong to no try count toward this ledger."""
    run = ledger, RequestsMade(), reads, callers_loop.get()
    _open_runs.append(run)
    try:
        yield
    finally:
        _open_runs.remove(run)


def own_scope() -> Scope | None:
    """The scope of the running code, if its try is still going on."""
    scope = scope_variable.get()
    if scope is None or scope.trace.status not in (Status.RUNNING, Status.STOPPED):
        return None
    if scope.role == "setup" and not scope.trace.is_setting_up:
        return scope._replace(role="system")  # A worker that the setup started now works for the system.
    return scope


def current_scope() -> Scope | None:
    """The scope in which the running code's calls are traced and paid for, or None outside any run.

    A worker that is older than the run, or has outlived the try that started it, could be working for any
    try. It gets a scope that pays from the run's ledger, and that is shared with every running try.
    """
    if scope := own_scope():
        return scope
    scope, runs = scope_variable.get(), _open_runs[-1:]
    is_abandoned = scope and scope.trace.status is Status.ABANDONED
    if scope and is_abandoned and (scope.thread == threading.get_ident() or not runs):
        return scope  # So that its calls are refused.
    if not runs:
        return None
    [(ledger, requests, reads, caller)] = runs
    # If a run goes on in another thread, the main thread is the user's own program and not a worker.
    # Under aevaluate, though, the system's own background tasks are there.
    if scope is None and threading.current_thread() is threading.main_thread() and not is_on(caller):
        return None
    stray = Trace(ledger, os.urandom(8).hex(), reads=reads)
    stray.status = Status.FINISHED  # So that no task or thread can inherit it.
    return Scope(stray, requests, shared_with=tuple(running_tries))


@contextmanager
def inside(scope: Scope | None) -> Iterator[None]:
    token = scope_variable.set(scope)
    try:
        yield
    finally:
        scope_variable.reset(token)


def ledger_in_use() -> Ledger | None:
    scope = own_scope()
    return scope.trace.ledger if scope else None


@contextmanager
def flagging_stops() -> Iterator[None]:
    """Makes a stop that passes through this block stop the run, even if the system then catches it."""
    try:
        yield
    except RunStopped as stop:
        if scope := current_scope():
            scope.trace.stop(stop)
        raise
