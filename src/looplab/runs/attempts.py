"""One try at one case: call the system, then every scorer."""

import contextvars
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from looplab.calling import Abandoned, call
from looplab.records import Attempt, Case, LooplabError, Result, Score, describe_error, snapshot
from looplab.scorers.base import ScorerFunction, to_score

_STOPS = (KeyboardInterrupt, Abandoned)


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
        except _STOPS:
            raise
        except BaseException as error:
            return Result(case, None, {}, _located(error), time.perf_counter() - started, repeat)
        seconds = time.perf_counter() - started

        meta = snapshot(case.meta) if case.meta else type(case.meta)()
        attempt = Attempt(snapshot(case.input), snapshot(case.expected), snapshot(output), meta)
        scores: dict[str, Score] = {}
        errors = []
        for name, scorer in self.scorers.items():
            try:
                scores[name] = to_score(call(scorer, attempt, None, self.stop), scorer)
            except _STOPS:
                raise
            except BaseException as error:
                errors.append(f"{name}: {error if isinstance(error, LooplabError) else _located(error)}")
        return Result(case, output, scores, "; ".join(errors) or None, seconds, repeat)

    def _answer(self, case: Case) -> Any:
        if self.system is None:
            return case.meta[self.output or ""]
        # A copy, so that a system that appends to a chat changes no later try or run.
        return call(self.system, snapshot(case.input), self.timeout, self.stop)


def _located(error: BaseException) -> str:
    """The error, and the last line of the user's own file that it passed through."""
    frames = [
        (frame.f_code, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_globals.get("__name__", "").startswith("looplab.")
    ]
    own = [(code, line) for code, line in frames if code.co_filename == frames[0][0].co_filename]
    return describe_error(error) + (f" (in {own[-1][0].co_name}, line {own[-1][1]})" if own else "")
