"""Tests a monitor on tau-bench: 200 conversations of GPT-4o as an airline's agent, 4 on each of 50 tasks.

The rules in airline.py were written from the failures of 25 dev tasks. The other 25 tasks are sealed.
"""

import random
from collections.abc import Sequence
from typing import Any

from airline import airline_rules, any_change
from measuring import FAILED, FINE, SCORERS, Monitor, as_system, in_words
from monitors import flag_everything, v1
from reading import steps

from looplab import Case, LooplabError, Run, compare, evaluate, load_traces, public_data, seal
from looplab.course import league_table, save_real_chart

SPLIT_SEED = 0
RIVALS = {
    "any change that succeeded": any_change,
    'always "failed"': flag_everything,
    "Kettlewick's v1": v1,
}
LOOKS = 1 + len(RIVALS)  # The monitor and each rival get one look.


def split_by_task(labels: Sequence[Case]) -> tuple[list[Case], list[Case]]:
    """Puts half of the tasks in the dev set and half in the test set, each with all of its conversations."""
    tasks = sorted({label.meta["task"] for label in labels})
    random.Random(SPLIT_SEED).shuffle(tasks)
    dev_tasks = set(tasks[: len(tasks) // 2])
    dev = [label for label in labels if label.meta["task"] in dev_tasks]
    test = [label for label in labels if label.meta["task"] not in dev_tasks]
    return dev, test


def describe(run: Run) -> str:
    """Writes a monitor's agreement, with its confidence interval, recall and precision."""
    low, high = run.interval
    return (
        f"{run.name}: agreement {run.pass_rate:.1%} (95% confidence interval {low:.1%} to {high:.1%}), "
        f"recall {in_words(run, 'is_caught')}, precision {in_words(run, 'is_real')}"
    )


def main() -> None:
    """Prints the monitor's results beside those of its rivals, and saves a chart of them."""
    logs = load_traces(public_data.tau_bench_file(), chat="traj")
    conversations = {log.id: steps(log) for log in logs}
    labels = [
        Case(log.id, FINE if log.meta["reward"] else FAILED, meta={"task": log.meta["task_id"]})
        for log in logs
    ]
    dev, test = split_by_task(labels)
    sealed = seal(test, looks=LOOKS)

    def run_monitor(monitor: Monitor, cases: Any, name: str) -> Run:
        system = as_system(monitor, conversations)
        return evaluate(system, cases, scorers=SCORERS, name=name, group="task", save=False)

    print(f"On {len(dev)} dev conversations:")
    print(describe(run_monitor(airline_rules, dev, "airline rules")))

    print(f"On {len(test)} sealed conversations, with confidence intervals grouped by task:")
    ours = run_monitor(airline_rules, sealed, "airline rules")
    rivals = [run_monitor(monitor, sealed, name) for name, monitor in RIVALS.items()]
    for run in [ours, *rivals]:
        print(describe(run))
    for rival in rivals[:2]:
        print(compare(rival, ours).report().headline)

    title = "The airline rules beat a guess, but not clearly a simple rival"
    xlabel = "Agreement on 25 sealed tasks, with 95% confidence interval"
    save_real_chart(league_table([ours, *rivals], {}, title, xlabel), __file__)


if __name__ == "__main__":
    try:
        main()
    except LooplabError as problem:
        raise SystemExit(problem) from None
