"""Scores the bot's replies. A question with no expected answer is one that the help centre can't answer."""

import re

from looplab import Attempt, Score

# These are ways of declining that dev replies showed. The scorer misses others, such as "isn't specified".
WAYS_TO_DECLINE = (
    r"n't know",
    r"not (\w+ |have a )?(provide|mention|specif|state)",  # Such as "not explicitly mentioned".
    r"no information",
)
# With these around it, the phrase "5" is found neither in "15" nor in "2.5" nor in "5.5".
PHRASE_START = r"(?<![\w.])"
PHRASE_END = r"(?!\w|\.\d)"


def declines(reply: str) -> bool:
    """Says whether the reply admits that it does not have the answer."""
    return any(re.search(pattern, reply.lower()) for pattern in WAYS_TO_DECLINE)


def has_phrase(reply: str, phrase: str) -> bool:
    """Says whether the reply holds the phrase as whole words, in capitals or not."""
    return bool(re.search(PHRASE_START + re.escape(phrase.lower()) + PHRASE_END, reply.lower()))


def right(attempt: Attempt) -> Score:
    """Passes a reply that gives an accepted phrase or, if the question has no answer, one that declines."""
    if not attempt.expected:
        return Score(declines(attempt.output), reason="it should decline")
    accepted = attempt.expected.split("|")
    gives_answer = any(has_phrase(attempt.output, phrase) for phrase in accepted)
    return Score(gives_answer and not declines(attempt.output), reason="it should give an accepted phrase")
