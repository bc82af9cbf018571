"""Lesson 16 runs code that a model wrote, so that code must be harmless, and its faults must be caught."""

import ast
import json
import re

import pytest
from support import ROOT, python

from looplab import load_cases
from looplab.cases.splits import find_leaks

LESSON = ROOT / "lessons/16-a-coding-agent-runs-the-loop"
RUN_A_ROUTER = """
import sys
from src.measuring import BrokenRouter, run_router
from looplab import Case

try:
    print(run_router(sys.argv[1], [Case("caf\\u00e9", "sales")], seconds=float(sys.argv[2])))
except BrokenRouter as problem:
    print(problem)
"""


def test_the_recorded_code_only_looks_for_words_and_compares_vectors():
    lines = (LESSON / "recordings/replies.jsonl").read_text(encoding="utf-8").splitlines()
    replies = [json.loads(line)["reply"]["message"]["content"] for line in lines]
    names = set()
    for function in re.findall(r"(?m)^def .*(?:\n+[ \t]+\S.*)+", "\n```\n".join(replies)):
        try:
            nodes = list(ast.walk(ast.parse(function)))
        except SyntaxError:  # The reply was cut off, so Python runs none of it.
            continue
        assert not any(isinstance(node, ast.Import | ast.ImportFrom | ast.While) for node in nodes), function
        names |= {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}
    assert "sum" in names
    on_words = {"sum", "any", "text.lower", "word.lower"}
    on_vectors = {"embed", "np.dot", "np.mean", "np.linalg.norm", "TEAM_VECTORS.items", "scores.items"}
    assert names <= on_words | on_vectors | {"scores.values", "isinstance", "len", "max", "range"}


@pytest.mark.parametrize(
    ("router", "seconds", "printed"),
    [
        ("def route(text):\n    print('thinking')\n    return len(text)", 60, "['4']"),
        ("import os\ndef route(text):\n    return os.listdir()", 60, "['[]']"),
        ("def route(text):\n    while True:\n        pass", 0.5, "It ran out of time."),
        ("raise SystemExit", 60, "It ended without answering."),
        ("def route(text:", 60, "SyntaxError"),
    ],
    ids=["prints", "looks for files", "never ends", "exits", "is cut off"],
)
def test_a_routers_fault_stays_in_its_own_process(router, seconds, printed):
    done = python("-c", RUN_A_ROUTER, router, str(seconds), cwd=LESSON)
    assert done.stdout.startswith(printed), done.stderr


def test_a_rewritten_router_gets_the_train_labels_and_no_others():
    script = """
from src.measuring import run_router
from src.tickets import train, validation

router = "def route(text): return LABELS, len(VECTORS), sum(map(len, TEAM_VECTORS.values()))"
print(run_router(router, validation[:1]) == [str(([case.expected for case in train], 150, 150))])
"""
    done = python("-c", script, cwd=LESSON)
    assert done.stdout == "True\n", done.stderr


def test_no_test_ticket_nearly_repeats_another_ticket():
    def load(name):
        return load_cases(LESSON / f"data/{name}.csv", expected="team")

    assert find_leaks([*load("train"), *load("validation"), *load("your_turn")], load("test")) == []
