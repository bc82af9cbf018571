"""Prints how often each monitor agrees with the labels, on test conversations that shaped no rule."""

from labelled import TEST, run_monitor
from measuring import precision, recall
from monitors import v1, v2, v3

MONITORS = {"code in the reply": v1, "rules on the trace": v2, "rules and a judge": v3}

for name, monitor in MONITORS.items():
    run = run_monitor(monitor, TEST, name)
    details = f"{name}; recall {recall(run):.0%}, precision {precision(run):.0%}"
    print(f"{monitor.__name__} pass rate {run.pass_rate:.0%} ({details})")
