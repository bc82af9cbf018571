"""Lesson 03's "Your turn": decide which changes to ship, and write that decision as a rule.

The comparisons are real runs on Banking77. src/make_comparisons.py wrote them.
"""

import csv
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from looplab import Case, Run, stats
from looplab.course import Report, Target, YourTurn

DATA = Path(__file__).resolve().parent.parent / "data"
SHIP, WAIT = "ship", "wait"
MISTAKES_SHOWN = 6  # Of each kind.

ShipRule = Callable[[int, int, int], bool]


class Comparison(NamedTuple):
    """One change, its counts on a small eval set, and its true gain as a share of all cases."""

    change: str
    total: int
    passed_before: int
    improved: int
    regressed: int
    true_gain: float

    @property
    def p_value(self) -> float:
        """The p-value of the change on its small eval set."""
        return stats.mcnemar_p(self.improved, self.regressed)

    @property
    def truth(self) -> str:
        """The true gain, in words."""
        return f"{abs(100 * self.true_gain):.1f} points {'better' if self.true_gain > 0 else 'worse'}"


def read_comparisons(name: str) -> list[Comparison]:
    """Reads one of the lesson's files of comparisons."""
    comparisons = []
    with (DATA / name).open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            change, true_gain = row.pop("change"), float(row.pop("true_gain"))
            counts = {column: int(value) for column, value in row.items()}
            comparisons.append(Comparison(change=change, true_gain=true_gain, **counts))
    return comparisons


DEV = read_comparisons("turn-dev.csv")


def first(condition: Callable[[Comparison], bool]) -> Comparison:
    """Returns the first dev comparison that meets the condition."""
    return next(filter(condition, DEV))


# Four situations that are worth knowing, each with what it teaches.
EXAMPLES = {
    "A": (
        first(lambda one: one.total == 50 and one.improved >= 3 and one.regressed == 0 and one.true_gain < 0),
        "Nothing regressed, but so few changed cases are weak evidence. The gain was luck.",
    ),
    "B": (
        first(lambda one: one.total == 400 and one.improved > one.regressed and 0.001 < one.p_value < 0.01),
        "The error bars overlap, but the paired test shows a gain.",
    ),
    "C": (
        first(lambda one: one.total == 400 and one.improved < one.regressed and 0.001 < one.p_value < 0.05),
        "The result is statistically significant, but it is a loss. A p-value does not say which is better.",
    ),
    "D": (
        first(lambda one: one.total == 200 and one.improved > one.regressed and 0.2 < one.p_value < 0.4),
        "This could have been luck, so you could not claim a gain. But waiting would have lost a real one.",
    ),
}


def rate_and_interval(passed: int, total: int) -> str:
    """Writes a pass rate with its 95% confidence interval."""
    low, high = stats.wilson_interval(passed, total)
    return f"{passed / total:.0%} ({low:.0%} to {high:.0%})"


def show_examples() -> Report:
    """Shows the four examples, without their true gains."""
    rows = []
    for letter, (one, _) in EXAMPLES.items():
        before = rate_and_interval(one.passed_before, one.total)
        after = rate_and_interval(one.passed_before + one.improved - one.regressed, one.total)
        rows.append([letter, one.total, before, after, one.improved, one.regressed])
    header = ["change", "cases", "before", "after", "improved", "regressed"]
    return Report("Four changes. Each pass rate has its 95% confidence interval.", header=header, rows=rows)


def is_decided(answer: object) -> bool:
    """Says whether an answer is "ship" or "wait", followed by a colon and a reason."""
    decision, _, reason = str(answer).partition(":")
    return decision.strip().lower() in (SHIP, WAIT) and bool(reason.strip())


def reveal(answers: Mapping[str, str]) -> None:
    """Prints the truth beside each of your decisions, once you have made all four."""
    undecided = [letter for letter in EXAMPLES if not is_decided(answers.get(letter))]
    if undecided:
        print(f'Write "ship: your reason" or "wait: your reason" for {", ".join(undecided)}.')
        return
    for letter, (one, lesson) in EXAMPLES.items():
        print(f"{letter}. You said {answers[letter]!r}.")
        print(f"   The new version was set to {one.change}.")
        print(f"   The p-value was {one.p_value:.3f}, and the new version is really {one.truth}.")
        print(f"   {lesson}")


def as_cases(comparisons: list[Comparison], name: str) -> list[Case]:
    """Makes a case of each comparison. The right answer is to ship if the true gain is above zero."""
    cases = []
    for row, one in enumerate(comparisons):
        counts = {"improved": one.improved, "regressed": one.regressed, "total": one.total}
        expected = SHIP if one.true_gain > 0 else WAIT
        cases.append(Case({"file": name, "row": row, **counts}, expected))
    return cases


def build_decider(ship: ShipRule) -> Callable[[dict[str, Any]], str]:
    """Makes a system that gives one comparison's counts to the learner's rule."""

    def decide(counts: dict[str, Any]) -> str:
        decision = ship(counts["improved"], counts["regressed"], counts["total"])
        if decision not in (True, False):
            raise TypeError(f"ship must return True or False, and it returned {decision!r}")
        return SHIP if decision else WAIT

    return decide


def good_changes_shipped(run: Run) -> float:
    """Returns the share of the really better changes that the rule shipped."""
    return run.by("expected")[SHIP].pass_rate


def harmful_changes_shipped(run: Run) -> float:
    """Returns the share of the really worse changes that the rule shipped."""
    return 1 - run.by("expected")[WAIT].pass_rate


def show_mistakes(run: Run) -> Report:
    """Shows some harmful changes that the rule shipped, and some good changes that it did not ship."""
    rows = []
    for decision in (SHIP, WAIT):
        mistakes = [DEV[failure.input["row"]] for failure in run.failures if failure.output == decision]
        for one in mistakes[:MISTAKES_SHOWN]:
            rows.append([decision, one.total, one.improved, one.regressed, f"{one.p_value:.2f}", one.truth])
    header = ["your rule said", "cases", "improved", "regressed", "p-value", "the change is really"]
    return Report("Some of your rule's mistakes on the dev comparisons:", header=header, rows=rows)


def starter(improved: int, regressed: int, total: int) -> bool:
    """Ships every change that raises the score."""
    return improved > regressed


turn = YourTurn(
    starter=starter,
    dev=as_cases(DEV, "dev"),
    test=as_cases(read_comparisons("turn-sealed.csv"), "sealed"),
    targets=[
        Target("good changes shipped", 0.40, good_changes_shipped),
        Target("harmful changes shipped", 0.03, harmful_changes_shipped, lower_is_better=True),
    ],
    remark="A higher threshold ships more changes, good and harmful. More cases help to tell them apart.",
    build=build_decider,
)
