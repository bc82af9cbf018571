"""Decides whether a run may ship."""

from looplab.display.words import percent
from looplab.runs.run import Run


def objections(run: Run, *, min_pass_rate: float | None = None) -> list[str]:
    """Every reason for which the run fails the gate. None means that it passes."""
    found = []
    if not run.complete:
        found.append("the run is incomplete")
    if min_pass_rate is not None and run.pass_rate < min_pass_rate:
        found.append(f"the pass rate, {percent(run.pass_rate, 2)}, is below {min_pass_rate * 100:g}%")
    return found
