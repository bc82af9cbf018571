import asyncio
import contextvars
import signal
import sys
import threading
from contextlib import suppress

import pytest
from support import numbered, python, run_passing

from looplab import Case, LooplabError, evaluate, load_run, scorers
from looplab.running import loop


def plain(number):
    if number == 0:
        raise RuntimeError("boom")
    return "no" if number == 1 else "yes"


async def awaited(number):
    await asyncio.sleep(0.001 * (10 - number))
    return plain(number)


@pytest.mark.parametrize("options", [{}, {"concurrency": 4}, {"timeout": 60}], ids=str)
@pytest.mark.parametrize("system", [plain, awaited, lambda number: awaited(number)])
def test_a_case_that_raises_stays_in_the_denominator(system, options):
    run = evaluate(system, numbered(10), **options)
    assert (run.total, run.passed, run.errors, run.complete, run.pass_rate) == (10, 8, 1, True, 0.8)
    assert run.interval == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert [result.input for result in run.results] == list(range(10))
    assert [(failure.output, failure.error) for failure in run.failures] == [
        (None, f"RuntimeError: boom (in plain, line {plain.__code__.co_firstlineno + 2})"),
        ("no", None),
    ]
    assert "1 wrong answer, 1 error" in repr(run)


def test_a_system_that_exits_or_is_cancelled_fails_only_its_case():
    async def system(number):
        if number == 0:
            sys.exit(1)
        if number == 1:
            raise asyncio.CancelledError
        return "yes"

    assert [bool(result.error) for result in evaluate(system, numbered(3)).results] == [True, True, False]


def test_every_scorer_must_pass_and_one_that_raises_gives_no_score():
    async def fussy(attempt):
        return 1 / attempt.input

    run = evaluate(lambda _: "yes", numbered(3), scorers=[scorers.exact, fussy, lambda _: 1, lambda _: 1])
    assert [result.passed for result in run.results] == [False, True, False]
    assert run.errors == 1
    assert list(run.summary()) == ["exact", "fussy", "lambda", "lambda_2"]
    assert run.summary()["fussy"] == {"mean": 0.5, "min": 0, "count": 2}


def test_no_expected_value_is_an_error_only_for_a_scorer_that_needs_one():
    cases = [Case("a", "a"), Case("b")]
    assert evaluate(str, cases).failures[0].error == "exact: this case has no expected value"
    assert evaluate(str, cases, scorers=[lambda attempt: len(attempt.output) < 5]).passed == 2


def test_one_case_at_a_time_in_the_callers_thread_unless_told_otherwise():
    assert evaluate(lambda _: threading.get_ident(), [Case(1, threading.get_ident())]).passed == 1


def test_concurrency_is_reached_and_not_exceeded():
    together, inside, most = threading.Barrier(4, timeout=30), set(), []

    def system(number):
        inside.add(number)
        most.append(len(inside))
        together.wait()
        inside.remove(number)
        return "yes"

    assert evaluate(system, numbered(12), concurrency=4).passed == 12
    assert max(most) == 4


def test_it_works_inside_a_running_loop_and_keeps_one_loop_for_every_run():
    loops = set()

    async def system(_):
        loops.add(asyncio.get_running_loop())
        return "yes"

    async def notebook():
        return evaluate(system, numbered(2)).passed

    assert asyncio.run(notebook()) == evaluate(system, numbered(2), concurrency=2).passed == 2
    assert len(loops) == 1


@pytest.mark.parametrize(
    "hang",
    [
        "def hang(n): n and time.sleep(9999)",
        "async def hang(n): await asyncio.sleep(n * 9999)",
        "async def hang(n): await asyncio.to_thread(time.sleep, n * 9999)",
    ],
)
def test_a_hang_is_timed_out_and_does_not_keep_the_process_alive(hang):
    script = f"import asyncio, time\nfrom looplab import *\n{hang}\n"
    script += "run = evaluate(hang, [Case(1), Case(0)], scorers=[lambda _: True], timeout=0.5)\n"
    script += "print(run.passed, run.failures[0].error)"
    assert python("-c", script).stdout == "1 TimeoutError: timed out after 0.5 s\n"


def test_an_async_case_that_blocks_the_loop_fails_alone():
    script = "import time\nfrom looplab import *\n"
    script += "async def block(n):\n    time.sleep(9999 * (n == 0))\n    return n\n"
    script += "print([r.passed for r in evaluate(block, [Case(n, n) for n in range(3)], timeout=1).results])"
    assert python("-c", script).stdout == "[False, True, True]\n"


def test_a_plain_system_whose_own_loop_is_cancelled_fails_only_its_case():
    def system(_):
        raise asyncio.CancelledError

    assert evaluate(system, numbered(2)).errors == 2


def test_resume_never_lends_a_finished_run_to_another_system(capsys):
    def good(_):
        return "yes"

    first = evaluate(good, numbered(3), name="n")
    assert evaluate(good, numbered(3), name="n", resume=True).number == first.number
    assert "already complete" in capsys.readouterr().err
    with pytest.raises(LooplabError, match="its system has changed"):
        evaluate(str, numbered(3), name="n", resume=True)


def test_cases_share_no_state():
    seen, buffer = contextvars.ContextVar("seen", default=0), []

    def system(chat):
        chat.append("reply")
        seen.set(seen.get() + 1)
        buffer[:] = [chat[0], len(chat), seen.get()]
        return buffer

    cases = [Case([word], [word, 2, 1]) for word in "ab"]
    run = evaluate(system, cases, repeats=2)
    assert run.passed == 2
    assert (cases[0].input, run.results[0].output) == (["a"], ["a", 2, 1])


