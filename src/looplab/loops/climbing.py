"""Hill climbing, the search loop of optimise() and of `looplab improve`.

Each round proposes a change to the best version so far, and keeps it only if more validation cases pass.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from looplab.display.words import counted, percent
from looplab.results import Run

KEPT = "kept"


@dataclass(frozen=True)
class Candidate:
    """One proposed version and its runs. Only one that won on validation is run on the training cases."""

    number: int
    change: str
    version: Any
    outcome: str = ""  # It is empty until the candidate has been judged.
    validation: Run | None = None
    train: Run | None = None

    @property
    def kept(self) -> bool:
        return self.outcome == KEPT

    @property
    def prompt(self) -> Any:
        """The version, which in a search by optimise() is a `Prompt`, or None if none was proposed."""
        return self.version

    def rates(self) -> list[str]:
        """The pass rates on the training and the validation cases, for a table."""
        return [_rate(run) if run else "" for run in (self.train, self.validation)]


class Rejected(Exception):
    """A candidate can't be kept, whatever its score. The message says why."""


class Steps(Protocol):
    """The parts in which one kind of search differs from another."""

    def reason_to_stop(self, log: Sequence[Candidate]) -> str | None:
        """Names the limit that leaves no room for another round, if there is one."""

    def propose(self, log: Sequence[Candidate]) -> Candidate:
        """Makes the next candidate. If it already has an outcome, it is not run."""

    def run(self, version: Any, split: str, label: object) -> Run:
        """Runs a version on the cases of one split. It may raise Rejected."""

    def check(self, candidate: Candidate, best: Candidate) -> None:
        """Raises Rejected if a candidate that won on validation must not be kept."""


def best_in(log: Sequence[Candidate]) -> Candidate:
    """The last candidate that was kept. The first in the log is the starting point, and counts as kept."""
    return [candidate for candidate in log if candidate.kept][-1]


def climb(log: list[Candidate], steps: Steps) -> str:
    """Adds one judged candidate after another to the log, and returns the reason that it stopped."""
    while True:
        best = best_in(log)
        assert best.train and best.validation
        if reason := steps.reason_to_stop(log):
            return reason
        if not best.train.failures or best.validation.pass_rate == 1:
            return "no failures left"
        candidate = steps.propose(log)
        if candidate.outcome:
            log.append(candidate)
        elif any(candidate.version == earlier.version for earlier in log):
            log.append(replace(candidate, outcome="nothing new"))
        else:
            log.append(_judged(candidate, best, steps))


def _judged(candidate: Candidate, best: Candidate, steps: Steps) -> Candidate:
    assert best.validation
    try:
        validation = steps.run(candidate.version, "validation", candidate.number)
        candidate = replace(candidate, validation=validation)
        if not validation.complete:
            return replace(candidate, outcome="cut short")
        if validation.pass_rate <= best.validation.pass_rate:
            return replace(candidate, outcome="no better")
        candidate = replace(candidate, train=steps.run(candidate.version, "train", candidate.number))
        steps.check(candidate, best)
    except Rejected as rejection:
        return replace(candidate, outcome=f"rejected: {rejection}")
    return replace(candidate, outcome=KEPT)


@dataclass
class Allowance:
    """A search's limit on calls or on dollars, and how much of it is used. None means no limit."""

    limit: float | None
    used: float = 0
    per_case: float = 0  # The highest so far, to plan on the safe side.

    @property
    def left(self) -> float | None:
        return None if self.limit is None else max(0, self.limit - self.used)

    def charge(self, amount: float, cases: int = 0) -> None:
        """Counts what a step has used. If the step was a run, `cases` is how many it had."""
        self.used += amount
        if cases:
            self.per_case = max(self.per_case, amount / cases)

    def covers(self, cases: int) -> bool:
        """Whether enough is left to run this many cases."""
        return self.used + cases * self.per_case <= (math.inf if self.limit is None else self.limit)


def _rate(run: Run) -> str:
    if not run.complete:
        return f"{percent(run.pass_rate)} (cut short)"
    if run.errors:
        return f"{percent(run.pass_rate)} ({counted(run.errors, 'error')})"
    return percent(run.pass_rate)
