"""The logs, and a way to score a monitor against the labels that reading them gave."""

from collections.abc import Callable
from pathlib import Path

from monitors import Trace

from looplab import Run, evaluate, load_cases, load_traces

DATA = Path(__file__).resolve().parent.parent / "data"
TRACES = {case.id: case.log.trace for case in load_traces(DATA / "spans.jsonl") if case.log}


def run_of(monitor: Callable[[Trace], bool], labels: str) -> Run:
    def verdict(trace_id: str) -> str:
        return "failed" if monitor(TRACES[trace_id]) else "fine"

    return evaluate(verdict, load_cases(DATA / labels), name=monitor.__name__, group="task", save=False)


def catches_and_alarms(run: Run) -> str:
    failed, fine = ([one for one in run.results if one.expected == label] for label in ("failed", "fine"))
    caught, alarms = (sum(one.output == "failed" for one in side) for side in (failed, fine))
    return f"catches {caught} of {len(failed)} failures; false alarms on {alarms} of {len(fine)}"
