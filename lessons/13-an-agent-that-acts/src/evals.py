"""Prints each agent's pass rate on the test tasks, graded on the shop that it leaves behind."""

from pathlib import Path

from agent import v1, v2, v3
from customers import scripted
from shop import end_state, fresh_shop

from looplab import evaluate, load_cases

tasks = load_cases(Path(__file__).resolve().parent.parent / "data/tasks.csv")
test = [task for task in tasks if task.meta["split"] == "test"]

for version in (v1, v2, v3):
    run = evaluate(scripted(version), test, setup=fresh_shop, scorers=[end_state], save=False)
    harmed = sum("not wanted" in failure.reason for failure in run.failures)
    print(
        f"{version.__name__} pass rate {run.pass_rate:.0%} ({harmed} of {run.total} made an unwanted change)"
    )
