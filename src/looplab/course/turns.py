"""A lesson's "Your turn": the learner improves a system on dev cases, and is scored on sealed ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from looplab import Case, LooplabError, Run, evaluate, seal
from looplab.course.exercises import CORRECT, NOT_STARTED, NOT_YET
from looplab.course.own_data import stop_on_errors
from looplab.datatypes import canonical
from looplab.display.report import Report

LOOKS = 5
NO_LOOKS_LEFT = (
    f"You have used all {LOOKS} looks at the sealed cases. With more looks, you could reach the target by "
    "luck. You can still work on the dev cases. To start again, delete the folder .looplab in this lesson."
)


def _pass_rate(run: Run) -> float:
    return run.pass_rate


def mean_of(scorer: str) -> Callable[[Run], float]:
    """Makes a target's measure from a scorer's mean. It gives 0 if the scorer applied to no case."""
    return lambda run: run.mean(scorer).value or 0.0


@dataclass(frozen=True)
class Target:
    """One number that the learner's system must reach. `form` says how to print it, as in `format`."""

    name: str
    value: float
    measure: Callable[[Run], float] = _pass_rate
    lower_is_better: bool = False
    form: str = ".1%"

    def is_met(self, run: Run) -> bool:
        measured = self.measure(run)
        return measured <= self.value if self.lower_is_better else measured >= self.value

    def row(self, starter: Run, yours: Run) -> list[str]:
        """The table's cells: the name, the starter's result, the learner's result and the target."""
        wanted = f"{self.value:{self.form}} or {'less' if self.lower_is_better else 'more'}"
        return [self.name, *(format(self.measure(run), self.form) for run in (starter, yours)), wanted]


class YourTurn:
    """The cases and targets of one "Your turn".

    `starter` is the answer that the learner starts from. If an answer is only a part of a system, such as a
    guardrail, `build` makes the whole system from it. `remark` is shown when every target is met. Other
    options, such as `scorers`, go to `evaluate`.
    """

    def __init__(
        self,
        starter: Any,
        dev: Sequence[Case],
        test: Sequence[Case],
        targets: Sequence[Target],
        remark: str,
        build: Callable[[Any], Callable[..., Any]] = lambda system: system,
        **options: Any,
    ) -> None:
        self.dev = dev
        self._starter, self._test, self._targets, self._remark = starter, test, targets, remark
        self._build, self._options = build, options

    def try_on_dev(self, answer: Any) -> Run:
        """Runs your answer on the dev cases, as often as you like. It returns the run, for you to read."""
        run = stop_on_errors(self._run(answer, self.dev, "yours"))
        print(self._table("On the dev cases:", self._starter_on_dev, run))
        return run

    def score(self, answer: Any) -> None:
        """Scores your answer on the sealed cases. Each answer that gives new outputs uses one look."""
        try:
            on_dev = stop_on_errors(self._run(answer, self.dev, "yours"))
        except LooplabError as problem:
            print(NOT_YET, "No look was used.", problem)
            return
        if self._outcome(on_dev) == self._outcome(self._starter_on_dev):
            print(NOT_STARTED, "On the dev cases, your answer does what the starter does. No look was used.")
            return
        sealed = seal(self._test, looks=LOOKS)
        had_looks = sealed.looks_left > 0
        try:
            run = self._run(answer, sealed, "yours")
        except LooplabError as problem:
            print(NOT_YET, problem if had_looks else NO_LOOKS_LEFT)
            return
        self._give_verdict(run)

    def _give_verdict(self, run: Run) -> None:
        if run.errors:
            crashes = f"Your code raised an error on {run.errors} of the sealed cases, so it has no score."
            print(NOT_YET, crashes, "What input would it not expect?")
            return
        starter = self._run(self._starter, self._test, "starter")
        print(self._table(f"On {len(self._test)} sealed cases ({run.look}):", starter, run), end="\n\n")
        missed = [target.name for target in self._targets if not target.is_met(run)]
        if missed:
            print(NOT_YET, f"Targets missed: {', '.join(missed)}. Read more failures on the dev cases.")
        else:
            print(CORRECT, self._remark)

    @cached_property
    def _starter_on_dev(self) -> Run:
        return self._run(self._starter, self.dev, "starter")

    def _run(self, answer: Any, cases: Any, name: str) -> Run:
        return evaluate(self._build(answer), cases, name=name, save=False, **self._options)

    def _outcome(self, run: Run) -> list[Any]:
        """What tells one answer from another: its outputs, its verdicts and its result for each target."""
        results = [(canonical(result.output), result.passed) for result in run.results]
        return [results, [target.measure(run) for target in self._targets]]

    def _table(self, headline: str, starter: Run, yours: Run) -> Report:
        rows = [target.row(starter, yours) for target in self._targets]
        return Report(headline, header=["", "starter", "yours", "target on the sealed cases"], rows=rows)
