"""Two simple rivals that use no model."""

import re
from collections.abc import Sequence

from .editing import START, add_keywords, function_of
from .loop import is_specific

# The starting router, except that it guesses a team for a ticket that has no keyword.
ALWAYS_GUESS = START.replace('"other"', '"tech"')


def copy_every_word(router: str, team: str, tickets: Sequence[str]) -> str:
    """Stands in for v4's agent. It suggests every word of the failed tickets, and makes the same check."""
    words = re.findall(r"[a-z]+", " ".join(tickets))
    keywords = [word for word in words if is_specific(word, team)]
    return function_of(add_keywords(router, team, keywords), team)
