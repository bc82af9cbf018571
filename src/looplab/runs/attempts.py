"""One try at one case: call the system, then every scorer."""

import contextvars
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from looplab.records import Attempt, Case, LooplabError, Result, Score, describe_error, snapshot
from looplab.runs.calling import call
from looplab.scorers.base import ScorerFunction, to_score


@dataclass(frozen=True)
class Trial:
    """A system and its scorers. With no system, the answers are in the column `output`."""

    system: Callable[[Any], Any] | None
    output: str | None
    scorers: Mapping[str, ScorerFunction]
    timeout: float | None
    stop: threading.Event = field(default_factory=threading.Event)

    def attempt(self, case: Case, repeat: int) -> Result:
        return contextvars.copy_context().run(self._attempt, case, repeat)

    def _attempt(self, case: Case, repeat: int) -> Result:
        started = time.perf_counter()
        try:
            output = snapshot(self._answer(case))
        except (Exception, SystemExit) as error:
            return Result(case, None, {}, describe_error(error), time.perf_counter() - started, repeat)
        seconds = time.perf_counter() - started

        meta = snapshot(case.meta) if case.meta else type(case.meta)()
        attempt = Attempt(snapshot(case.input), snapshot(case.expected), snapshot(output), meta)
        scores: dict[str, Score] = {}
        errors = []
        for name, scorer in self.scorers.items():
            try:
                scores[name] = to_score(call(scorer, attempt, None, self.stop), scorer)
            except (Exception, SystemExit) as error:
                errors.append(
                    f"{name}: {error if isinstance(error, LooplabError) else describe_error(error)}"
                )
        return Result(case, output, scores, "; ".join(errors) or None, seconds, repeat)

    def _answer(self, case: Case) -> Any:
        if self.system is None:
            return case.meta[self.output or ""]
        # A copy, so that a system that appends to a chat changes no later try or run.
        return call(self.system, snapshot(case.input), self.timeout, self.stop)
