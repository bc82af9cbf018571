"""Lesson 16's "Your turn": write the rule that keeps or drops each keyword from the recorded edits."""

from collections.abc import Callable
from functools import cache

import pandas as pd
from src.editing import START, add_keywords, keywords_of, new_keywords
from src.loop import VERSIONS
from src.measuring import NO_TEAM, SCORERS, router_as_function, wrong_share
from src.tickets import TEAMS, train, validation, your_turn_test

from looplab import Run
from looplab.course import Target, YourTurn

Rule = Callable[[str, int, int], object]

pd.set_option("display.max_colwidth", 90, "display.width", 200)  # Shows each ticket whole.


@cache
def _suggested(team: str) -> list[str]:
    """Every keyword that the agent added to this team in v1 to v3, whether or not its edit was kept."""
    searches = [search() for search in list(VERSIONS.values())[:3]]
    edits = [edit for history in searches for edit in history if edit.function == team]
    return sorted({word for edit in edits for word in new_keywords(START, edit.after, team)})


def _router_from(keep: Rule) -> str:
    router = START
    for team in TEAMS:
        chosen = []
        for keyword in _suggested(team):
            labels = [case.expected for case in train if keyword in case.input.lower()]
            if keep(keyword, labels.count(team), len(labels) - labels.count(team)):
                chosen.append(keyword)
        router = add_keywords(router, team, chosen)
    return router


def _build(keep: Rule) -> Callable[[str], str]:
    return router_as_function(_router_from(keep), [*validation, *your_turn_test])


def misrouted_tickets(keep: Rule, run: Run, rows: int = 15) -> pd.DataFrame:
    """Shows dev tickets that went to a wrong team, with the keywords that sent them there."""
    router = _router_from(keep)
    table = []
    for failure in run.failures:
        if failure.output != NO_TEAM:
            found = [word for word in keywords_of(router, failure.output) if word in failure.input.lower()]
            table.append((failure.input, failure.expected, failure.output, ", ".join(found)))
    return pd.DataFrame(table[:rows], columns=["ticket", "label", "sent to", "because of"])


def _starter(keyword: str, own: int, others: int) -> bool:
    return own > 0


turn = YourTurn(
    starter=_starter,
    dev=validation,
    test=your_turn_test,
    targets=[
        Target("pass rate", 0.35, form=".0%"),
        Target("sent to a wrong team", 0.24, wrong_share, lower_is_better=True, form=".0%"),
    ],
    remark="Your rule found the useful parts of edits that a stricter loop had to throw away whole.",
    build=_build,
    scorers=SCORERS,
)
