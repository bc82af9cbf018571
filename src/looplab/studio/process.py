"""Runs an eval in a child process, which reads the user's files again and can always be stopped.

When the child's standard input closes, it stops as if by Ctrl-C. So Cancel works in the same way on every
operating system, and a run does not go on spending after Studio has closed. A supervisor then ends the
child if it has not stopped, and every program that it started.
"""

import _thread
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import uuid
import warnings
import weakref
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from looplab.cases import load_cases
from looplab.datatypes import error_message
from looplab.processes import supervised
from looplab.redaction import hide_in_error
from looplab.running import evaluate
from looplab.store import MARK_VARIABLE
from looplab.user_code import load_function, load_scorer

SECONDS_TO_EXIT = 1
LOG_CHARACTERS = 600


@dataclass(frozen=True)
class EvalRequest:
    """What Studio asks for. The system, cases and scorers are named as they are for `looplab run`."""

    system: str
    cases: str
    scorers: list[str]
    name: str
    max_cost_usd: float | None
    group: str | None = None
    reading_options: dict[str, str] = field(default_factory=dict)


@dataclass
class EvalOutcome:
    """What the child reports. `problem` is why the run ended early or never began."""

    problem: str | None = None
    warnings: list[str] = field(default_factory=list)


class EvalProcess:
    """Studio's handle on the child process. The results themselves arrive through the store."""

    def __init__(self, request: EvalRequest, cwd: Path, settings: Mapping[str, str]) -> None:
        self.name, self.cancelled = request.name, False
        self.mark = uuid.uuid4().hex  # It tells this run from others that reach the store meanwhile.
        scratch = tempfile.mkdtemp()
        weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
        self._log, self._outcome_file = Path(scratch, "log"), Path(scratch, "outcome")
        # No bytecode is cached, since Python would miss an edit of the same length within one second.
        fixed = {"PYTHONIOENCODING": "utf-8", "TQDM_DISABLE": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-P", "-m", __name__, json.dumps(asdict(request)), str(self._outcome_file)]
        with self._log.open("wb") as log:
            self._child = subprocess.Popen(
                supervised(command),
                cwd=cwd,
                env={**os.environ, **fixed, **settings, MARK_VARIABLE: self.mark},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=log,
                start_new_session=True,
            )

    def wait(self, seconds: float) -> int | None:
        """The exit status, or None if the child is still running."""
        try:
            return self._child.wait(seconds)
        except subprocess.TimeoutExpired:
            return None

    def cancel(self) -> None:
        self.cancelled = True
        self.stop()

    def finish(self) -> EvalOutcome:
        """Waits for the child to end."""
        self.stop()
        status = self._child.wait()
        try:
            return EvalOutcome(**json.loads(self._outcome_file.read_bytes()))
        except (OSError, ValueError):  # It crashed or was killed before it wrote the file.
            log = self._log.read_text(encoding="utf-8", errors="replace")[-LOG_CHARACTERS:]
            return EvalOutcome(f"The process ended with status {status}.\n{log}".strip())

    def stop(self) -> None:
        assert self._child.stdin
        self._child.stdin.close()


# The rest of this file runs in the child.


def _run_eval(request: EvalRequest) -> EvalOutcome:
    outcome = EvalOutcome()
    with warnings.catch_warnings(record=True) as warned:
        try:
            run = evaluate(
                load_function(request.system),
                load_cases(request.cases, **request.reading_options),
                name=request.name,
                scorers=[load_scorer(target) for target in request.scorers],
                max_cost_usd=request.max_cost_usd,
                group=request.group,
            )
            if run.stopped:
                outcome.problem = f"Why: {run.stopped}."
            outcome.warnings += run.warnings
        except KeyboardInterrupt:
            outcome.problem = "Why: it was interrupted."
        except Exception as error:
            outcome.problem = hide_in_error(error_message(error))
    outcome.warnings += dict.fromkeys(hide_in_error(str(warning.message)) for warning in warned)
    return outcome


def _interrupt_when_input_closes() -> None:
    def watch(descriptor: int) -> None:
        os.read(descriptor, 1)
        if sys.platform == "win32":
            _thread.interrupt_main()
        else:  # A real signal, which also wakes a call that is waiting on a server.
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # A notebook's kernel may have left it ignored.
    # Only the thread keeps the pipe. A system that calls input() finds an empty input, and does not hang.
    threading.Thread(target=watch, args=[os.dup(0)], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)


if __name__ == "__main__":
    request_json, outcome_file = sys.argv[1:]
    _interrupt_when_input_closes()
    outcome = _run_eval(EvalRequest(**json.loads(request_json)))
    Path(outcome_file).write_text(json.dumps(asdict(outcome)), encoding="ascii")
    # Python would wait for the system's own threads, which could go on spending with no run to count it.
    if outcome.problem:
        os._exit(0)
    deadline = threading.Timer(SECONDS_TO_EXIT, os._exit, [0])
    deadline.daemon = True
    deadline.start()
