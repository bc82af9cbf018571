"""Lesson 01's "Your turn": add keywords until the router reaches two targets on sealed tickets."""

from collections.abc import Callable
from pathlib import Path

from src.playground import reason
from src.router import V5, Rules, route

from looplab import Attempt, LooplabError, Run, load_cases
from looplab.course import Report, Target, YourTurn

DATA = Path(__file__).resolve().parent.parent / "data"
TEAMS = list(V5)
FAILURES_SHOWN = 20


def build_router(rules: Rules) -> Callable[[str], str]:
    """Makes a system from the rules. It first checks them for typing mistakes that would lower the score."""
    if not isinstance(rules, dict):
        raise LooplabError("The rules must be a dict, from each team to its list of keywords.")
    for team, keywords in rules.items():
        if team not in TEAMS:
            raise LooplabError(f"There is no team called {team!r}. The teams are {', '.join(TEAMS)}.")
        if not isinstance(keywords, list | tuple | set):
            raise LooplabError(f'The keywords of {team} must be a list, as in ["refund", "invoice"].')
        for word in keywords:
            if not isinstance(word, str) or word != word.lower():
                raise LooplabError(f"The keyword {word!r} can never match. Write it as text, in lower case.")
    return lambda text: route(text, rules)


def right_team(attempt: Attempt) -> bool:
    """Passes a ticket that went to its own team."""
    return bool(attempt.output == attempt.expected)


def no_wrong_team(attempt: Attempt) -> bool:
    """Passes a ticket that went to its own team, or to none."""
    return attempt.output in (attempt.expected, "other")


def share_sent_to_a_wrong_team(run: Run) -> float:
    """Returns the share of tickets that reached a real team, but not the right one."""
    wrong = sum(not result.scores["no_wrong_team"] for result in run.results)
    return wrong / run.total


def show_failures(run: Run, rules: Rules) -> Report:
    """Shows the first failures of a run, each with the keyword that caused it."""
    rows = [[one.input, one.expected, one.output, reason(one, rules)] for one in run.failures]
    headline = f"Failing dev tickets: {len(rows)}."
    if len(rows) > FAILURES_SHOWN:
        headline += f" Here are the first {FAILURES_SHOWN}. More will appear as you fix these."
    return Report(headline, header=["ticket", "belongs to", "went to", "because"], rows=rows[:FAILURES_SHOWN])


turn = YourTurn(
    starter=V5,
    dev=load_cases(DATA / "turn-dev.csv"),
    test=load_cases(DATA / "turn-sealed.csv"),
    targets=[
        Target("pass rate", 0.45, form=".0%"),
        Target("sent to a wrong team", 0.20, share_sent_to_a_wrong_team, lower_is_better=True, form=".0%"),
    ],
    remark="You improved a system, and showed the gain on tickets that you never read.",
    build=build_router,
    scorers=[right_team, no_wrong_team],
)
