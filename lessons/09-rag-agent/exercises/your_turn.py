"""Lesson 09's "Your turn": tell from the trace alone which of the agents' answers are wrong."""

import textwrap
from collections.abc import Callable
from typing import Any

from src.agent import LESSON, v1, v2
from src.grading import right_answer, tool_results
from src.reading import show_step

from looplab import Attempt, Case, Run, evaluate, load_cases
from looplab.course import Target, YourTurn
from looplab.datatypes import Result

Steps = dict[str, Any]
LONGEST_TEXT_SHOWN = 200  # In characters.


def starter(steps: Steps) -> bool:
    """Flags an attempt that made no search, or that gave no answer."""
    return not steps["queries"] or not steps["answer"]


def summarise(result: Result) -> Steps:
    """Turns a trace into a dict, which holds nothing about the expected answer."""
    searches = [span for span in result.trace if span.kind == "retrieval"]
    scores = [passage["score"] for search in searches for passage in search.result]
    return {
        "question": result.input,
        "queries": [search.arguments["query"] for search in searches],
        "found": "\n".join(tool_results(result)),
        "match": round(max(scores, default=0.0), 2),
        "answer": result.output or "",
    }


def recorded_attempts(file: str) -> list[Case]:
    """Makes a case from each attempt of v1 and v2. Its expected value is True if the answer was wrong."""
    questions = load_cases(LESSON / "data" / file)
    cases = []
    for name, agent in {"v1": v1, "v2": v2}.items():
        run = evaluate(agent, questions, scorers=[right_answer], save=False)
        for result in run.results:
            # A sealed run hides outputs and expected values, but it keeps the totals of a slice.
            meta = {"verdict": "right" if result.passed else "wrong"}
            cases.append(Case(summarise(result), not result.passed, id=f"{name}: {result.input}", meta=meta))
    return cases


def right_flag(attempt: Attempt) -> bool:
    """Passes if a wrong answer was flagged, or a right answer was not."""
    return bool(attempt.output) == bool(attempt.expected)


def recall(run: Run) -> float:
    """Returns the share of the wrong answers that were flagged."""
    return run.by("verdict")["wrong"].pass_rate


def precision(run: Run) -> float:
    """Returns the share of the flagged answers that were wrong, or 0 if none was flagged."""
    answers = run.by("verdict")
    caught = answers["wrong"].passed
    false_alarms = answers["right"].total - answers["right"].passed
    if caught + false_alarms == 0:
        return 0.0
    return caught / (caught + false_alarms)


def as_flagger(looks_wrong: Callable[[Steps], Any]) -> Callable[[Steps], bool]:
    """Lets the learner's function return any true or false value, such as the result of re.search."""

    def flag(steps: Steps) -> bool:
        return bool(looks_wrong(steps))

    return flag


def show_mistakes(run: Run, most: int = 8) -> None:
    """Prints the wrong answers that were missed, and then the right answers that were flagged."""
    missed = [result for result in run.failures if result.expected]
    false_alarms = [result for result in run.failures if not result.expected]
    for title, results in {"Missed": missed, "False alarms": false_alarms}.items():
        print(f"\n{title}: {len(results)} (showing {min(most, len(results))})")
        for result in results[:most]:
            print()
            for key, value in result.input.items():
                show_step(key, textwrap.shorten(str(value), LONGEST_TEXT_SHOWN, placeholder=" ..."))


turn = YourTurn(
    starter,
    dev=recorded_attempts("dev.csv"),
    test=recorded_attempts("test.csv"),
    targets=[Target("recall", 0.65, recall, form=".0%"), Target("precision", 0.70, precision, form=".0%")],
    remark="Your scorer needs no expected answer, so it can also check the traces of real customers.",
    build=as_flagger,
    scorers=[right_flag],
)
