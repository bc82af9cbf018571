"""A system for "Your turn" that picks among the model's recorded attempts, and so needs no live model."""

import json
from collections import defaultdict
from collections.abc import Callable
from functools import cache

from analyst import RECORDINGS, query_in, same_result
from verifiers import VERIFIERS

from looplab import Attempt, Run

NO_ANSWER = "I could not answer this question."
FEEDBACK_START = "\n\nAn earlier answer was:"  # In a retry's request, the question ends here.

Verifier = Callable[[str, str], bool]


@cache
def recorded_attempts() -> dict[str, list[str]]:
    """Returns all the queries that the model wrote for each question, in the order of their recording."""
    attempts = defaultdict(list)
    for line in (RECORDINGS / "replies.jsonl").read_text(encoding="utf-8").splitlines():
        recording = json.loads(line)
        request = recording["request"]["messages"][-1]["content"]
        question = request.partition(FEEDBACK_START)[0]
        attempts[question].append(query_in(recording["reply"]["message"]["content"]))
    return dict(attempts)


def picking_with(my_verifier: Verifier) -> Callable[[str], str]:
    """Makes a system that returns the first query that the lesson's verifiers and `my_verifier` accept."""

    def system(question: str) -> str:
        for sql in recorded_attempts()[question]:
            attempt = Attempt(question, None, sql)
            if not all(verifier(attempt) for verifier in VERIFIERS):
                continue
            accepted = my_verifier(question, sql)
            if accepted not in (True, False):
                raise TypeError(f"Your verifier returned {accepted!r}. It must return True or False.")
            if accepted:
                return sql
        return NO_ANSWER

    return system


def not_misleading(attempt: Attempt) -> bool:
    """Passes a right answer, and also a reply that says that there is no answer."""
    return attempt.output == NO_ANSWER or same_result(attempt)


def wrong_answer_rate(run: Run) -> float:
    """Returns the share of the questions that got a wrong answer. Giving no answer does not count."""
    # A sealed run hides its outputs, so the share has to come from a scorer.
    wrong = [result for result in run.results if not result.scores["not_misleading"]]
    return len(wrong) / run.total


def show_failures(run: Run) -> None:
    """Prints each failed question, with the query that was picked and the reference query."""
    for failure in run.failures:
        picked = " ".join(failure.output.split())
        print(f"\n{failure.input}\n  picked:    {picked}\n  reference: {failure.expected}")
