"""The lesson's conversations, the labels that reading them gave, and a way to run a monitor on those."""

from collections.abc import Sequence
from pathlib import Path

from measuring import SCORERS, Monitor, as_system
from reading import steps

from looplab import Case, Run, evaluate, load_cases, load_traces

DATA = Path(__file__).resolve().parent.parent / "data"
LOGS = load_traces(DATA / "spans.jsonl")
CONVERSATIONS = {log.id: steps(log) for log in LOGS}
# In both files, a case's input is the id of a conversation, and its expected value is "failed" or "fine".
DEV = load_cases(DATA / "notes.csv")
TEST = load_cases(DATA / "held-out.csv")


def run_monitor(monitor: Monitor, labels: Sequence[Case], name: str) -> Run:
    """Runs a monitor on labelled conversations. Those of one task count as one piece of evidence."""
    system = as_system(monitor, CONVERSATIONS)
    return evaluate(system, labels, scorers=SCORERS, name=name, group="task", save=False)
