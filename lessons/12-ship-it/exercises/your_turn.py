"""Lesson 12's "Your turn": write a gate that stops the bad changes and ships the good ones."""

import random
from collections.abc import Callable
from typing import Any

from src.changes import BAD, GOOD, Change, Edit
from src.router import LESSON, v1

from looplab import Case, Run, evaluate, load_cases
from looplab.course import Target, YourTurn

Gate = Callable[[Run, Run], Any]

_baseline = evaluate(v1, load_cases(LESSON / "data/cases.csv"), save=False)
_runs: dict[str, Run] = {}  # The run of each change, under its description.


def _make_changes(edits: list[Edit], seed: int) -> list[Case]:
    """Makes one case for each edit. Its input describes the change, and it expects "ship" or "stop"."""
    rng = random.Random(seed)
    cases = []
    for edit in rng.sample(edits, len(edits)):
        change = Change(_baseline, rng)
        description = f"Change {len(_runs) + 1} {edit(change)}"
        _runs[description] = change.run()
        cases.append(Case(description, "ship" if edit in GOOD else "stop"))
    return cases


def _starter(baseline: Run, run: Run) -> list[str]:
    """The notebook's gate, with its three rules."""
    before = {result.id: result.passed for result in baseline.results}
    after = {result.id: result.passed for result in run.results}
    found = []
    if before.keys() - after.keys():
        found.append("cases are missing")
    elif sum(after[case_id] for case_id in before) < sum(before.values()):
        found.append("fewer cases pass")
    if any(failure.meta.get("critical") for failure in run.failures):
        found.append("a critical case fails")
    return found


def _as_system(my_gate: Gate) -> Callable[[str], str]:
    """Turns a gate into a system that decides on a change. The gate never sees the description."""

    def decide(description: str) -> str:
        found = my_gate(_baseline, _runs[description])
        if not isinstance(found, list):
            raise TypeError(f"Your gate returned {found!r:.60}. It should return a list of objections.")
        return "stop" if found else "ship"

    return decide


turn = YourTurn(
    starter=_starter,
    dev=_make_changes(GOOD * 3 + BAD * 2, seed=0),
    test=_make_changes(GOOD * 7 + BAD * 3, seed=1),
    targets=[
        Target("bad changes stopped", 0.85, lambda run: run.by("expected")["stop"].pass_rate, form=".0%"),
        Target("good changes shipped", 0.95, lambda run: run.by("expected")["ship"].pass_rate, form=".0%"),
    ],
    remark="Your gate stops faults that a total hides, and it lets useful work through.",
    build=_as_system,
)
