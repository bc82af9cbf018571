"""Prints how often each judge's verdict matches the label, on the test answers."""

from pathlib import Path

from judges import all_clues, calibrate, v1, v2

from looplab import Case, evaluate, load_cases, split_cases

cases = [
    Case(
        {"question": row.input, "answer": row.meta["output"], "references": [row.expected]},
        row.meta["correct"] == "yes",
    )
    for row in load_cases(Path(__file__).resolve().parent.parent / "data/answers.csv")
]
dev, test = split_cases(cases, by=lambda case: case.input["question"])

for name, judge in {"v1": v1, "v2": v2, "v3": calibrate(all_clues, dev)}.items():
    run = evaluate(judge, test, name=name, save=False)
    used = run.usage()
    print(f"{name} pass rate {run.pass_rate:.0%} ({used.replayed} of {used.calls} replies replayed)")
