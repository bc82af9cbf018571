"""Tries the cases that flipped again, to tell a change in the system from a case that is only flaky."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from looplab.datatypes import Result, RunStopped, total_cost
from looplab.display.words import counted, dollars
from looplab.gates.baselines import Baseline
from looplab.results.pairing import Pairing
from looplab.results.run import Run
from looplab.running.evaluation import RunAgain

# A case that is a coin flip repeats its verdict this many times in a row once in 256.
CONVINCING_TRIES = 8
MOST_ROUNDS = 12


@dataclass
class Retries:
    """What the extra tries showed. None of them counts toward the run's own pass rate."""

    flaky: list[str] = field(default_factory=list)  # The ids of the cases whose tries disagree.
    critical_failures: list[Result] = field(default_factory=list)
    tries: int = 0
    cost_usd: float | None = 0.0
    stopped: str | None = None

    def notes(self) -> list[str]:
        notes = []
        if self.tries:
            cost = "" if self.cost_usd == 0 else f", at a cost of {dollars(self.cost_usd)}"
            notes.append(
                f"The cases that flipped were tried again, {counted(self.tries, 'time')} in all{cost}."
            )
        if self.stopped:
            notes.append(f"Trying again ended early, since {self.stopped}. An untried flip still counts.")
        if self.flaky:
            notes.append(
                f"Flaky: {counted(len(self.flaky), 'case')} both passed and failed. They count only if the "
                "whole drop is too large to be luck."
            )
        return notes


def retry_flips(
    run: Run, baseline: Baseline, paired: Pairing, critical: Container[str], again: RunAgain
) -> Retries:
    """Runs each flipped case until it flips back, or until the flips that are left are convincing."""
    before, retries = baseline.scorecard, Retries()
    steady: list[str] = []
    for id_ in (id_ for id_, step in paired.steps.items() if step):
        # With repeats, a case's own tries may already disagree.
        was_mixed = before.outcomes[id_].passes not in (0, before.repeats)
        (retries.flaky if was_mixed or run.passes[id_] not in (0, run.repeats) else steady).append(id_)

    agreed_in_a_row = 0
    for _ in range(MOST_ROUNDS):
        if agreed_in_a_row >= CONVINCING_TRIES or not any(paired.steps[id_] < 0 for id_ in steady):
            break
        results = _try_once_more(run, steady, again, retries)
        flipped_back = {one.id for one in results if one.passed != (paired.steps[one.id] > 0)}
        retries.flaky += [id_ for id_ in steady if id_ in flipped_back]
        retries.critical_failures += [one for one in results if one.id in critical and not one.passed]
        if retries.stopped:
            break
        steady = [id_ for id_ in steady if id_ not in flipped_back]
        agreed_in_a_row = 0 if flipped_back else agreed_in_a_row + len(steady)
    return retries


def _try_once_more(run: Run, ids: Sequence[str], again: RunAgain, retries: Retries) -> Sequence[Result]:
    """Adds the tries and their cost to `retries`. They may spend what the run has left of its cap."""
    left = None
    if run.max_cost_usd is not None:
        # Rounded, since a crumb left over by the subtraction would pay for one more call.
        left = max(0.0, round(run.max_cost_usd - (run.cost_usd or 0) - (retries.cost_usd or 0), 12))
    try:
        extra = again(set(ids), left)
    except RunStopped as stop:
        retries.stopped = str(stop).rstrip(".")
        return ()
    retries.tries += len(extra.results)
    retries.cost_usd = total_cost([retries.cost_usd, extra.cost_usd])
    if not extra.complete:
        spent_all = left is not None and (extra.cost_usd or 0) >= left
        retries.stopped = "the run's spending cap was reached" if spent_all else extra.stopped
    return extra.results
