"""evaluate() and rescore(): each checks its arguments, plans a run, and says how it ended."""

import contextvars
import sys
import weakref
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from looplab.calling import callers_loop, is_on, refuse_to_block_the_loop
from looplab.cases import CaseFile, as_cases
from looplab.datatypes import Case, LooplabError, Outage, Result, RunPaused, RunStopped, Spending
from looplab.redaction import hide_in_error, remember_settings
from looplab.results.groups import check_group
from looplab.results.run import Run, as_run
from looplab.running import options
from looplab.running.loop import Ending, Interruption, run_plan
from looplab.running.planning import Planner
from looplab.running.sealing import SealedCases, take_a_look
from looplab.running.trying import Answer, Runner, Setup, System
from looplab.scorers.base import ScorerFunction, name_of
from looplab.tracing.prices import Price

if TYPE_CHECKING:
    from concurrent.futures import Executor

EXECUTOR_CONCURRENCY = 16
# Runs the cases with these ids once more, under this spending cap.
RunAgain = Callable[[Container[str], float | None], Run]
# Kept apart from each run, which must stay plain data that can be stored and pickled.
ways_to_run_again: "weakref.WeakKeyDictionary[Run, RunAgain]" = weakref.WeakKeyDictionary()


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, passed on so that it also stops the loop or notebook around the run."""

    def __init__(self, run: Run) -> None:
        kept = f" load_run({run.name!r}) opens it, and resume=True finishes it."
        kept = kept if run.number and not run.look else ""
        super().__init__(f"Stopped with {len(run.results)} results.{kept}")
        self.run = run

    def _render_traceback_(self) -> list[str]:
        return [str(self)]  # IPython shows this in place of the library's insides.


class Stopped(RunStopped):
    """The cause of a stop, with the run as far as it got."""

    def __init__(self, cause: RunStopped, run: Run) -> None:
        kept = (
            f" The {len(run.results)} results so far are kept, to resume."
            if run.number and run.results
            else ""
        )
        super().__init__(hide_in_error(f"{cause}{kept}"))
        self.cause, self.run = cause, run


def evaluate(
    system: System | None,
    cases: Iterable[Case] | SealedCases,
    *,
    name: str | None = None,
    scorers: Sequence[ScorerFunction] | None = None,
    setup: Setup | None = None,
    concurrency: int | None = None,
    dataset: str | None = None,
    tags: Mapping[str, object] | None = None,
    repeats: int = 1,
    group: str | None = None,
    timeout: float | None = None,
    max_cost_usd: float | None = None,
    prices: Mapping[str, Price] | None = None,
    resume: bool = False,
    replay: bool = False,
    output: str | None = None,
    save: bool = True,
    executor: "Executor | None" = None,
) -> Run:
    """Runs a system on every case, scores each output, stores the run, and returns it.

    The system is any function, plain or async, that takes a case's input. A case passes when every scorer
    passes. A case that raises an error counts as not passed.

    Args:
        system: The function to test. Give None to score logs, or the answers in the column `output`.
        cases: From `load_cases` or `seal`, or a list of `Case`.
        name: The run's name, for `load_run` and reports. The default is the function's name.
        scorers: Functions that grade an attempt. The default is `[scorers.exact]`.
        setup: A function of the case that makes a fresh state for each try. The system gets the state as
            its second argument, and scorers get it as `attempt.state`.
        concurrency: How many cases run at once.
        dataset: A label for the cases. The default is their file's name.
        tags: Labels that are kept with the run, such as {"model": "small"}.
        repeats: How many tries each case gets.
        group: A column. Cases that share a value in it count as one piece of evidence.
        timeout: The seconds that the system has for one case.
        max_cost_usd: A cap on what calls to models may spend.
        prices: By a model's name, dollars for a million input tokens and a million output tokens.
        resume: True finishes the latest run of this name.
        replay: True uses stored replies in place of live ones, wherever the request is the same.
        output: With no system, the column that holds the answers.
        save: False leaves the store alone.
        executor: A `concurrent.futures` executor, whose workers then run the cases.

    Example:
        >>> from looplab import Case, evaluate
        >>> def route(ticket):
        ...     return "billing" if "refund" in ticket else "tech"
        >>> cases = [Case("I want a refund", "billing"), Case("I was charged twice", "billing")]
        >>> run = evaluate(route, cases)
        >>> run.pass_rate, run.failures[0].input
        (0.5, 'I was charged twice')
    """
    refuse_to_block_the_loop()
    test = None
    if isinstance(cases, SealedCases):
        test, cases = cases, cases._cases
    cases = as_cases(cases, output)
    given = options.checked_cases(cases)
    if system is None and output is None and any(case.log for case in given):
        output = "output"  # Where load_traces puts each answer.
    options.check_system(system, output, given, setup)
    check_group(given, group)
    if executor is not None:
        options.check_executor(executor)
    if concurrency is None:
        concurrency = 1 if executor is None else EXECUTOR_CONCURRENCY
    options.check_numbers(concurrency, repeats, timeout, max_cost_usd)
    prices = options.checked_prices(prices)
    runner = Runner(system, output, options.named_scorers(scorers, given), timeout, setup)
    if resume and not save:
        raise LooplabError("resume=True reads the store, so it can't go with save=False.")
    if dataset is None:
        dataset = _data_set_name(cases.path) if isinstance(cases, CaseFile) else ""
    logs = "logs" if system is None and given[0].log else None
    name = options.checked_name(name or logs or output or name_of(system))

    remember_settings()
    planner = Planner(runner, given, describe_system=save or test is not None)
    plan = planner.plan(name, dataset, repeats, group, max_cost_usd, options.checked_tags(tags))
    make_run = partial(
        run_plan,
        plan,
        planner,
        runner,
        prices=prices,
        concurrency=concurrency,
        replay=replay,
        executor=executor,
    )
    if test is not None:
        return _finished(take_a_look(test, plan, partial(make_run, save=False)))
    run, caller = _finished(make_run(save=save, resume=resume)), callers_loop.get()

    def run_again(ids: Container[str], cap: float | None) -> Run:
        if is_on(caller):
            raise LooplabError(
                "After aevaluate, write `await asyncio.to_thread(gate, run, ..., retry=True)`."
            )
        some = Planner(runner, [case for case in given if case.id in ids], describe_system=False)
        short_plan = some.plan(plan.name, plan.dataset, 1, None, cap, {})
        context = contextvars.copy_context()
        context.run(callers_loop.set, caller)
        settings = {**make_run.keywords, "save": False}
        return _finished(context.run(run_plan, short_plan, some, runner, **settings), quietly=True)

    if system is not None:
        ways_to_run_again[run] = run_again
    return run


def rescore(
    run: Run | str | int,
    scorers: Sequence[ScorerFunction],
    *,
    name: str | None = None,
    concurrency: int = 1,
    max_cost_usd: float | None = None,
    prices: Mapping[str, Price] | None = None,
    replay: bool = False,
    save: bool = True,
) -> Run:
    """Scores a run's outputs again with other scorers, as a new run. It never calls the system.

    The new run keeps the outputs, traces, times and cost of the system. The other options are those of
    `evaluate`, and `max_cost_usd` caps only what the new scorers spend.

    Example:
        >>> from looplab import Case, evaluate, rescore, scorers
        >>> run = evaluate(lambda question: "It is Paris.", [Case("The capital of France?", "Paris")])
        >>> run.pass_rate, rescore(run, [scorers.contains]).pass_rate
        (0.0, 1.0)
    """
    refuse_to_block_the_loop()
    old = as_run(run)
    old.refuse_if_sealed()
    if not old.complete:
        raise LooplabError(f"{old.name!r} is incomplete. Resume it, and then score it again.")
    options.check_numbers(concurrency, old.repeats, None, max_cost_usd)
    prices = options.checked_prices(prices)
    answers = {(result.id, result.repeat): _stored_answer(result, old) for result in old.results}
    runner = Runner(None, old.output, options.named_scorers(scorers, old.cases), answers=answers)
    remember_settings()
    planner = Planner(runner, old.cases, describe_system=False)
    name = options.checked_name(name or f"{old.name} rescored")
    plan = replace(
        planner.plan(name, old.dataset, old.repeats, old.group, max_cost_usd, old.tags),
        earlier_spending=Spending.of(span for answer in answers.values() for span in answer.trace),
        rescored=True,
    )
    return _finished(
        run_plan(plan, planner, runner, prices=prices, concurrency=concurrency, save=save, replay=replay)
    )


def _stored_answer(result: Result, run: Run) -> Answer:
    """A result without what its scorers added to it."""
    trace = tuple(span for span in result.trace if span.role != "scorer")
    errors = tuple(error for error in result.errors if error.stage != "scorer")
    was_timed = run.output is None or (trace and result.seconds)
    return Answer(result.output, result.seconds if was_timed else None, errors, trace)


def _finished(ending: Ending, *, quietly: bool = False) -> Run:
    """Raises if the run was stopped, and prints what there is to warn of."""
    run, stop = Run.of(ending.stored, ending.number), ending.stop
    if isinstance(stop, Interruption):
        raise Interrupted(run)
    if stop and not isinstance(stop, RunPaused):
        raise Stopped(stop, run)
    if quietly:
        return run
    if isinstance(stop, Outage) and not run.complete:
        way_on = "Run it again" if run.look else "Resume it"
        print(f"Warning: {run.name} is incomplete, since {run.stopped}. {way_on} later.", file=sys.stderr)
    for warning in run.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    return run


def _data_set_name(path: Path) -> str:
    """The file's path from here. Its name alone is not enough, since many folders hold a cases.csv."""
    whole, here = path.resolve(), Path.cwd().resolve()
    return (whole.relative_to(here) if whole.is_relative_to(here) else whole).as_posix()
