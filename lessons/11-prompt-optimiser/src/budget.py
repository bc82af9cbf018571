"""Small searches for "Your turn", which read recorded results and count what they would have cost."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from looplab import Attempt, Case, Run

CANDIDATES = 8
TICKETS = 25
BUDGET = 120  # Model calls. Running every candidate on every ticket would take 200.
PASSED, FAILED, NOT_RUN = "+", "X", "."

Table = Sequence[Sequence[bool]]  # A row for each candidate, and a column for each ticket.
Passes = Callable[[int, int], bool]
Picker = Callable[[list[int], list[int], Passes], int]


@dataclass(frozen=True)
class SmallSearches:
    """Makes many search problems from one table of results. A problem's number is its random seed."""

    table: Table

    def problem(self, number: int) -> Table:
        """Returns some of the candidates and some of the tickets, both in a random order."""
        rng = random.Random(number)
        rows = rng.sample(self.table, CANDIDATES)
        columns = rng.sample(range(len(rows[0])), TICKETS)
        return [[row[column] for column in columns] for row in rows]

    def cases(self, numbers: range) -> list[Case]:
        """Returns a case for each problem. It expects any of the candidates with the highest total."""
        cases = []
        for number in numbers:
            totals = [sum(row) for row in self.problem(number)]
            best = [candidate for candidate, total in enumerate(totals) if total == max(totals)]
            cases.append(Case(number, best))
        return cases

    def solving_with(self, pick: Picker) -> Callable[[int], dict[str, Any]]:
        """Makes a system that gives one problem to `pick`, and notes each result that it asks for."""

        def system(number: int) -> dict[str, Any]:
            problem = self.problem(number)
            seen = [[NOT_RUN] * TICKETS for _ in range(CANDIDATES)]

            def passes(candidate: int, ticket: int) -> bool:
                passed = problem[candidate][ticket]
                seen[candidate][ticket] = PASSED if passed else FAILED
                return passed

            picked = pick(list(range(CANDIDATES)), list(range(TICKETS)), passes)
            if picked not in range(CANDIDATES):
                raise ValueError(f"Your function returned {picked!r}. It must return one of the candidates.")
            calls = sum(TICKETS - row.count(NOT_RUN) for row in seen)
            return {"picked": int(picked), "calls": calls, "seen": ["".join(row) for row in seen]}

        return system


def best_within_budget(attempt: Attempt) -> bool:
    """Passes a search that picked one of the best candidates, and kept to the budget."""
    return attempt.output["picked"] in attempt.expected and attempt.output["calls"] <= BUDGET


def show_failures(run: Run, how_many: int = 3) -> None:
    """Prints what the first few failed searches saw: a row for each candidate, a column for each ticket."""
    if run.failures:
        print(f"\n{PASSED} means passed, {FAILED} means failed, and a dot means not run")
    for failure in run.failures[:how_many]:
        search = failure.output
        print(f"\nSearch {failure.input} used {search['calls']} calls, with a budget of {BUDGET}.")
        for candidate, row in enumerate(search["seen"]):
            notes = []
            if candidate == search["picked"]:
                notes.append("you picked this")
            if candidate in failure.expected:
                notes.append(f"best over all {TICKETS} tickets")
            print(f"  candidate {candidate}  {' '.join(row)}  {', '.join(notes)}".rstrip())
