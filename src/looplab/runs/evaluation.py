"""evaluate(): plans a run, works through it, and keeps every result."""

import linecache
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from looplab import store
from looplab.calling import refuse_to_block_the_loop
from looplab.cases import CaseFile
from looplab.display.words import visible
from looplab.records import Case, LooplabError, Result, canonical, content_id, describe_error
from looplab.runs import options
from looplab.runs.attempts import Trial
from looplab.runs.progress import Progress
from looplab.runs.run import Run
from looplab.runs.workers import work_through
from looplab.scorers.base import ScorerFunction, name_of

Done = dict[tuple[int, int], Result]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, passed on so that it also stops the loop or notebook around the run."""

    def __init__(self, run: Run) -> None:
        kept = f" load_run({run.name!r}) opens it, and resume=True finishes it." if run.number else ""
        super().__init__(f"Stopped with {len(run.results)} results.{kept}")
        self.run = run

    def _render_traceback_(self) -> list[str]:
        return [str(self)]  # IPython shows this in place of the library's insides.


def evaluate(
    system: Callable[[Any], Any] | None,
    cases: Iterable[Case],
    *,
    name: str | None = None,
    scorers: Sequence[ScorerFunction] | None = None,
    concurrency: int = 1,
    dataset: str | None = None,
    repeats: int = 1,
    timeout: float | None = None,
    resume: bool = False,
    output: str | None = None,
    save: bool = True,
) -> Run:
    """Calls `system(case.input)` on every case, scores each output, and stores the run.

    The system and the scorers may be plain or async functions. `timeout` is the seconds that the
    system has for one case. `resume` finishes the latest run of this name. With no system,
    `output` names the column that holds the answers. `save=False` leaves the store alone.
    """
    refuse_to_block_the_loop()
    planned = options.checked_cases(cases)
    options.check_system(system, output, planned)
    options.check_numbers(concurrency, repeats, timeout)
    trial = Trial(system, output, options.named_scorers(scorers, planned), timeout)
    if resume and not save:
        raise LooplabError("resume=True reads the store, so it can't go with save=False.")
    if dataset is None:
        dataset = cases.path.name if isinstance(cases, CaseFile) else ""
    name = visible(str(name or output or name_of(system)))
    if name.startswith("@"):
        raise LooplabError("A run's name can't start with @, which marks a run's number.")
    plan = store.Plan(name, dataset, planned, tuple(trial.scorers), repeats, _digest(system))

    path = store.store_path()
    number = store.find_run(path, name) if resume else None
    if number is not None and (resumed := _resumed(store.read_run(path, number), plan)):
        return _finish(resumed[0], trial, concurrency, resumed[1], path, number)
    return _finish(plan, trial, concurrency, {}, path, store.create_run(path, plan) if save else None)


def _digest(system: Any) -> str:
    """Changes with the system's name, and with the file or notebook cell that defines it."""
    function = getattr(system, "func", system)
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    if code:
        linecache.checkcache(code.co_filename)
    return content_id([name_of(system), linecache.getlines(code.co_filename) if code else None])


def _resumed(stored: store.StoredRun, plan: store.Plan) -> tuple[store.Plan, Done] | None:
    """The plan and results to go on from, or None if the stored run has nothing to offer."""

    def content(cases: Sequence[Case]) -> dict[str, list[str]]:
        return {
            case.id: [canonical(part) for part in (case.input, case.expected, case.meta)] for case in cases
        }

    for part, before, now in (
        ("cases", content(stored.plan.cases), content(plan.cases)),
        ("scorers", stored.plan.scorers, plan.scorers),
        ("repeats", stored.plan.repeats, plan.repeats),
    ):
        if before != now:
            raise LooplabError(f"Can't resume {plan.name!r}: its {part} have changed. Run it afresh.")
    complete = len(stored.results) == len(stored.plan.cases) * stored.plan.repeats
    if complete and stored.plan.system != plan.system:
        return None
    if complete:
        print(f"{plan.name} was already complete, so nothing was run again.", file=sys.stderr)
    elif stored.results and stored.plan.system != plan.system:
        print(
            f"Warning: the system has changed since {plan.name} stopped, and the first "
            f"{len(stored.results)} results are the older one's.",
            file=sys.stderr,
        )
    # The stored order, but the caller's own objects, which may be more than JSON.
    live = {case.id: case for case in plan.cases}
    cases = tuple(live[case.id] for case in stored.plan.cases)
    return replace(stored.plan, cases=cases), stored.results


def _finish(
    plan: store.Plan, trial: Trial, concurrency: int, done: Done, path: Path, number: int | None
) -> Run:
    jobs = [
        (position, case, repeat)
        for repeat in range(plan.repeats)
        for position, case in enumerate(plan.cases)
        if (position, repeat) not in done
    ]
    writer = None if number is None else store.ResultWriter(path, number)
    progress = Progress(plan.name, len(done) + len(jobs), len(done))
    stopped = None
    try:
        for position, result in work_through(trial, jobs, concurrency):
            done[position, result.repeat] = result
            if writer:
                writer.add(position, result)
            progress.advance()
    except KeyboardInterrupt:
        stopped = "it was interrupted"
        raise Interrupted(Run.of(plan, done, stopped, number)) from None
    except BaseException as error:
        stopped = visible(describe_error(error))
        raise
    finally:
        trial.stop.set()
        progress.close()
        if writer:
            writer.close(stopped)
    return Run.of(plan, done, stopped, number)