def test_with_repeats_a_case_scores_its_passing_fraction():
    answers = {0: iter("yyyy"), 1: iter("ynyn"), 2: iter("nnnn")}
    run = evaluate(lambda number: next(answers[number]), [Case(n, "y") for n in answers], repeats=4)
    assert (run.total, run.passed, run.pass_rate, len(run.results)) == (3, 1, 0.5, 12)
    assert run.interval == pytest.approx((0.1253, 0.8747), abs=1e-4)
    assert [(failure.input, failure.output) for failure in run.failures] == [(1, "n"), (2, "n")]


def test_ctrl_c_keeps_an_incomplete_run_which_resume_finishes():
    called = []

    def system(number):
        called.append(number)
        if len(called) == 7:
            raise KeyboardInterrupt
        return "yes"

    with pytest.raises(KeyboardInterrupt, match="resume=True"):
        evaluate(system, numbered(10), name="cut")
    cut = load_run("cut")
    assert (cut.complete, cut.total, cut.passed, cut.pass_rate, cut.errors) == (False, 10, 6, 0.6, 0)
    assert "INCOMPLETE: it was interrupted. 4 cases" in repr(cut)
    assert list(cut.to_frame().error[6:]) == ["not run"] * 4

    run = evaluate(system, numbered(10)[::-1], name="cut", resume=True)
    assert (called[7:], run.passed, run.number) == ([6, 7, 8, 9], 10, cut.number)
    assert (load_run("cut").complete, load_run("cut").stopped) == (True, None)


@pytest.mark.parametrize(
    ("cases", "options", "part"),
    [
        (numbered(4), {}, "cases"),
        ([*numbered(2), Case(2, "no")], {}, "cases"),
        (numbered(3), {"repeats": 2}, "repeats"),
        (numbered(3), {"scorers": [scorers.contains]}, "scorers"),
    ],
)
def test_resume_refuses_a_changed_run(cases, options, part):
    run_passing([], 3)
    with pytest.raises(LooplabError, match=f"its {part} have changed"):
        evaluate(str, cases, name="run", resume=True, **options)


def test_stored_answers_are_scored_with_no_system():
    cases = [Case(1, "a", meta={"Bot Reply": "A"}), Case(2, "a", meta={"Bot Reply": ""}), Case(3, "a")]
    run = evaluate(None, cases, output="bot reply")
    assert (run.name, run.passed, run.errors) == ("bot reply", 1, 1)


def test_repeated_inputs_are_all_run():
    run = evaluate(str, [Case("a", "a"), Case("a", "b"), Case("a", "a")])
    assert (run.total, run.passed) == (3, 2)
    assert evaluate(str, [*run.cases, *run.cases]).total == 6


def test_the_frame_keeps_columns_whose_names_clash():
    frame = evaluate(str, [Case("a", "a", meta={"output": "old", "plan": "plus"})]).to_frame()
    assert frame.loc[0, ["output", "meta.output", "plan", "exact"]].tolist() == ["a", "old", "plus", 1.0]


def test_progress_shows_only_on_long_work(capsys, monkeypatch):
    run_passing([], 5)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(loop, "QUIET_SECONDS", -1)
    run_passing([], 5)
    assert "1/5" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("system", "cases", "options", "message"),
    [
        (str, [], {}, "no cases"),
        (str, "cases.csv", {}, "load_cases"),
        (str, [("a", "b")], {}, "list of Case"),
        (str, [Case(1, id="x"), Case(2, id="x")], {}, "Cases 1 and 2 both have the id 'x'"),
        (str, [Case(1, meta={"gut": "a"})], {}, "'gut'.*--expected"),
        ("route", numbered(1), {}, "must be a function"),
        (lambda text, rules: text, numbered(1), {}, "must take one argument"),
        (None, numbered(1), {}, "either a system"),
        (None, numbered(1), {"output": "reply"}, "no 'reply'"),
        (str, numbered(1), {"scorers": []}, "no scorers"),
        (str, numbered(1), {"scorers": ["exact"]}, "must be a function"),
        (str, numbered(1), {"concurrency": 0}, "concurrency"),
        (str, numbered(1), {"repeats": 1.5}, "repeats"),
        (str, numbered(1), {"timeout": float("nan")}, "timeout"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_stored(tmp_path, system, cases, options, message):
    with pytest.raises(LooplabError, match=message):
        evaluate(system, cases, **options)
    assert not (tmp_path / "store").exists()


def test_importing_the_library_loads_nothing_heavy():
    heavy = "{'pandas', 'matplotlib', 'scipy', 'openai', 'numpy', 'bs4', 'asyncio'}"
    assert python("-c", f"import looplab, sys; print({heavy} & set(sys.modules))").stdout == "set()\n"


def test_a_system_that_catches_ctrl_c_spends_no_more_and_its_answer_does_not_count(model, server):
    def stubborn(text):
        for attempt in range(5):
            with suppress(BaseException):
                model.ask(text)
                if (text, attempt) == ("b", 1):
                    signal.raise_signal(signal.SIGINT)
        return text

    with pytest.raises(KeyboardInterrupt):
        evaluate(stubborn, [Case(letter, letter) for letter in "abc"])
    run = load_run("stubborn")
    assert (len(server.bodies), len(run.results), run.stopped) == (7, 1, "it was interrupted")
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
