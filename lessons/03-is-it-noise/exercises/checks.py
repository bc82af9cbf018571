"""Checks for lesson 03. Each tries the answer out, so any right answer passes."""

from collections.abc import Callable, Sequence
from typing import Any

from looplab import Case, Run, evaluate, stats
from looplab.course import a_list, a_number, exercise, require


@exercise
def enough_for_ninety(cases_needed: int) -> str:
    require(a_number(cases_needed) == int(cases_needed) > 0, "Give a whole number of cases.")
    low = stats.wilson_interval(cases_needed, cases_needed)[0]
    require(low >= 0.9, f"{cases_needed} of {cases_needed} only shows a rate above {low:.1%}. You need more.")
    fewer = cases_needed - 1
    require(
        stats.wilson_interval(fewer, fewer)[0] < 0.9, "That is enough, but fewer would do. Find the least."
    )
    return "And that is with no failure at all. For 99%, it takes about ten times as many."


@exercise
def pairs_verdicts(p_from_verdicts: Callable[[Sequence[bool], Sequence[bool]], float]) -> str:
    for improved, regressed in ((4, 0), (10, 6), (1, 9), (3, 3)):
        before = [False] * improved + [True] * regressed + [True, True, False]
        after = [True] * improved + [False] * regressed + [True, True, False]
        given, wanted = a_number(p_from_verdicts(before, after)), stats.mcnemar_p(improved, regressed)
        require(
            abs(given - wanted) < 0.02,
            f"With {improved} improved and {regressed} regressed, p is {wanted:.3f}, not {given:.3f}. "
            "Only the cases that moved count: pass on how many went up, and how many went down.",
        )
    return "Only the cases that changed carry any evidence."


@exercise
def finds_harm(harmed: Callable[[Run, Run, str], Any]) -> str:
    # Cases in each plan: fixed, broken, unchanged.
    plans = {"taster": (40, 0, 10), "regular": (1, 2, 1), "plus": (0, 9, 5), "office": (1, 11, 0)}
    cases = [
        Case([plan, kind, number], True, meta={"plan": plan})
        for plan, counts in plans.items()
        for kind, count in zip(("fixed", "broken", "unchanged"), counts, strict=True)
        for number in range(count)
    ]
    before = evaluate(lambda case: case[1] != "fixed", cases, save=False)
    after = evaluate(lambda case: case[1] != "broken", cases, save=False)
    found = a_list(harmed(before, after, "plan"), "the slices' names")
    require(all(isinstance(name, str) and name in plans for name in found), "Return the slices' names alone.")
    require("taster" not in found, "One slice that you named got better. Check the direction.")
    require("regular" not in found, "One slice that you named lost a single case, which could be luck.")
    require(
        set(found) == {"plus", "office"}, "You missed a slice that clearly got worse. There may be several."
    )
    return "Name the slices that matter before you look: among twenty, one will often look odd by chance."
