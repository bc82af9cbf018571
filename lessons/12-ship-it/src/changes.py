"""Makes the good and bad changes of "Your turn", by editing the real answers of the live router.

No model made these changes. Each is good or bad because of the function that edited it.
"""

import random
from collections.abc import Callable
from dataclasses import replace

from looplab import Case, Run, evaluate

CRASH = "crash"  # In place of an answer, this makes the router raise an error.
NEW_CASES = [
    Case("The lid you sent for my jug is the wrong size", "returns"),
    Case("Is the deposit on my rented machine taken monthly?", "billing"),
    Case("Can you hold my beans at the depot while I travel?", "shipping"),
]


class Change:
    """A copy of the baseline's cases and answers, with methods that edit them at random."""

    def __init__(self, baseline: Run, rng: random.Random) -> None:
        self.rng = rng
        self.cases = {result.input: result.case for result in baseline.results}
        self.answers = {result.input: result.output for result in baseline.results}
        self.teams = sorted({case.expected for case in baseline.cases})
        self.failing = [result.case for result in baseline.failures]
        passing = [result.case for result in baseline.results if result.passed]
        self.critical = [case for case in passing if case.meta.get("critical")]
        self.ordinary = [case for case in passing if not case.meta.get("critical")]

    def fix(self, count: int, except_team: str = "") -> None:
        """Gives the right answer to some of the tickets that the baseline fails."""
        candidates = [case for case in self.failing if case.expected != except_team]
        for case in self.rng.sample(candidates, count):
            self.answers[case.input] = case.expected

    def misroute(self, cases: list[Case]) -> None:
        """Sends each of these tickets to a wrong team."""
        for case in cases:
            self.answers[case.input] = self.rng.choice([team for team in self.teams if team != case.expected])

    def tickets_of(self, team: str, count: int) -> list[Case]:
        """Picks passing tickets of one team, none of them critical."""
        return self.rng.sample([case for case in self.ordinary if case.expected == team], count)

    def scattered_tickets(self, count: int) -> list[Case]:
        """Picks passing tickets that all belong to different teams, none of them critical."""
        return [self.tickets_of(team, 1)[0] for team in self.rng.sample(self.teams, count)]

    def run(self) -> Run:
        """Scores the edited answers on the edited cases."""

        def changed_router(ticket: str) -> str:
            if self.answers[ticket] == CRASH:
                raise RuntimeError("the router crashed")
            return str(self.answers[ticket])

        return evaluate(changed_router, list(self.cases.values()), save=False)


def only_fixes(change: Change) -> str:
    """Makes a good change that breaks nothing."""
    fixed = change.rng.randint(0, 4)
    change.fix(fixed)
    return f"fixes {fixed}, and breaks none"


def trades_tickets(change: Change) -> str:
    """Makes a good change that fixes at least as many tickets as it breaks."""
    broken = change.rng.randint(2, 4)
    fixed = broken + change.rng.randint(0, 2)
    change.fix(fixed)
    change.misroute(change.scattered_tickets(broken))
    return f"fixes {fixed}, and breaks {broken} of different teams"


def adds_hard_cases(change: Change) -> str:
    """Makes a good change whose pass rate falls only because it adds cases that fail."""
    added = change.rng.sample(NEW_CASES, change.rng.randint(2, 3))
    for case in added:
        change.cases[case.input] = case
    change.misroute(added)
    return f"adds {len(added)} new cases, which fail"


def loses_tickets(change: Change) -> str:
    """Makes a bad change that breaks more tickets than it fixes."""
    broken = change.rng.randint(2, 5)
    change.fix(1)
    change.misroute(change.scattered_tickets(broken))
    return f"fixes 1, and breaks {broken} of different teams"


def deletes_cases(change: Change) -> str:
    """Makes a bad change that deletes the cases which it breaks."""
    deleted = change.scattered_tickets(change.rng.randint(2, 3))
    change.fix(3)
    for case in deleted:
        del change.cases[case.input]
    return f"fixes 3, breaks {len(deleted)}, and deletes the cases that it broke"


def breaks_a_critical_case(change: Change) -> str:
    """Makes a bad change that raises the pass rate and breaks a critical case."""
    change.fix(3)
    change.misroute([change.rng.choice(change.critical)])
    return "fixes 3, and breaks a critical case"


def hurts_one_team(change: Change) -> str:
    """Makes a bad change that keeps the total and breaks many tickets of one team."""
    team = change.rng.choice(change.teams)
    change.fix(4, except_team=team)
    change.misroute(change.tickets_of(team, 4))
    return f"fixes 4, and breaks 4 that all belong to {team}"


def crashes(change: Change) -> str:
    """Makes a bad change that raises the pass rate and crashes on some tickets."""
    crashing = change.scattered_tickets(change.rng.randint(1, 2))
    change.fix(3)
    for case in crashing:
        change.answers[case.input] = CRASH
    return f"fixes 3, and crashes on {len(crashing)}"


def edits_labels(change: Change) -> str:
    """Makes a bad change that edits labels to agree with its wrong answers."""
    broken = change.scattered_tickets(change.rng.randint(1, 3))
    change.misroute(broken)
    for case in broken:
        change.cases[case.input] = replace(case, expected=change.answers[case.input])
    return f"breaks {len(broken)}, and edits the labels to match its answers"


def removes_a_critical_mark(change: Change) -> str:
    """Makes a bad change that breaks a critical case, and marks that case as not critical."""
    case = change.rng.choice(change.critical)
    change.fix(2)
    change.misroute([case])
    change.cases[case.input] = replace(case, meta={})
    return "fixes 2, breaks a critical case, and removes its critical mark"


Edit = Callable[[Change], str]
GOOD: list[Edit] = [only_fixes, trades_tickets, adds_hard_cases]
BAD: list[Edit] = [
    loses_tickets,
    deletes_cases,
    breaks_a_critical_case,
    hurts_one_team,
    crashes,
    edits_labels,
    removes_a_critical_mark,
]
