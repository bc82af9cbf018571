"""rescore(): grades a run's stored outputs again, and never calls its system."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from looplab import store
from looplab.calling import refuse_to_block_the_loop
from looplab.datatypes import Log, LooplabError, Result, Usage
from looplab.redaction import remember_settings
from looplab.results.run import Run, as_run
from looplab.running import options
from looplab.running.evaluation import finished
from looplab.running.planning import Planner
from looplab.running.runner import Answer, Runner
from looplab.running.setting_up import CLEAN_UP
from looplab.running.sitting import Sitting
from looplab.scorers.base import ScorerFunction
from looplab.tracing.prices import Price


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
    """A new run with the same outputs, traces, times and cost of the system, under other scorers.

    The other options are those of `evaluate`. `max_cost_usd` caps what these scorers spend.
    """
    refuse_to_block_the_loop()
    old = as_run(run)
    if not old.complete:
        raise LooplabError(f"{old.name!r} is incomplete. Resume it, and then score it again.")
    options.check_numbers(concurrency, old.repeats, None, max_cost_usd)
    answers = {(result.id, result.repeat): _answer(result, old) for result in old.results}
    runner = Runner(None, old.output, options.named_scorers(scorers, old.cases), None, answers=answers)
    remember_settings()
    planner = Planner(runner, old.cases, describe_system=False)
    name = options.checked_name(name or f"{old.name} rescored")
    plan = replace(
        planner.plan(name, old.dataset, old.repeats, old.group, max_cost_usd, old.tags),
        earlier_cost_usd=Usage.of(span for one in answers.values() for span in one.log.trace).cost_usd,
        rescored=True,
    )
    sitting = Sitting(
        store.store_path(), plan, options.checked_prices(prices), save=save, resume=False, replay=replay
    )
    return finished(sitting.work_through(planner, concurrency, None), sitting)


def _answer(result: Result, run: Run) -> Answer:
    trace = tuple(span for span in result.trace if span.role != "scorer")
    # A scorer's error starts with its name, and the system's leaves neither an output nor a score.
    by_a_scorer = (result.error or "").startswith(tuple(f"{name}: " for name in run.scorers))
    crashed = result.output is None and not result.scores and not by_a_scorer
    is_timed = run.output is None or (trace and result.seconds)
    _, unclean, cause = f"; {result.error}".partition(f"; {CLEAN_UP}")  # No scorer can mend that.
    error = result.error if crashed else CLEAN_UP + cause if unclean else None
    return Answer(result.output, Log(trace, result.seconds if is_timed else None, error))
