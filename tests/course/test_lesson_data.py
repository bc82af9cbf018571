"""Data that one lesson takes from another's results is still what that lesson gives."""

import json

import notebooks
import pytest
from support import ROOT, python

from looplab import load_cases, load_traces

ANSWER_AGAIN = """
import json, sys
sys.path.insert(0, "src")
import rag
from grading import right
from looplab import evaluate, load_cases

asked = json.loads(sys.argv[1])
cases = [case for case in load_cases("data/questions.csv") if case.input in asked]
runs = [evaluate(bot, cases, scorers=[right], save=False) for bot in (rag.v1, rag.v2, rag.v3)]
rows = [[run.name, one.input, one.output.strip(), one.passed] for run in runs for one in run.results]
print(json.dumps(rows))
"""


def test_08_grades_what_the_bots_of_06_really_answered():
    rows = load_cases(ROOT / "lessons/08-rag-report-card/data/answers.csv")
    asked, folder = json.dumps([row.input for row in rows]), ROOT / "lessons/06-rag-from-scratch"
    done = python("-c", ANSWER_AGAIN, asked, cwd=folder, **notebooks.no_live_model())
    stored = [
        [row.meta["version"], row.input, row.meta["output"], row.meta["correct"] == "yes"] for row in rows
    ]
    assert sorted(stored) == sorted(json.loads(done.stdout))


def test_lesson_14s_logs_are_what_lesson_13s_agents_do():
    script = "import export_logs, json; print(json.dumps(export_logs.logs()))"
    done = python("-c", script, PYTHONPATH=str(ROOT / "tools"))
    assert done.returncode == 0, done.stderr
    files = (ROOT / "lessons/14-from-logs-to-evals/data").glob("*spans.jsonl")
    assert json.loads(done.stdout) == {file.name: file.read_text(encoding="utf-8") for file in files}


def test_lesson_14s_log_is_otlp_and_each_trace_has_one_label():
    data = ROOT / "lessons/14-from-logs-to-evals/data"
    sample, held_out = load_cases(data / "notes.csv"), load_cases(data / "held-out.csv")
    traces = load_traces(data / "spans.jsonl")
    assert sorted(case.input for case in [*sample, *held_out]) == sorted(case.id for case in traces)
    assert not {case.meta["task"] for case in sample} & {case.meta["task"] for case in held_out}
    schema = pytest.importorskip("opentelemetry.proto.trace.v1.trace_pb2")
    from google.protobuf.json_format import Parse

    for line in (data / "spans.jsonl").read_text(encoding="utf-8").splitlines():
        assert Parse(line, schema.TracesData()).resource_spans[0].scope_spans[0].spans
