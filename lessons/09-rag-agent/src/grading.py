"""Scorers for the answer and for the steps before it. Importing this file starts no work."""

from looplab import Attempt, scorers
from looplab.datatypes import Result

# An expected answer lists its accepted spellings with | between them, as in "five|5".
has_expected_phrase = scorers.any_of(scorer=scorers.contains)


def right_answer(attempt: Attempt) -> bool:
    """Passes an answer that contains one of the accepted spellings."""
    return has_expected_phrase.grade(attempt.output, attempt.expected).passed


def tool_results(attempt: Attempt | Result) -> list[str]:
    """Returns the text that each tool call gave back."""
    return [span.result for span in attempt.trace if span.kind == "tool" and not span.error]


def right_tool_choice(attempt: Attempt | Result) -> bool:
    """Passes a search for a shop question, and no search for a general question."""
    searched = len(tool_results(attempt)) > 0
    needs_search = attempt.meta["kind"] == "shop"
    return searched == needs_search


def found_the_fact(attempt: Attempt | Result) -> bool:
    """Passes if a search returned the expected phrase."""
    found = "\n".join(tool_results(attempt))
    return has_expected_phrase.grade(found, attempt.expected).passed
