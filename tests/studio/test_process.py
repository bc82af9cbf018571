"""How an eval's own process tells Studio what became of it."""

from pathlib import Path

import psutil
import pytest
from support import wait_until

from looplab import load_run
from looplab.results.run import NOTHING_CAPPED
from looplab.studio.process import EvalOutcome, EvalProcess, EvalRequest


@pytest.fixture
def start(write):
    def start_with(body, scorer="exact"):
        imports = "import os, subprocess, sys, threading, time, warnings"
        write("bot.py", f"{imports}\ndef bot(text):\n    {body}\n    return text")
        write("cases.csv", "input,expected\na,a\nb,b\n")
        return EvalProcess(EvalRequest("bot.py:bot", "cases.csv", [scorer], "-bot", 1), Path.cwd(), {})

    return start_with


def outcome_of(process):
    assert process.wait(120) is not None
    return process.finish()


def test_warnings_arrive_whole_and_what_the_system_prints_is_no_message(start):
    body = r"print('looplab: no\nWarning: no', file=sys.stderr); warnings.warn('two\nlines')"
    assert outcome_of(start(body)) == EvalOutcome(None, [NOTHING_CAPPED, "two\nlines"])
    assert load_run("-bot").passed == 2


@pytest.mark.parametrize(
    ("body", "scorer", "problem"),
    [
        ("(", "exact", "bot.py failed to load"),
        ("pass", "nope", "There is no scorer 'nope'"),
        ("os.write(2, b'last words'); os._exit(7)", "exact", "The process ended with status 7.\nlast words"),
    ],
)
def test_a_problem_comes_with_its_cause(start, body, scorer, problem):
    assert outcome_of(start(body, scorer)).problem.startswith(problem)


def test_cancelling_keeps_what_was_done(start):
    process = start("text == 'b' and (open('begun', 'w').close(), time.sleep(600))")
    wait_until(Path("begun").exists)
    process.cancel()
    assert "interrupted" in outcome_of(process).problem
    assert [result.input for result in load_run("-bot").results] == ["a"]


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("then", "cancel"),
    [
        ("time.sleep(600)", True),
        ("os._exit(7)", False),
        ("threading.Thread(target=time.sleep, args=[600]).start()", False),
    ],
    ids=["cancelled", "crashed", "finished with a thread left over"],
)
def test_nothing_that_the_system_started_outlives_the_run(start, then, cancel):
    program = "[sys.executable, '-c', 'import time; time.sleep(600)'], start_new_session=True"
    process = start(f"os.mkdir('pid-%d' % subprocess.Popen({program}).pid); {then}")
    wait_until(lambda: any(Path().glob("pid-*")))
    if cancel:
        process.cancel()
    outcome_of(process)
    wait_until(lambda: not any(is_alive(int(one.name[4:])) for one in Path().glob("pid-*")))
