"""Two judges of tone that use no model. Each learns from the dev cases, and returns True to pass a reply."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from looplab import Case

FEWEST_FAULTY_REPLIES = 2


def words_of(text: str) -> set[str]:
    """Returns the different words of a text, in lower case."""
    return set(re.findall(r"[\w']+", text.lower()))


def word_list(dev: Sequence[Case]) -> Callable[[str], bool]:
    """Makes a judge that flags the words which are in several faulty dev replies, and in no good one."""
    in_good = {word for case in dev if case.expected for word in words_of(case.input)}
    in_faulty = Counter(word for case in dev if not case.expected for word in words_of(case.input))
    banned = {word for word, count in in_faulty.items() if count >= FEWEST_FAULTY_REPLIES} - in_good
    return lambda reply: banned.isdisjoint(words_of(reply))


def length_limit(dev: Sequence[Case]) -> Callable[[str], bool]:
    """Makes a judge that flags long replies, with the limit that agrees with the most dev labels."""

    def agreements(limit: int) -> int:
        return sum((len(case.input) <= limit) == case.expected for case in dev)

    best_limit = max(sorted(len(case.input) for case in dev), key=agreements)
    return lambda reply: len(reply) <= best_limit
