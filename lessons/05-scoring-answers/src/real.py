"""Sets the four scorers against people's verdicts on NQ301's 1,490 answers."""

from collections.abc import Callable
from typing import Any

from graders import VERSIONS, contains

from looplab import LooplabError, agreement, evaluate, public_data
from looplab.course import league_table, save_real_chart

try:
    cases = public_data.nq301()
except LooplabError as problem:
    raise SystemExit(problem) from None


def with_any_reference(grader: Callable[[str, str], bool]) -> Callable[[dict[str, Any]], bool]:
    return lambda item: any(grader(item["answer"], reference) for reference in item["references"])


runs = []
for version, grader in [*VERSIONS.items(), ("", contains)]:
    name = f"{version} {grader.__name__}".strip()
    run = evaluate(with_any_reference(grader), cases, name=name, save=False)
    found = agreement([result.output for result in run.results], [case.expected for case in cases])
    mistakes = f"false passes {found.false_passes}, false fails {found.false_fails}"
    print(f"{version or name} pass rate {run.pass_rate:.1%} ({mistakes})")
    runs.append(run)

both = [case.meta["people"] for case in cases if None not in case.meta["people"]]
others = {
    "GPT-4 (stored verdicts)": agreement(
        [case.meta["gpt-4"] for case in cases], [case.expected for case in cases]
    ),
    "one person with another": agreement(*zip(*both, strict=True)),
}
for name, found in others.items():
    print(f"{name}: {found.accuracy:.1%}")

rates = {name: round(found.accuracy, 3) for name, found in others.items()}
title = "The best rule disagrees with people one time in four"
chart = league_table(runs, rates, title, "Agreement with people on NQ301, with 95% confidence interval")
save_real_chart(chart, __file__)
