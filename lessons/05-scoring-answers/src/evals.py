"""Prints how often each scorer's verdict matches the label, on the test questions."""

from pathlib import Path

from graders import VERSIONS

from looplab import agreement, load_cases, split_cases

FILE = Path(__file__).resolve().parent.parent / "data/answers.csv"
_, test = split_cases(load_cases(FILE, input="output", expected="reference"), by="question")

for version, grader in VERSIONS.items():
    found = agreement(
        [grader(case.input, case.expected) for case in test], [case.meta["correct"] for case in test]
    )
    mistakes = f"false passes {found.false_passes}, false fails {found.false_fails}"
    print(f"{version} pass rate {found.accuracy:.0%} ({mistakes})")
