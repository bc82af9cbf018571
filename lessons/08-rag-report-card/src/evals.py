"""Prints the share of each bot's answers that the rubric passes, beside the share that are right."""

import warnings

from grading import graded

from looplab import scorers

# It warns that this judge has not been tested, and testing it is what the lesson does.
warnings.simplefilter("ignore", scorers.JudgeWarning)

for version in ("v1", "v2", "v3"):
    run = graded("answers.csv", "version", version)
    right = sum(case.meta["correct"] == "yes" for case in run.cases) / run.total
    used = run.usage()
    replayed = f"{used.replayed} of {used.calls} replies replayed"
    print(f"{version} pass rate {run.pass_rate:.0%} ({right:.0%} are right; {replayed})")
