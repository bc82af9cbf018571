"""Runs routers in another process, with a time limit, and scores their answers in this one."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy

from looplab import Attempt, Case, Run, embed, evaluate, scorers, stats

from .tickets import train, validation

PROGRAM = Path(__file__).resolve().with_name("router_process.py")
SECONDS = 20  # A router needs far less. The rest is for a busy computer.
NO_TEAM = "other"
USES_TOOLS = re.compile(r"\b(VECTORS|TEAM_VECTORS|LABELS|embed|np|numpy)\b")


class BrokenRouter(Exception):
    """The router crashed, ran out of time, or gave no answers."""


@dataclass(frozen=True)
class Tally:
    """A router's answers on one set of tickets."""

    cases: Sequence[Case]
    answers: Sequence[str]

    @property
    def right(self) -> int:
        """How many tickets went to the right team."""
        return len(self.cases) - len(self.failures)

    @property
    def wrong(self) -> int:
        """How many tickets went to a wrong team. The answer "other" is not a team."""
        return len(self.failures) - self.answers.count(NO_TEAM)

    @property
    def failures(self) -> list[Case]:
        """The tickets that did not reach their team."""
        pairs = zip(self.cases, self.answers, strict=True)
        return [case for case, answer in pairs if answer != case.expected]

    def __str__(self) -> str:
        total = len(self.cases)
        shares = f"{self.right / total:.0%} right, {self.wrong / total:.0%} to a wrong team"
        return f"{shares}, {self.answers.count(NO_TEAM) / total:.0%} to other"


@dataclass(frozen=True)
class Results:
    """A router's answers on the two sets that a search may use."""

    train: Tally
    validation: Tally

    def __str__(self) -> str:
        return f"train:      {self.train}\nvalidation: {self.validation}"


def _job(router: str, tickets: list[str]) -> bytes:
    """The input of a router's process: a line of JSON, and then the embeddings, if the router uses them."""
    job: dict[str, object] = {"router": router, "tickets": tickets}
    if not USES_TOOLS.search(router):
        return json.dumps(job).encode()
    texts = [*(case.input for case in train), *tickets]
    job["texts"] = texts
    job["labels"] = [case.expected for case in train]
    job["packages"] = str(Path(numpy.__file__).parent.parent)
    return json.dumps(job).encode() + b"\n" + embed(texts).astype(float).tobytes()


def run_router(router: str, cases: Sequence[Case], seconds: float = SECONDS) -> list[str]:
    """Returns the router's answers. Its process starts in an empty folder, and gets only train labels."""
    job = _job(router, [case.input for case in cases])
    # -I and -S leave out the installed packages, so the process starts quickly.
    command = [sys.executable, "-I", "-S", str(PROGRAM)]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        try:
            done = subprocess.run(command, input=job, capture_output=True, cwd=empty, timeout=seconds)
        except subprocess.TimeoutExpired:
            raise BrokenRouter("It ran out of time.") from None
    if done.returncode != 0 or not done.stdout:
        error = done.stderr.decode(errors="replace").strip() or "It ended without answering."
        raise BrokenRouter(error.splitlines()[-1])
    answers: list[str] = json.loads(done.stdout)
    return answers


@cache
def measure(router: str) -> Results:
    """Measures a router on the train and validation tickets. It raises BrokenRouter if that fails."""
    answers = run_router(router, [*train, *validation])
    return Results(Tally(train, answers[: len(train)]), Tally(validation, answers[len(train) :]))


def router_as_function(router: str, cases: Sequence[Case]) -> Callable[[str], str]:
    """Runs the router on all these cases in one process, and returns a function that looks up its answers."""
    answers = dict(zip([case.input for case in cases], run_router(router, cases), strict=True))
    return lambda ticket: answers[ticket]


def no_wrong_team(attempt: Attempt) -> bool:
    """A scorer that passes the right team and "other". It gives a total even on sealed tickets."""
    return attempt.output in (attempt.expected, NO_TEAM)


SCORERS: list[Callable[[Attempt], object]] = [scorers.exact, no_wrong_team]


def evaluate_router(router: str, cases: Sequence[Case], name: str) -> Run:
    """Makes a looplab run of a router's answers, for confidence intervals and paired tests."""
    return evaluate(router_as_function(router, cases), cases, name=name, scorers=SCORERS, save=False)


def wrong_share(run: Run) -> float:
    """The share of a run's tickets that went to a wrong team."""
    return sum(not result.scores["no_wrong_team"] for result in run.results) / run.total


def compare_net_scores(before: Run, after: Run) -> str:
    """Compares two runs on the same tickets by their net scores, with a paired test."""
    old, new = _points(before), _points(after)
    p = stats.sign_flip_p([now - then for then, now in zip(old, new, strict=True)])
    p_in_words = "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
    return f"net score {sum(old)} -> {sum(new)} ({p_in_words})"


def _points(run: Run) -> list[int]:
    """Each ticket's part of the net score: 1 for the right team, -1 for a wrong team, and 0 for "other"."""
    return [0 if result.output == NO_TEAM else 1 if result.passed else -1 for result in run.results]
