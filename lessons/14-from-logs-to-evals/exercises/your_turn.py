"""Lesson 14's "Your turn": write monitor rules for failure modes that the lesson has not met."""

import sys
from pathlib import Path

from looplab import Run, load_cases, load_traces
from looplab.course import Target, YourTurn

LESSON = Path(__file__).resolve().parent.parent
# The files in src/ import one another by their short names.
sys.path.append(str(LESSON / "src"))

from measuring import FAILED, SCORERS, as_system, precision, recall  # type: ignore[import-not-found]  # noqa: E402
from monitors import v2  # type: ignore[import-not-found]  # noqa: E402
from reading import steps, transcript  # type: ignore[import-not-found]  # noqa: E402

conversations = {log.meta["task"]: steps(log) for log in load_traces(LESSON / "data/new-spans.jsonl")}
labels = load_cases(LESSON / "data/new-labels.csv")


def show_mistakes(run: Run) -> None:
    """Prints each conversation on which a monitor disagrees with the label."""
    for mistake in run.failures:
        print("\nA missed failure:" if mistake.expected == FAILED else "\nA false alarm:")
        print(transcript(conversations[mistake.input]))


turn = YourTurn(
    v2,
    dev=[label for label in labels if label.meta["split"] == "dev"],
    test=[label for label in labels if label.meta["split"] == "test"],
    targets=[Target("Recall", 0.65, recall, form=".0%"), Target("Precision", 0.85, precision, form=".0%")],
    remark="Your rules find failures in conversations that you never read.",
    build=lambda monitor: as_system(monitor, conversations),
    scorers=SCORERS,
)
