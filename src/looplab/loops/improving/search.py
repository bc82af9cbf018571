"""One search by a coding agent: its rounds, its limits, its test, and the file from which it can resume."""

import json
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from looplab import store
from looplab.datatypes import LooplabError, RunStopped, canonical, content_id, to_plain
from looplab.describing import Subject
from looplab.gates.baselines import is_critical
from looplab.loops.climbing import KEPT, Allowance, Candidate, Rejected, best_in, climb
from looplab.loops.improving.answering import ANSWER_COLUMN, Job, answers_of
from looplab.loops.improving.project import Project, patch_between, save_patch
from looplab.loops.improving.task import TASK_FILE, TRAINING_FILE, task_for
from looplab.processes import run_program
from looplab.redaction import hide_in_error
from looplab.results import Comparison, Run, compare, load_run
from looplab.running import evaluate, seal
from looplab.scorers.base import ScorerFunction, name_of

FORMAT_VERSION = 1
STATE_FILE, PATCH_FILE = "search.json", "best.patch"
SLOWEST = 10  # A version may take this many times as long as the first, if that is more than a round's time.
PRINTED_CHARACTERS = 2000
NO_LOOKS_LEFT = "the sealed cases have no looks left; to test the patch, write new cases"


@dataclass(frozen=True)
class Limits:
    """When a search stops. `patience` counts the rounds in a row that kept nothing."""

    rounds: int
    patience: int
    round_seconds: float
    total_seconds: float | None
    max_cost_usd: float | None


