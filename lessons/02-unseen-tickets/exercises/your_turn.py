"""Lesson 02's "Your turn": decide how far to trust each word, so that a router overfits less."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from numbers import Real
from pathlib import Path
from typing import NamedTuple

from src.routers import Router, words

from looplab import Case, Run, load_cases, split_cases
from looplab.course import Report, Target, YourTurn

DATA = Path(__file__).resolve().parent.parent / "data"
FAILURES_SHOWN = 15

Trust = Callable[[str, int, int], float]


class Rule(NamedTuple):
    """A word, its most common team, and the number of training tickets for which that is right and wrong."""

    word: str
    team: str
    right: int
    wrong: int


def learn_rules(cases: Sequence[Case]) -> dict[str, Rule]:
    """Makes a rule for every word in the cases. If two teams tie, the first in the alphabet gets the word."""
    teams_of: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for case in cases:
        for word in set(words(case.input)):
            teams_of[word][case.expected] += 1
    rules = {}
    for word, counts in teams_of.items():
        team = max(sorted(counts), key=lambda name: counts[name])
        rules[word] = Rule(word, team, right=counts[team], wrong=counts.total() - counts[team])
    return rules


TRAINING, _ = split_cases(load_cases(DATA / "tickets.csv"), test=0.4)
RULES = learn_rules(TRAINING)


def ranked_rules(text: str, trust: Trust) -> list[Rule]:
    """Returns the rules for a ticket's words, with the most trusted first. A tie goes to the earlier word."""

    def trust_in(rule: Rule) -> float:
        value = trust(rule.word, rule.right, rule.wrong)
        if not isinstance(value, Real):
            raise TypeError(f"trust must return a number, and it returned {value!r}")
        return float(value)

    rules = [RULES[word] for word in words(text) if word in RULES]
    return sorted(rules, key=trust_in, reverse=True)


def build_router(trust: Trust) -> Router:
    """Makes a router that follows the most trusted word in a ticket."""

    def route(text: str) -> str:
        rules = ranked_rules(text, trust)
        return rules[0].team if rules else "other"

    return route


def describe_best(rules: Sequence[Rule]) -> str:
    """Describes the first of these rules, for a table."""
    if not rules:
        return "none"
    best = rules[0]
    return f"{best.word}: {best.right} right, {best.wrong} wrong"


def show_failures(run: Run, trust: Trust) -> Report:
    """Shows the word that decided each failure, beside the most trusted word that would have been right."""
    rows = []
    for failure in run.failures:
        rules = ranked_rules(failure.input, trust)
        helpful = [rule for rule in rules if rule.team == failure.expected]
        rows.append([failure.input, failure.output, describe_best(rules), describe_best(helpful)])
    headline = f"Your pass rate on the dev tickets is {run.pass_rate:.0%}. Failing tickets: {len(rows)}."
    if len(rows) > FAILURES_SHOWN:
        headline += f" Here are the first {FAILURES_SHOWN}."
    header = ["ticket", "went to", "the word that decided", "best word for the right team"]
    return Report(headline, header=header, rows=rows[:FAILURES_SHOWN])


def starter(word: str, right: int, wrong: int) -> float:
    """Trusts a word as much as its rule's pass rate on the training tickets."""
    return right / (right + wrong)


def starters_pass_rate(cases: Sequence[Case]) -> float:
    """Returns the share of these cases that the starter passes."""
    route = build_router(starter)
    return sum(route(case.input) == case.expected for case in cases) / len(cases)


DEV, SEALED = load_cases(DATA / "turn-dev.csv"), load_cases(DATA / "turn-sealed.csv")


def points_gained(run: Run) -> float:
    """Returns how far a run is ahead of the starter. The run's size tells which tickets it was on."""
    cases = DEV if run.total == len(DEV) else SEALED
    return 100 * (run.pass_rate - starters_pass_rate(cases))


turn = YourTurn(
    starter=starter,
    dev=DEV,
    test=SEALED,
    targets=[Target("points ahead of the starter", 3, points_gained, form="+.1f")],
    remark="A rule can overfit, as a router can. Trust it less if it comes from only a few tickets.",
    build=build_router,
)
