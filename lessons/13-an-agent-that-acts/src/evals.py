"""Prints each agent's pass rate on the test tasks, graded by the end state of the shop."""

from pathlib import Path

from agent import v1, v2, v3
from customers import scripted
from shop import did_harm, end_state, fresh_shop

from looplab import evaluate, load_cases

VERSIONS = {"policy in the prompt": v1, "claim check": v2, "guardrails": v3}

tasks = load_cases(Path(__file__).resolve().parent.parent / "data/tasks.csv")
test = [task for task in tasks if task.meta["split"] == "test"]

for name, version in VERSIONS.items():
    run = evaluate(scripted(version), test, setup=fresh_shop, scorers=[end_state], save=False)
    harmed = sum(did_harm(result) for result in run.results)
    details = f"{name}; an unwanted change in {harmed} of {run.total} tasks"
    print(f"{version.__name__} pass rate {run.pass_rate:.0%} ({details})")
