"""Runs a program so that neither it nor anything that it starts can outlive its time limit, or looplab.

A small supervisor process stands between the two. Its standard input is a pipe from looplab, which closes
when the time is up or when looplab ends, even by `kill -9`. The supervisor then ends all of them.
"""

import math
import os
import subprocess
import sys
import threading
import uuid
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

# Children inherit this variable, so it still finds one that has detached itself from its parent.
MARK_VARIABLE = "LOOPLAB_PROCESS_MARK"
SECONDS_TO_STOP = 3


def supervised(command: Sequence[str], given: Path | None = None) -> list[str]:
    """The command that runs a program under a supervisor. Start it with a pipe as its standard input.

    With no file `given`, the program's input closes when that pipe does, and it has a few seconds to stop.
    """
    return [sys.executable, "-P", __file__, str(given or ""), *command]


def run_program(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    given: Path,
    log: Path,
    seconds: float,
) -> int | None:
    """Returns the program's exit status, or None if it ran out of time.

    The program reads the file `given` as its standard input, and all that it prints goes to the file `log`.
    """
    with log.open("wb") as output:
        supervisor = subprocess.Popen(
            supervised(command, given),
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # So that Ctrl-C reaches only looplab, which then closes the pipe.
        )
    with supervisor:  # Leaving this block closes the pipe, and waits.
        try:
            return supervisor.wait(None if math.isinf(seconds) else seconds)
        except subprocess.TimeoutExpired:
            return None


def end_descendants(mark: str) -> None:
    """Ends every process that this one has started, directly or not, and any other with this mark."""
    import psutil

    def is_marked(process: psutil.Process) -> bool:
        with suppress(psutil.Error):
            return process.environ().get(MARK_VARIABLE) == mark
        return False

    this = psutil.Process()
    ended = {this}
    # A process may start another just before it is ended, so look again until nothing new is found.
    while found := {*this.children(recursive=True), *filter(is_marked, psutil.process_iter())} - ended:
        for process in found:
            with suppress(psutil.Error):
                process.kill()
        ended |= found


def _supervise(given: str, command: Sequence[str]) -> None:
    mark, finished = uuid.uuid4().hex, threading.Event()
    with Path(given).open("rb") if given else nullcontext(subprocess.PIPE) as text:
        try:
            program = subprocess.Popen(command, stdin=text, env={**os.environ, MARK_VARIABLE: mark})
        except OSError as error:
            sys.exit(f"Can't start {command[0]}: {error.strerror}.")

    def wait_for_program() -> None:
        program.wait()
        finished.set()

    def wait_for_looplab() -> None:
        os.read(0, 1)
        if program.stdin:
            program.stdin.close()
            finished.wait(SECONDS_TO_STOP)
        finished.set()

    for wait in (wait_for_program, wait_for_looplab):
        threading.Thread(target=wait, daemon=True).start()
    finished.wait()
    end_descendants(mark)
    status = program.wait()
    os._exit(status if status >= 0 else 128 - status)  # As a shell reports a signal.


if __name__ == "__main__":
    _supervise(sys.argv[1], sys.argv[2:])
