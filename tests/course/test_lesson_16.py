"""Lesson 16 runs code that a model wrote, so that code must be harmless, and its faults must be caught."""

import ast
import json
import re

import pytest
from support import ROOT, python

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


def test_the_recorded_code_only_looks_for_words_in_text():
    lines = (LESSON / "recordings/replies.jsonl").read_text(encoding="utf-8").splitlines()
    replies = [json.loads(line)["reply"]["message"]["content"] for line in lines]
    names = set()
    for reply in replies:
        [function] = re.findall(r"(?m)^def .*(?:\n+[ \t]+\S.*)+", reply)
        try:
            nodes = list(ast.walk(ast.parse(function)))
        except SyntaxError:  # The reply was cut off, so Python runs none of it.
            continue
        assert not any(isinstance(node, ast.Import | ast.ImportFrom | ast.While) for node in nodes), function
        names |= {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}
    assert "sum" in names
    assert names <= {"sum", "any", "text.lower", "word.lower"}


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
