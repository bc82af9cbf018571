"""Three versions of the report card, and a rival. Each card reads an answer and gives a verdict."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from statistics import mean

from looplab import Case, Model, Score, load_cases, scorers
from looplab.course import as_text

Answer = dict[str, str]  # It has a "question", a "document" and an "output".
Scores = dict[str, float]  # It has a number for each of the five metrics.
Card = Callable[[Answer], str]  # It returns "good", or the name of a fault.

LESSON = Path(__file__).resolve().parent.parent
GOOD = "good"
# Each metric, and the fault that it is meant to find.
FAULT_OF = {
    "Query Relevance": "off topic",
    "Factual Accuracy": "hallucination",
    "Coverage": "incomplete",
    "Coherence": "illogical",
    "Fluency": "bad grammar",
}
# Fluency is first, because bad grammar also lowers Coherence. Coverage is last, because all faults lower it.
ORDER = ["Fluency", "Coherence", "Query Relevance", "Factual Accuracy", "Coverage"]

# The library warns that this judge has not been tested. Testing it is the subject of the lesson.
warnings.simplefilter("ignore", scorers.JudgeWarning)

model = Model.for_judge(recordings=LESSON / "recordings")
RUBRICS = {
    # With no `pass_marks`, no metric has a threshold of its own, so only the weighted mean decides.
    "ratings": scorers.Rubric(model=model, ratings=True, pass_marks={}),
    # The library's default for the local model, without a second check that only longer documents get.
    "yes or no": scorers.Rubric(model=model, ratings=False, recheck_copied=False),
}


def as_answer(row: Case) -> Answer:
    """Returns the three texts that a card may read. The row's label is not among them."""
    return {
        "question": as_text(row.input),
        "document": as_text(row.meta["document"]),
        "output": as_text(row.meta["output"]),
    }


def load_answers(file: str) -> list[Case]:
    """Loads a file of labelled answers. A case's input is an answer, and its expected value is the label."""
    rows = load_cases(LESSON / "data" / file)
    return [Case(as_answer(row), row.expected, meta={"question": row.input}) for row in rows]


def load_real_answers() -> list[Case]:
    """Loads what lesson 06's bots answered. These labels say only "good" or "wrong"."""
    cases = []
    for row in load_cases(LESSON / "data" / "answers.csv"):
        label = GOOD if row.meta["correct"] == "yes" else "wrong"
        answer = {**as_answer(row), "bot": row.meta["version"]}  # Two bots may give the very same answer.
        cases.append(Case(answer, label, meta={"question": row.input}))
    return cases


def pairs_with(fault: str, cases: Sequence[Case]) -> list[tuple[Answer, Answer]]:
    """Returns each copy that has this fault, as a pair: the good answer, and then the copy."""
    good_answers = {case.input["question"]: case.input for case in cases if case.expected == GOOD}
    copies = [case.input for case in cases if case.expected == fault]
    return [(good_answers[copy["question"]], copy) for copy in copies]


def grade(answer: Answer, method: str) -> Score:
    """Has the judge grade an answer, by "ratings" or by "yes or no". The five scores are in `.parts`."""
    return _grade_once(answer["question"], answer["document"], answer["output"], method)


@cache
def _grade_once(question: str, document: str, output: str, method: str) -> Score:
    """Remembers each result, so that a live judge is never paid twice for the same answer."""
    return RUBRICS[method].grade(output, input=question, meta={"document": document})


def blame_lowest(score: Score) -> str:
    """Returns "good" if the answer passed, and otherwise the fault of its lowest metric."""
    if score.passed:
        return GOOD
    lowest_metric = min(score.parts, key=lambda metric: score.parts[metric])
    return FAULT_OF[lowest_metric]


def choose_thresholds(cases: Sequence[Case], method: str) -> Scores:
    """Puts each metric's threshold halfway between its mean on good answers and its mean on its own fault."""

    def mean_score(metric: str, label: str) -> float:
        return mean(grade(case.input, method).parts[metric] for case in cases if case.expected == label)

    thresholds = {}
    for metric, fault in FAULT_OF.items():
        halfway = (mean_score(metric, GOOD) + mean_score(metric, fault)) / 2
        thresholds[metric] = round(halfway, 2)
    return thresholds


def blame_first(scores: Mapping[str, float], thresholds: Scores) -> str:
    """Returns the fault of the first metric in ORDER that is below its threshold, or "good" if none is."""
    for metric in ORDER:
        if scores[metric] < thresholds[metric]:
            return FAULT_OF[metric]
    return GOOD


def v1(answer: Answer) -> str:
    """Asks for five ratings, and passes the answer if their weighted mean is at least 0.7."""
    return blame_lowest(grade(answer, "ratings"))


def v2(answer: Answer) -> str:
    """Asks separate yes-or-no questions, and uses the library's default thresholds."""
    return blame_lowest(grade(answer, "yes or no"))


def make_v3(dev: Sequence[Case]) -> Card:
    """Makes v3, which asks v2's questions and checks the metrics in order, with thresholds chosen on dev."""
    thresholds = choose_thresholds(dev, "yes or no")

    def v3(answer: Answer) -> str:
        return blame_first(grade(answer, "yes or no").parts, thresholds)

    return v3


def make_rival(dev: Sequence[Case]) -> Card:
    """Makes a card from v1's ratings and thresholds chosen on dev. It blames the lowest failing metric."""
    thresholds = choose_thresholds(dev, "ratings")

    def rival(answer: Answer) -> str:
        scores = grade(answer, "ratings").parts
        failing = [metric for metric in scores if scores[metric] < thresholds[metric]]
        if not failing:
            return GOOD
        lowest_metric = min(failing, key=lambda metric: scores[metric])
        return FAULT_OF[lowest_metric]

    return rival
