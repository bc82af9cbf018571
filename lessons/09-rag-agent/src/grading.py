"""The scorer for answers, and a way to read a trace's tool results. Importing this file starts no work."""

from looplab import Attempt, scorers
from looplab.datatypes import Result

# An expected answer lists its accepted spellings with | between them, as in "five|5".
has_expected_phrase = scorers.any_of(scorer=scorers.contains)


def right_answer(attempt: Attempt) -> bool:
    """Passes an answer that contains one of the accepted spellings."""
    return bool(has_expected_phrase.grade(attempt.output, attempt.expected).passed)


def tool_results(attempt: Attempt | Result) -> list[str]:
    """Returns the text that each tool call gave back."""
    return [span.result for span in attempt.trace if span.kind == "tool" and not span.error]
