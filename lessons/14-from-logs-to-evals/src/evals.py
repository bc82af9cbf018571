"""Prints how often each monitor agrees with the labels, on conversations from tasks that shaped no rule."""

from labelled import catches_and_alarms, run_of
from monitors import v1, v2, v3

for monitor in (v1, v2, v3):
    run = run_of(monitor, "held-out.csv")
    print(f"{run.name} pass rate {run.pass_rate:.0%} ({catches_and_alarms(run)})")
