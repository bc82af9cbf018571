"""Checks for lesson 04. Each tries the answer on many inputs, so any right answer passes."""

import random
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from looplab.course import agrees_with, exercise

TEAMS = ["billing", "tech", "account", "shipping", "returns", "sales"]
REPLY_FORMS = [
    "{one}",
    '"{one}."',
    "I would send this to the {one} team",
    "Either {one} or {other}",
    "{one}. Definitely {one}!",
    "Ask an accountant or a technician",
    "{one}\n\nThis is not a technical problem.",
    "Not {one}/{other}",
    "**{one}**",
    "",
]


def _only_team(reply: str) -> str:
    named: set[str] = set(re.findall(r"[a-z]+", reply.lower())) & set(TEAMS)
    if len(named) == 1:
        return named.pop()
    return "unclear"


@exercise
def reads_replies(only_team: Callable[[str], Any]) -> str:
    """Tries replies that name no team, one team or two teams, in several styles."""
    rng = random.Random(0)
    replies = []
    for style in (str.lower, str.title, str.upper):
        for form in REPLY_FORMS * 3:
            one, other = rng.sample(TEAMS, 2)
            replies.append(form.format(one=style(one), other=other))
    agrees_with(_only_team, only_team, [(reply,) for reply in replies])
    return "An unclear reply becomes a failure that you can count, and not a guess that hides the problem."


def _pair_counts(mistakes: list[tuple[str, str]]) -> list[tuple[list[str], int]]:
    counts = Counter(frozenset(mistake) for mistake in mistakes)
    return [(sorted(pair), count) for pair, count in counts.most_common()]


def _most_confused(mistakes: list[tuple[str, str]]) -> list[str]:
    pair, _ = _pair_counts(mistakes)[0]
    return pair


def _same_teams(given: Any, wanted: list[str]) -> bool:
    return isinstance(given, tuple | list | set | frozenset) and sorted(map(str, given)) == wanted


@exercise
def finds_the_overlap(most_confused: Callable[[list[tuple[str, str]]], Any]) -> str:
    """Tries random lists of mistakes in which one pair of teams is the most common."""
    rng = random.Random(0)
    inputs = []
    for size in range(3, 16):
        for _ in range(10):
            teams = rng.sample(TEAMS, 3)
            mistakes = [(label, answer) for label, answer in (rng.sample(teams, 2) for _ in range(size))]
            counts = [count for _, count in _pair_counts(mistakes)]
            if counts.count(max(counts)) == 1:
                inputs.append((mistakes,))
    agrees_with(_most_confused, most_confused, inputs, _same_teams)
    return "When two teams are confused in both directions, check their definitions and their labels."