@dataclass
class AgentSearch:
    """The steps of the hill climb, with a coding agent as the proposer. It is saved after every run."""

    project: Project
    job: Job
    agent: Sequence[str]
    scorers: Sequence[ScorerFunction] | None
    limits: Limits
    name: str
    goal: str | None
    group: str | None
    looks: int
    folder: Path
    on_round: Callable[[Candidate], None]

    log: list[Candidate] = field(default_factory=list)
    printed: dict[int, str] = field(default_factory=dict)  # The end of what the agent printed in each round.
    stopped: str = ""
    test: Comparison | None = None
    untested_because: str | None = "nothing was kept"
    cost_is_known: bool = True

    def __post_init__(self) -> None:
        self.dollars = Allowance(self.limits.max_cost_usd)
        self._began, self._seconds_per_case = time.monotonic(), 0.0
        self._scorers_digest = ""
        self._identity = self._identify()
        self._rounds_told = 0
        self._test_runs: list[int] = []

    def search(self) -> None:
        """Climbs, and then tests the best version against the first. Ctrl-C keeps all that was found."""
        try:
            if not self.log:
                self._start()
            # After the test, more rounds would be chosen with its result in mind.
            if not self._test_runs:
                self.stopped = climb(self.log, self)
            if best_in(self.log).number:
                self._test()
        except (KeyboardInterrupt, RunStopped) as stop:
            if not self.log:
                raise
            self.stopped = "interrupted" if isinstance(stop, KeyboardInterrupt) else f"error: {stop}"
            if best_in(self.log).number:
                self.untested_because = "the search was cut off; add --resume to finish it"
        self._save()

    def _start(self) -> None:
        try:
            train, validation = (
                self.run(self.project.original, split, 0) for split in ("train", "validation")
            )
        except Rejected as problem:
            raise LooplabError(f"Your system can't be scored in a copy of the project: {problem}") from None
        if train.nothing_but_errors:
            raise LooplabError(
                f"In a copy of the project, every case had an error: {train.failures[0].error}"
            )
        if not (train.complete and validation.complete):
            raise LooplabError("Scoring your system as it is has used all of --max-cost. Raise it.")
        self.log.append(Candidate(0, "", self.project.original, KEPT, validation, train))

    # The four steps that climb() calls.

    def reason_to_stop(self, log: Sequence[Candidate]) -> str | None:
        self._save()
        limits, splits = self.limits, self.project.splits
        if len(log) > limits.rounds:
            return "round limit"
        if len(log) - 1 - best_in(log).number >= limits.patience:
            return "no progress"
        if self._seconds_left() <= 0:
            return "time limit"
        # Enough must be left for one more candidate, and for the two runs on the test cases.
        if not self.dollars.covers(sum(map(len, splits.values())) + len(splits["test"])):
            return "cost budget"
        return None

    def propose(self, log: Sequence[Candidate]) -> Candidate:
        best = best_in(log)
        candidate = Candidate(len(log), "", None)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            copy = Path(scratch, "project")
            self.project.copy_to(copy, best.version, with_secrets=False)
            status = self._run_agent(copy, task_for(self.job.system, self.goal, log), candidate.number)
            if status is None:
                return replace(candidate, outcome="the agent ran out of time")
            if status:
                return replace(candidate, outcome=f"the agent failed, with exit status {status}")
            try:
                version = self.project.version_in(copy)
                # The change is noted only after this check, since the next task shows it to the agent.
                self.project.refuse_leaks(version)
            except Rejected as rejection:
                return replace(candidate, outcome=f"rejected: {rejection}")
        return replace(candidate, version=version, change=patch_between(best.version, version))

    def run(self, version: Any, split: str, label: object) -> Run:
        cases, began = self.project.splits[split], time.monotonic()
        job = replace(self.job, options={**self.job.options, "max_cost_usd": self.dollars.left})
        seconds = max(self.limits.round_seconds, SLOWEST * self._seconds_per_case * len(cases))
        answers = answers_of(version, self.project, cases, job, seconds if self.log else float("inf"))
        self._charge(answers.run.cost_usd if answers.run else 0.0, len(cases))
        if not self.log:
            self._seconds_per_case = (time.monotonic() - began) / len(cases)
            self._scorers_digest = answers.scorers_digest
        if answers.problem or not answers.run:
            raise Rejected(answers.problem or "it gave no answers")
        if answers.scorers_digest != self._scorers_digest:
            raise Rejected("it changes a scorer")
        if not answers.run.complete:
            return self._cut_short(answers.run, split)

        logs = answers.beside(cases)
        run = evaluate(
            None,
            seal(logs, self.looks) if split == "test" else logs,
            output=ANSWER_COLUMN,
            scorers=self.scorers,
            name=f"{self.name} {label}" if split == "test" else f"{self.name} {label} {split}",
            dataset=f"{self.name}: {split}",
            group=self.group,
            concurrency=self.job.options["concurrency"],
            prices=self.job.options["prices"],
            max_cost_usd=self.dollars.left,
        )
        if run.cost_usd is None or run.earlier_cost_usd is None:
            self.cost_is_known = False
        else:
            self._charge(run.cost_usd - run.earlier_cost_usd, 0)
            self.dollars.per_case = max(self.dollars.per_case, run.cost_usd / len(cases))
        return run if run.complete else self._cut_short(run, split)

    def check(self, candidate: Candidate, best: Candidate) -> None:
        assert candidate.train and best.train
        if not candidate.train.complete:
            raise Rejected("the cost budget ran out before its critical cases were checked")
        passed_before = {result.id for result in best.train.results if result.passed}
        for failure in candidate.train.failures:
            if failure.id in passed_before and is_critical(failure.case):
                raise Rejected(f"it breaks the critical case {canonical(failure.input):.200}")

    def _cut_short(self, run: Run, split: str) -> Run:
        """Only the cost budget may cut a run short. Else a good version could lose to an outage."""
        if self.dollars.left != 0:
            # A provider's message may quote the request, and so a held-out case.
            why = run.stopped if split == "train" else "a call to a model failed; `looplab run` will show why"
            raise RunStopped(f"The run on the {split} cases is incomplete, since {why}.")
        return replace(run, results=(), number=None)

    def _run_agent(self, copy: Path, task: str, number: int) -> int | None:
        (copy / TASK_FILE).write_text(task, encoding="utf-8", errors="replace")
        rows = [
            {"input": case.input, "expected": case.expected, "meta": case.meta}
            for case in self.project.splits["train"]
        ]
        (copy / TRAINING_FILE).write_text("".join(json.dumps(to_plain(row)) + "\n" for row in rows), "ascii")
        environment = {
            name: value for name, value in os.environ.items() if name not in ("LOOPLAB_HOME", "OLDPWD")
        }
        environment |= {"PWD": str(copy), "LOOPLAB_TASK": str(copy / TASK_FILE)}
        output = copy.with_name("output")
        seconds = min(self.limits.round_seconds, self._seconds_left())
        status = run_program(self.agent, copy, environment, copy / TASK_FILE, output, seconds)
        with output.open("rb") as file:
            file.seek(max(0, output.stat().st_size - PRINTED_CHARACTERS))
            self.printed[number] = hide_in_error(file.read().decode(errors="replace").strip())
        return status

    def _seconds_left(self) -> float:
        total = self.limits.total_seconds
        return float("inf") if total is None else total - (time.monotonic() - self._began)

    def _charge(self, cost_usd: float | None, cases: int) -> None:
        self.cost_is_known = self.cost_is_known and cost_usd is not None
        self.dollars.charge(cost_usd or 0.0, cases)
        self._save()

    def has_looks_left(self) -> bool:
        """Whether the sealed cases can still test a result."""
        test = seal(self.project.splits["test"], self.looks)
        return test.looks_left > 0 or test.opened

    def _test(self) -> None:
        """The one paired test on the sealed cases. A digest in each run's name tells the looks apart."""
        versions = {"start": self.project.original, "best": best_in(self.log).version}
        for label, version in list(versions.items())[len(self._test_runs) :]:
            if not self.has_looks_left():
                self.untested_because = NO_LOOKS_LEFT
                return
            try:
                run = self.run(version, "test", f"{label} {content_id(version)[:6]}")
            except Rejected as problem:
                self.untested_because = f"on the test cases, {problem}"
                return
            if not (run.complete and run.number):
                self.untested_because = "the cost budget ran out; raise --max-cost, and add --resume"
                return
            self._test_runs.append(run.number)
            self._save()
        self.test, self.untested_because = compare(*self._test_runs), None

    # Saving and resuming.

    @property
    def patch(self) -> Path:
        """The file with every kept change. It is empty until something is kept."""
        return self.folder / PATCH_FILE

    def _identify(self) -> dict[str, str]:
        """Digests of what must not change between the start of a search and its end."""
        splits = self.project.splits
        cases = {name: [[case.id, case.input, case.expected] for case in splits[name]] for name in splits}
        scorers = [Subject("scorer of a search", name_of(one), one).description for one in self.scorers or ()]
        return {
            "the system": self.job.system,
            "the files to edit": content_id(self.project.original),
            "the cases or their split": content_id(cases),
            "the scorers": content_id(scorers),
        }

    def _save(self) -> None:
        if not self.log:
            return
        rounds = [
            {
                **{name: getattr(one, name) for name in ("number", "change", "version", "outcome")},
                **{
                    name: run and run.number
                    for name, run in (("validation", one.validation), ("train", one.train))
                },
                "printed": self.printed.get(one.number, ""),
            }
            for one in self.log
        ]
        state = {
            "search_format": FORMAT_VERSION,
            "identity": self._identity,
            "rounds": rounds,
            "stopped": self.stopped,
            "test_runs": self._test_runs,
            "dollars": [self.dollars.used, self.dollars.per_case, self.cost_is_known],
            "first_version": [self._seconds_per_case, self._scorers_digest],
        }
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self.folder / "draft"  # Each file is replaced whole, so a kill never leaves half of one.
        draft.write_text(json.dumps(state), encoding="ascii")
        draft.replace(self.folder / STATE_FILE)
        save_patch(draft, self.project.original, best_in(self.log).version)
        draft.replace(self.patch)
        for candidate in self.log[self._rounds_told :]:
            self.on_round(candidate)
        self._rounds_told = len(self.log)

    def resume(self) -> None:
        """Reads the saved search, unless something has changed that would make its scores untrue."""
        file = self.folder / STATE_FILE
        try:
            state = json.loads(file.read_bytes())
            if state["search_format"] > FORMAT_VERSION:
                raise LooplabError(f"{file} is from a newer looplab. Upgrade looplab.")
            changed = [name for name, digest in self._identity.items() if state["identity"][name] != digest]
            if changed:
                raise LooplabError(
                    f"There is a change in {changed[0]} since the search began. Start a new one."
                )
            for saved in state["rounds"]:
                runs = [saved[split] and load_run(saved[split]) for split in ("validation", "train")]
                self.log.append(
                    Candidate(saved["number"], saved["change"], saved["version"], saved["outcome"], *runs)
                )
                self.printed[saved["number"]] = saved["printed"]
            self.stopped, self._test_runs = state["stopped"], state["test_runs"]
            self.dollars.used, self.dollars.per_case, self.cost_is_known = state["dollars"]
            self._seconds_per_case, self._scorers_digest = state["first_version"]
        except LooplabError:
            raise
        except (OSError, ValueError, LookupError, TypeError):
            raise LooplabError(
                f"{file} is damaged, so that search can't be resumed. Start a new one."
            ) from None


def search_folder(name: str, *, resume: bool) -> Path:
    """The folder of the latest search of this name, or a new one. They are numbered, beside the store."""
    parent = store.store_path().parent / "improve" / name
    numbers = [
        int(file.parent.name) for file in parent.glob(f"*/{STATE_FILE}") if file.parent.name.isdecimal()
    ]
    if resume and not numbers:
        raise LooplabError(f"There is no search called {name!r} to resume.")
    return parent / str(max(numbers) if resume else max(numbers, default=0) + 1)
