"""Lesson 07's "Your turn": combine the recorded probabilities of two prompts with rules of your own."""

from collections.abc import Callable
from typing import Any

from src.judges import fault_probabilities, probability_of_yes
from src.replies import load_replies

from looplab import Attempt, Run, scorers
from looplab.course import Report, Target, YourTurn, mean_of

Judge = Callable[[str, dict[str, float]], object]


def probabilities_for(reply: str) -> dict[str, float]:
    """Returns the probability of "yes" from v1's prompt, and of each fault and "none" from v3's prompt."""
    return {"yes": probability_of_yes(reply), **fault_probabilities(reply)}


def starter(reply: str, probability: dict[str, float]) -> bool:
    """Passes a reply exactly when v3 does."""
    return probability["none"] >= 0.5


def as_system(judge: Judge) -> Callable[[str], bool]:
    """Makes the learner's judge into a system, which takes a reply and returns True or False."""

    def system(reply: str) -> bool:
        verdict = judge(reply, probabilities_for(reply))
        if verdict is None:
            raise TypeError("Your judge returned None. Return True to pass a reply, or False to flag it.")
        return bool(verdict)

    return system


def show_probabilities(run: Run) -> Report:
    """Shows each disagreement with the probabilities that the judge was given."""
    rows = []
    for failure in run.failures:
        disagreement = "false alarm" if failure.expected else "missed fault"
        probability = probabilities_for(failure.input)
        rows.append([disagreement, f"{probability['yes']:.2f}", f"{probability['none']:.2f}", failure.input])
    header = ["disagreement", "yes", "none", "reply"]
    return Report(f"Disagreements on the dev replies: {len(rows)}", header=header, rows=sorted(rows))


def fault_is_flagged(attempt: Attempt) -> Any:
    """Scores whether a faulty reply was flagged. A sealed run hides its labels, but keeps its scores."""
    if attempt.expected:
        return scorers.NOT_APPLICABLE
    return not attempt.output


def flag_is_right(attempt: Attempt) -> Any:
    """Scores whether a flagged reply has a fault."""
    if attempt.output:
        return scorers.NOT_APPLICABLE
    return not attempt.expected


turn = YourTurn(
    starter,
    load_replies("dev"),
    load_replies("test"),
    targets=[
        Target("precision", 0.85, mean_of("flag_is_right"), form=".0%"),
        Target("recall", 0.7, mean_of("fault_is_flagged"), form=".0%"),
    ],
    remark="You improved a judge by reading its disagreements, with no new call to the model.",
    build=as_system,
    scorers=[scorers.exact, fault_is_flagged, flag_is_right],
)
