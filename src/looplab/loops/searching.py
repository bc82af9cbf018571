"""optimise(): proposes changes to a prompt from its failures, and keeps those that win on other cases."""

import inspect
import math
import os
import random
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import combinations, cycle, islice
from typing import TYPE_CHECKING, Any

from looplab.datatypes import (
    BudgetSpent,
    Case,
    LooplabError,
    ModelError,
    RunStopped,
    canonical,
    describe_error,
)
from looplab.display.files import write_csv
from looplab.display.report import Report, Reported
from looplab.display.words import counted
from looplab.loops.climbing import KEPT, Allowance, Candidate, best_in, climb
from looplab.loops.prompts import Prompt, Proposer, example_picker, instruction_writer
from looplab.models import Model
from looplab.results import Comparison, Run, compare
from looplab.running import evaluate, options
from looplab.scorers.base import ScorerFunction, name_of
from looplab.tracing.ledger import Budget
from looplab.tracing.spans import call_limit

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, repr=False)
class Search(Reported):
    """What optimise() returns: every candidate, why the search stopped, and how many calls it made.

    `test` compares the first prompt with the best. It is None if there were no test cases, or no gain.
    """

    candidates: Sequence[Candidate]
    stopped: str
    calls: int
    test: Comparison | None
    cost_usd: float | None = 0.0  # None if a price is unknown.

    @property
    def best(self) -> Prompt:
        """The last prompt that was kept, which has the highest pass rate on the validation cases."""
        prompt: Prompt = best_in(self.candidates).prompt
        return prompt

    def to_frame(self) -> "pandas.DataFrame":
        """A table with a row for each candidate: its prompt, its pass rates and its outcome."""
        import pandas

        return pandas.DataFrame(self._records())

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Saves the table that to_frame() gives."""
        write_csv(path, self._records())

    def _records(self) -> list[dict[str, Any]]:
        return [
            {
                "number": one.number,
                "change": one.change,
                "outcome": one.outcome,
                "train": one.train and one.train.pass_rate,
                "validation": one.validation and one.validation.pass_rate,
                "instructions": one.prompt and one.prompt.instructions,
                "examples": one.prompt and list(one.prompt.examples),
            }
            for one in self.candidates
        ]

    def report(self) -> Report:
        tried = counted(len(self.candidates) - 1, "candidate")
        notes = ["Validation chose the winner, so its rate tends to be an overestimate."]
        if self.test:
            notes.append(f"On the test cases, {self.test.report().headline}")
        elif not any(one.kept for one in self.candidates[1:]):
            notes = ["Nothing beat the first prompt, so no test case was run."]
        rows = [[one.number, one.change, *one.rates(), one.outcome] for one in self.candidates]
        header = ["candidate", "change", "train", "validation", "outcome"]
        return Report(
            f"{tried} in {counted(self.calls, 'call')}; stopped: {self.stopped}", notes, header, rows
        )


def optimise(
    system: Callable[[Prompt, Any], Any],
    start: Prompt | str,
    *,
    train: Iterable[Case],
    validation: Iterable[Case],
    test: Iterable[Case] | None = None,
    scorers: Sequence[ScorerFunction] | None = None,
    max_calls: int = 1000,
    max_cost_usd: float | None = None,
    max_candidates: int = 20,
    max_examples: int = 6,
    rewriter: Model | str | None = None,
    proposers: Sequence[Proposer] | None = None,
    seed: int = 0,
    concurrency: int = 1,
    name: str = "search",
    save: bool = True,
) -> Search:
    """Searches for a prompt with which `system(prompt, input)` passes more cases.

    Proposers take turns, and see only failures on `train`: one picks examples and, if `rewriter` is a
    model, one rewrites the instructions. A candidate is kept if it beats the best on `validation`.
    `test` is run once, at the end. `max_calls` and `max_cost_usd` each cover all of it.

    Example:
        def route(prompt, ticket):
            return model.ask(prompt.messages(ticket))

        search = optimise(route, "Name the team.", train=train, validation=validation, test=test)
        print(search.best, search.test)
    """
    _check_arguments(system, max_calls=max_calls, max_candidates=max_candidates, max_examples=max_examples)
    options.check_numbers(concurrency, 1, None, max_cost_usd)
    given = {"train": train, "validation": validation} | ({} if test is None else {"test": test})
    splits = {split: options.checked_cases(cases) for split, cases in given.items()}
    _refuse_shared_cases(splits)
    if proposers is None:
        proposers = [example_picker(max_examples)] if max_examples else []
        if rewriter is not None:
            proposers.append(instruction_writer(rewriter if isinstance(rewriter, Model) else Model(rewriter)))
    if not proposers:
        raise LooplabError("There is nothing to change. Allow some examples, or name a rewriter.")
    settings = {"scorers": scorers, "concurrency": concurrency, "save": save}
    calls, dollars = Allowance(max_calls, per_case=1), Allowance(max_cost_usd)
    turns = list(islice(cycle(proposers), max_candidates))
    steps = _PromptSteps(system, splits, turns, random.Random(seed), calls, dollars, name, settings)
    if not calls.covers(steps.cases_needed):
        raise LooplabError(
            f"max_calls is {max_calls}, and the first prompt alone needs {steps.cases_needed}."
        )

    def ended(stopped: str, test: Comparison | None = None) -> Search:
        return Search(
            tuple(log), stopped, int(calls.used), test, dollars.used if steps.cost_is_known else None
        )

    first = start if isinstance(start, Prompt) else Prompt(start)
    log = [_starting_point(first, steps)]
    try:
        stopped = climb(log, steps)
        best, runs = best_in(log).prompt, []
        if "test" in splits and best != first:
            runs = [steps.run(first, "test", "start"), steps.run(best, "test", "best")]
    except KeyboardInterrupt:
        return ended("interrupted")
    except Exception as error:
        if not any(one.kept for one in log[1:]):
            raise
        # The store keeps no prompts, so raising would lose a gain that has been paid for.
        warnings.warn(f"The search stopped early: {describe_error(error)}", stacklevel=2)
        return ended(f"error: {describe_error(error)}")
    if not all(run.complete for run in runs):
        return ended(steps.spent_budget(1) or "call budget")
    return ended(stopped, compare(*runs) if runs else None)


def _starting_point(first: Prompt, steps: "_PromptSteps") -> Candidate:
    validation = steps.run(first, "validation", 0)
    if validation.errors == validation.total:
        raise LooplabError(f"With the first prompt, every case had an error: {validation.failures[0].error}")
    if not (train := steps.run(first, "train", 0)).complete:
        if steps.dollars.left == 0:
            raise LooplabError(
                f"The first prompt alone cost all of ${steps.dollars.limit}. Raise max_cost_usd."
            )
        raise LooplabError(f"The first prompt alone used all {steps.calls.limit} calls. Raise max_calls.")
    return Candidate(0, "start", first, KEPT, validation, train)


@dataclass
class _PromptSteps:
    """The steps of the hill climb for prompts. A system that calls no model is charged one call a case."""

    system: Callable[[Prompt, Any], Any]
    splits: Mapping[str, Sequence[Case]]
    turns: Sequence[Proposer]  # The proposer of each candidate.
    rng: random.Random
    calls: Allowance
    dollars: Allowance
    name: str
    settings: Mapping[str, Any]
    cost_is_known: bool = True

    @property
    def cases_needed(self) -> int:
        """The cases that one more candidate may need, plus those of the two runs on the test cases."""
        return sum(map(len, self.splits.values())) + len(self.splits.get("test", ()))

    def spent_budget(self, cases: int) -> str | None:
        """Names the budget that is too small for this many more cases, if there is one."""
        if not self.calls.covers(cases):
            return "call budget"
        return None if self.dollars.covers(cases) else "cost budget"

    def reason_to_stop(self, log: Sequence[Candidate]) -> str | None:
        return "candidate limit" if len(log) > len(self.turns) else self.spent_budget(self.cases_needed)

    def propose(self, log: Sequence[Candidate]) -> Candidate:
        best, proposer = best_in(log), self.turns[len(log) - 1]
        assert best.train
        candidate = partial(Candidate, len(log), name_of(proposer))
        try:
            with self._within_budgets():
                prompt = proposer(best.prompt, best.train.failures, self.rng)
        except (BudgetSpent, ModelError) as error:
            return candidate(None, f"no proposal: {error}")
        if prompt is None:
            return candidate(None, "nothing new")
        if not isinstance(prompt, Prompt):
            raise LooplabError(f"A proposer must return a Prompt or None, not {prompt!r:.60}.")
        return candidate(prompt, "not run" if self.spent_budget(self.cases_needed) else "")

    def run(self, version: Any, split: str, label: object) -> Run:
        cases, name = self.splits[split], f"{self.name} {label}"
        with self._within_budgets(len(cases)) as limit:
            run = evaluate(
                partial(self.system, version),
                cases,
                name=name if split == "test" else f"{name} {split}",
                dataset=f"{self.name}: {split}",
                **self.settings,
            )
        self.calls.charge(max(0, len(run.results) - limit.calls))
        self.calls.per_case = math.ceil(self.calls.per_case)
        # A run that stopped for another reason ends the search. Else a prompt could lose to an outage.
        if not (run.complete or limit.calls == limit.max_calls or self.dollars.left == 0):
            raise RunStopped(f"{run.name} is incomplete, since {run.stopped}.")
        return run

    def check(self, candidate: Candidate, best: Candidate) -> None:
        """Any prompt that wins on validation is kept."""

    @contextmanager
    def _within_budgets(self, cases: int = 0) -> Iterator[Budget]:
        with call_limit(int(self.calls.left or 0), self.dollars.left) as limit:
            try:
                yield limit
            finally:
                spent = limit.spending
                self.cost_is_known = self.cost_is_known and spent.cost_usd is not None
                self.calls.charge(limit.calls, cases)
                self.dollars.charge((spent.cost_usd or 0.0) + spent.estimate_usd, cases)


def _check_arguments(system: Any, **counts: int) -> None:
    for name, count in counts.items():
        if not isinstance(count, int) or count < 0:
            raise LooplabError(f"{name} must be a whole number, 0 or more.")
    try:
        inspect.signature(system).bind(None, None)
    except TypeError:
        raise LooplabError("The system must be a function of two arguments: a prompt and an input.") from None


def _refuse_shared_cases(splits: Mapping[str, Sequence[Case]]) -> None:
    inputs = {split: {canonical(case.input) for case in cases} for split, cases in splits.items()}
    for one, other in combinations(inputs, 2):
        if shared := inputs[one] & inputs[other]:
            raise LooplabError(
                f"{one} and {other} share {len(shared):,} of their inputs, such as {min(shared):.60}, so "
                "the search would be graded on what it has seen. split_cases keeps them apart."
            )
