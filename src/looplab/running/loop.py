"""The loop of a run: makes each try that is left, decides whether it counts, and stores its result."""

import contextvars
import gc
import math
import os
import signal
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from looplab import store
from looplab.calling import POLL_SECONDS, callers_loop
from looplab.datatypes import (
    Outage,
    ProviderUnavailable,
    Result,
    RunStopped,
    Spending,
    TryError,
    describe_error,
)
from looplab.display.words import one_line, visible
from looplab.redaction import hide_in_error
from looplab.running.planning import Planner, begin_or_resume
from looplab.running.trying import Job, Outcome, Runner
from looplab.tracing.capture import capturing
from looplab.tracing.ledger import Budget, Ledger, StoredCallLog
from looplab.tracing.model_files import ModelFiles, model_files_in
from looplab.tracing.prices import Price
from looplab.tracing.trace import SHARED_WORK, Fault, Status, ledger_in_use, running_tries, taking_stray_work

if TYPE_CHECKING:
    from concurrent.futures import Executor

FAULTS_IN_AN_OUTAGE = 5  # Tries in a row.
MANY_TRIES = 200
QUIET_SECONDS = 2.0  # Before a progress bar is shown.
Outcomes = Generator[Outcome, None, None]


class Interruption(RunStopped):
    """The stop that Ctrl-C causes."""


class Ending(NamedTuple):
    """A run as far as it got, its number in the store, and what stopped it early, if anything."""

    stored: store.StoredRun
    number: int | None
    stop: RunStopped | None


def run_plan(
    plan: store.Plan,
    planner: Planner,
    runner: Runner,
    *,
    prices: Mapping[str, Price],
    concurrency: int,
    save: bool,
    replay: bool,
    resume: bool = False,
    executor: "Executor | None" = None,
) -> Ending:
    """Makes every try that the plan still lacks."""
    path = store.store_path()
    with ExitStack() as until_the_end:
        number, writer, begun = None, None, store.StoredRun(plan, {}, None, Spending())
        if save:
            number, begun = _begin(plan, resume, until_the_end)
            writer = store.RunWriter(path, number, begun.plan, begun.discarded)
        plan, results = begun.plan, begun.results
        replies = store.Replies(path, number, others=replay) if resume or replay else None
        ledger = Ledger(
            StoredCallLog(writer, replies),
            Budget(plan.max_cost_usd, earlier=begun.spending),
            prices,
            ModelFiles(model_files_in(span for result in results.values() for span in result.trace)),
            outer=ledger_in_use(),
        )
        if writer:
            writer.why_stopped = partial(_why_stopped, ledger)
        schedule = Schedule(_jobs_left(begun, planner), ledger, begun)
        progress = until_the_end.enter_context(closing(Progress(plan, len(results))))
        if len(plan.cases) * plan.repeats >= MANY_TRIES and not gc.get_freeze_count():
            # As results pile up, the garbage collector would scan the whole program again and again.
            gc.freeze()
            until_the_end.callback(gc.unfreeze)
        until_the_end.enter_context(capturing())
        until_the_end.enter_context(taking_stray_work(ledger, runner.reads))
        until_the_end.enter_context(_stopping_at_ctrl_c(ledger))
        if caller := callers_loop.get():
            caller.on_cancel(partial(_abandon, ledger, Interruption("it was cancelled")))
        try:
            make_tries = _way_to_make_tries(runner, ledger, concurrency, executor, replies)
            for waiting in schedule.rounds():
                with closing(make_tries(waiting)) as outcomes:
                    for job, result, fault, _ in outcomes:
                        if result is None or not schedule.counts(job, result, fault):
                            continue
                        if result.case is not plan.cases[job.position]:  # The plan's has its secrets hidden.
                            result = replace(result, case=plan.cases[job.position])
                        results[job.position, job.repeat] = result
                        if writer:
                            if runner.reads.unsaved:
                                runner.reads.unsaved = False
                                writer.plan = planner.revised(plan)
                            writer.discarded = schedule.discarded
                            writer.add(job.position, result)
                        progress.advance()
            stop = ledger.stopped_by
        except KeyboardInterrupt:
            stop = _abandon(ledger, Interruption("it was interrupted"))
        except BaseException as error:
            stop = _abandon(ledger, RunStopped(describe_error(error)))
            raise
        finally:
            stopped = _why_stopped(ledger)
            try:
                plan = planner.revised(plan)
            finally:
                if writer:
                    writer.plan, writer.discarded = plan, schedule.discarded
                    writer.close(stopped)
    return Ending(store.StoredRun(plan, results, stopped, ledger.spending, schedule.discarded), number, stop)


