"""Compares the four scorers with people's verdicts on the 1,490 answers of NQ301."""

from collections.abc import Callable
from typing import Any

from graders import NAMES, VERSIONS, contains

from looplab import LooplabError, Run, agreement, compare, evaluate, public_data
from looplab.course import league_table, save_real_chart, stop_on_errors

try:
    cases = public_data.nq301()
except LooplabError as problem:
    raise SystemExit(problem) from None
labels = [case.expected for case in cases]


def measure(scorer: Callable[[str, str], bool], name: str) -> Run:
    """Runs a scorer on NQ301, where an answer passes if it agrees with any one of its references."""

    def verdict(item: dict[str, Any]) -> bool:
        return any(scorer(item["answer"], reference) for reference in item["references"])

    return stop_on_errors(evaluate(verdict, cases, name=name, save=False))


def mistakes(run: Run) -> str:
    """Counts a run's two types of mistake."""
    found = agreement([result.output for result in run.results], labels)
    return f"false positives {found.false_passes}, false negatives {found.false_fails}"


runs = {version: measure(scorer, f"{version} {NAMES[version]}") for version, scorer in VERSIONS.items()}
for version, run in runs.items():
    print(f"{version} pass rate {run.pass_rate:.1%} ({NAMES[version]}; {mistakes(run)})")
rival = measure(contains, "contains")
print(f"contains: {rival.pass_rate:.1%} ({mistakes(rival)})")
print(f"v3 against contains: p = {compare(rival, runs['v3']).p_value:.3f}")

judged_twice = [case.meta["people"] for case in cases if None not in case.meta["people"]]
first_person, second_person = zip(*judged_twice, strict=True)
others = {
    "GPT-4 (stored verdicts)": agreement([case.meta["gpt-4"] for case in cases], labels).accuracy,
    "one person with another": agreement(first_person, second_person).accuracy,
}
for name, rate in others.items():
    print(f"{name}: {rate:.1%}")

chart = league_table(
    [*runs.values(), rival],
    {name: round(rate, 3) for name, rate in others.items()},
    "On trivia answers, v3 is not clearly better than contains",
    "Agreement with people on NQ301, with 95% confidence interval",
)
save_real_chart(chart, __file__)
