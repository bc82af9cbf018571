"""Every check against right answers written in other ways, and likely wrong ones. They are in answers/."""

import inspect
import runpy
import sys
import tomllib
from pathlib import Path

import notebooks
import numpy
import pytest

from looplab.course import agrees_with, exercise
from looplab.course.exercises import CORRECT, NO_RETURN, NOT_YET

# What an answer may use, beside the names in the lesson's checks.py.
AT_HAND = """
import functools, itertools, math, random, re, statistics, zlib
from collections import Counter
import numpy
from looplab import Case, Prompt, Score, compare, evaluate, find_leaks, scorers, stats

TEAMS = ["billing", "tech", "account", "shipping", "returns", "sales"]
CHANNELS = ["chat", "letter", "email"]
price = lambda text: float(re.search(r"\\d[\\d,]*(\\.\\d+)?", text)[0].replace(",", ""))
channels = lambda rows: [[r for r in rows if r.meta["channel"] == name] for name in CHANNELS]
without = lambda prompt, one: Prompt(prompt.instructions, [pair for pair in prompt.examples if pair != one])
"""


@pytest.fixture(params=notebooks.lessons(), ids=lambda lesson: lesson.name)
def lesson(request, monkeypatch):
    """The names in its checks.py, and the answers to try."""
    monkeypatch.syspath_prepend(request.param)
    names = runpy.run_path(str(request.param / "exercises/checks.py"))
    for module in [name for name in sys.modules if name.partition(".")[0] == "src"]:
        del sys.modules[module]
    exec(AT_HAND, names)
    answers = Path(__file__).with_name("answers") / f"{request.param.name[:2]}.toml"
    return names, tomllib.loads(answers.read_text(encoding="utf-8"))


@pytest.fixture
def said(capsys):
    def try_out(names, check, code):
        answer = eval(code, names)
        names[check](*answer if isinstance(answer, tuple) else [answer])
        return capsys.readouterr().out.splitlines()[-1]

    return try_out


def test_every_check_has_answers_to_try(lesson):
    names, answers = lesson
    checks = {
        name for name, value in names.items() if inspect.isfunction(value) and hasattr(value, "__wrapped__")
    }
    assert checks == set(answers)
    assert all(len(kinds["right"]) >= 2 and len(kinds["wrong"]) >= 2 for kinds in answers.values())


def test_right_answers_pass(lesson, said):
    names, answers = lesson
    replies = {code: said(names, check, code) for check in answers for code in answers[check]["right"]}
    assert {code: reply for code, reply in replies.items() if not reply.startswith(CORRECT)} == {}


def test_wrong_answers_get_a_hint_that_is_true_of_them(lesson, said):
    names, answers = lesson
    replies = [
        (said(names, check, code), hint) for check in answers for code, hint in answers[check]["wrong"]
    ]
    assert [
        (reply, hint) for reply, hint in replies if not (reply.startswith(NOT_YET) and hint in reply)
    ] == []


def test_a_function_that_only_prints_is_told_so(lesson, said):
    def only_prints(*_):
        print("an answer")

    names, answers = lesson
    for check in answers.keys() - {"prints_failures", "scores_prices"}:
        if answers[check]["right"][0].startswith("lambda"):
            assert (
                said(names | {"only_prints": only_prints}, check, "only_prints") == f"{NOT_YET} {NO_RETURN}"
            )


@pytest.mark.parametrize(
    ("answer", "hint"),
    [
        (lambda rows: [row / 3 for row in rows], None),
        (lambda rows: numpy.array(rows) * (1 / 3), None),
        (lambda rows: tuple(rows.pop(0) / 3 for _ in list(rows)), None),
        (lambda rows: [row // 3 for row in rows], "For the input [1], you returned [0]. It should be [0.333"),
        (lambda rows: [row / 3 for row in rows[:1]], "For the input [1, 6], you returned [0.333"),
        (lambda rows: "1", "For the input [], you returned '1'. It should be []."),
    ],
)
def test_an_answer_is_held_to_a_reference_solution(answer, hint, capsys):
    @exercise
    def check(thirds):
        agrees_with(lambda rows: [row / 3 for row in rows], thirds, [([],), ([1],), ([1, 6],)])
        return "Good."

    check(answer)
    assert capsys.readouterr().out.startswith(f"{NOT_YET} {hint}" if hint else CORRECT)