def _begin(plan: store.Plan, resume: bool, locks: ExitStack) -> tuple[int, store.StoredRun]:
    """Stores a new run or finds the one to resume, and keeps any other command from resuming it meanwhile."""
    path, earlier = store.store_path(), None
    if resume:
        locks.enter_context(store.running_alone(path, repr(plan.name)))
        if earlier := store.find_run(path, plan.name):
            locks.enter_context(store.running_alone(path, f"@{earlier}"))
    number, begun = begin_or_resume(path, plan, resume)
    if number != earlier:
        locks.enter_context(store.running_alone(path, f"@{number}"))
    return number, begun


def _jobs_left(begun: store.StoredRun, planner: Planner) -> Iterable[Job]:
    as_given = {case.id: case for case in planner.cases}  # With their secrets, which the system needs.
    for repeat in range(begun.plan.repeats):
        for position, case in enumerate(begun.plan.cases):
            if (position, repeat) not in begun.results:
                yield Job(position, as_given[case.id], repeat)


def _abandon(ledger: Ledger, stop: RunStopped) -> RunStopped:
    """Stops the run without waiting for the tries that are still going on in other threads."""
    ledger.stop(stop)
    for trace in running_tries.copy():
        if trace.ledger is ledger:
            trace.status = Status.ABANDONED
    return stop


def _why_stopped(ledger: Ledger) -> str | None:
    stop = ledger.stopped_by
    return visible(hide_in_error(str(stop).rstrip("."))) if stop else None


@contextmanager
def _stopping_at_ctrl_c(ledger: Ledger) -> Iterator[None]:
    """Stops the run before the system sees Ctrl-C, since a bare `except:` would catch it and spend on."""
    usual = signal.getsignal(signal.SIGINT)
    if not callable(usual) or threading.current_thread() is not threading.main_thread():
        yield
        return

    def on_ctrl_c(number: int, frame: Any) -> None:
        try:
            usual(number, frame)
        except KeyboardInterrupt:
            _abandon(ledger, Interruption("it was interrupted"))
            raise

    signal.signal(signal.SIGINT, on_ctrl_c)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def _way_to_make_tries(
    runner: Runner,
    ledger: Ledger,
    concurrency: int,
    executor: "Executor | None",
    replies: store.Replies | None,
) -> Callable[[deque[Job]], Outcomes]:
    if executor is not None:
        from looplab.running.executors import Dispatcher

        return Dispatcher(executor, runner, ledger, concurrency, replies.by_case() if replies else {}).work
    if concurrency == 1:
        return partial(one_at_a_time, runner, ledger)
    return partial(several_at_once, runner, ledger, concurrency)


def one_at_a_time(runner: Runner, ledger: Ledger, waiting: deque[Job]) -> Outcomes:
    """Makes the tries in the caller's own thread, where debuggers and SQLite connections work."""
    while not ledger.stopped_by:
        try:
            job = waiting.popleft()
        except IndexError:  # Asking for the length first would not be safe where threads share the jobs.
            return
        yield contextvars.copy_context().run(runner.try_case, job, ledger)


def several_at_once(runner: Runner, ledger: Ledger, concurrency: int, waiting: deque[Job]) -> Outcomes:
    """Makes the tries in daemon threads. After a stop, tries in flight finish, since they are paid for."""
    finished: deque[Outcome | BaseException | None] = deque()  # None says that a thread has ended.
    wanted_now = threading.Event()

    def work() -> None:
        try:
            with capturing():  # After Ctrl-C this thread may outlast the run, and must then start no calls.
                for outcome in one_at_a_time(runner, ledger, waiting):
                    finished.append(outcome)
                    if outcome.fault:
                        wanted_now.set()
        except BaseException as error:
            finished.append(error)
        finished.append(None)
        wanted_now.set()

    working = min(concurrency, len(waiting))
    for _ in range(working):
        threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
    held: list[Outcome] = []
    while working or held:
        # Collected in batches: to wake this thread for each would slow the event loop that the tries share.
        wanted_now.wait(POLL_SECONDS)
        wanted_now.clear()
        while finished:
            item = finished.popleft()
            if isinstance(item, BaseException):
                raise item
            if item is None:
                working -= 1
            else:
                held.append(item)
        arrived, held = held, []
        for outcome in arrived:
            if any(worker.is_shared() for worker in outcome.possible_workers):
                yield _with_a_wrong_trace(outcome)
            elif any(worker.is_alive() for worker in outcome.possible_workers):
                held.append(outcome)  # Until it is known whether those workers are shared.
            else:
                yield outcome


def _with_a_wrong_trace(outcome: Outcome) -> Outcome:
    assert outcome.result
    errors = (*outcome.result.errors, TryError("scorer", f"the trace is incomplete: {SHARED_WORK}"))
    return outcome._replace(result=replace(outcome.result, scores={}, errors=errors))


class Schedule:
    """Decides which tries count. It never looks at a verdict, since that would bias the pass rate.

    A try in which a provider failed to answer is thrown away, and made again at the end. If that happens
    a second time while the provider works for other requests, it is the case's own fault, and the try counts.
    """

    def __init__(self, jobs: Iterable[Job], ledger: Ledger, begun: store.StoredRun) -> None:
        self.discarded = begun.discarded
        self._waiting, self._ledger, self._resumed = deque(jobs), ledger, bool(begun.results)
        self._set_aside: list[Job] = []
        self._first_fault_at: dict[tuple[int, int], float] = {}
        self._last_fault: Fault | None = None
        # Both of these are by the model's name.
        self._last_answered_at: dict[str, float] = {}  # When the latest request that got an answer was sent.
        self._faults_in_a_row: Counter[str] = Counter()

    def rounds(self) -> Iterable[deque[Job]]:
        """Yields all the jobs, and then the jobs that were set aside."""
        yield self._waiting
        if self._set_aside and not self._ledger.stopped_by:
            self._waiting, self._set_aside = deque(self._set_aside), []
            yield self._waiting
        if self._set_aside:
            self._declare_an_outage()

    def counts(self, job: Job, result: Result, fault: Fault | None) -> bool:
        answered = [span for span in result.trace if span.reply and not span.reply.replayed]
        for span in answered:
            self._faults_in_a_row[span.name] = 0
            sent_at = max(span.wall_time or 0, self._last_answered_at.get(span.name, 0))
            self._last_answered_at[span.name] = sent_at
        if fault is None:
            return True
        failed, place = fault.span, (job.position, job.repeat)
        # The code that made the call got over the fault, and went on to another call that was answered.
        went_on = any(span.number > failed.number and span.role == failed.role for span in answered)
        if first_fault_at := self._first_fault_at.get(place):
            works_for_others = self._resumed or self._last_answered_at.get(failed.name, 0) > first_fault_at
            if went_on or (works_for_others and not isinstance(fault.error, ProviderUnavailable)):
                return True
        self._first_fault_at[place], self._last_fault = time.time(), fault
        self._set_aside.append(job)
        self.discarded += 1
        if not went_on:
            self._faults_in_a_row[failed.name] += 1
        if self._faults_in_a_row[failed.name] >= FAULTS_IN_AN_OUTAGE:
            self._declare_an_outage()
        # Neighbouring cases are often alike, so a distant one tells a bad input from an outage.
        self._waiting.rotate(len(self._waiting) // 3)
        return False

    def _declare_an_outage(self) -> None:
        assert self._last_fault
        self._ledger.stop(Outage(f"the provider is not answering ({self._last_fault.error})"))


class Progress:
    """A progress bar that appears only once a run has gone on for a while."""

    def __init__(self, plan: store.Plan, done: int) -> None:
        self._name, self._total, self._done = plan.name, len(plan.cases) * plan.repeats, done
        # tqdm's own switch, which its notebook bar ignores.
        self._due = math.inf if os.environ.get("TQDM_DISABLE") else time.monotonic() + QUIET_SECONDS
        self._bar: Any = None

    def advance(self) -> None:
        self._done += 1
        if self._bar is not None:
            self._bar.update()
        elif time.monotonic() > self._due and self._done < self._total:
            from tqdm.auto import tqdm  # Slow to import, and most runs are over by now.

            watched = sys.stderr.isatty() or "ipykernel" in sys.modules
            self._bar = tqdm(
                desc=one_line(self._name, 30),
                total=self._total,
                initial=self._done,
                unit="case",
                leave=False,
                mininterval=0.2 if watched else 10,
            )

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
