"""Lesson 14 reads any log that `load_traces` reads, and writes its flags as cases for lesson 12's gate."""

import json
import sys
from importlib import import_module

import notebooks
import pytest
from support import ROOT

from looplab import LooplabError, load_cases, load_traces

LESSON = ROOT / "lessons/14-from-logs-to-evals"
LOGS = ROOT / "tests/tracing/logs"
EXPORTS = sorted([*LOGS.glob("traces/*.jsonl"), *LOGS.glob("frameworks/*.jsonl")])
TWO_TURNS = [
    {"role": "user", "content": "Check order 742."},
    {"role": "assistant", "content": "It is paid."},
    {"role": "user", "content": "Cancel it."},
]
CHAT_WITH_CODE = {"messages": [*TWO_TURNS, {"role": "assistant", "content": "{'name': 'cancel'}"}]}
GOOD_CHAT = {"messages": TWO_TURNS[:2]}


@pytest.fixture
def source(monkeypatch):
    """Imports a file of the lesson's, and forgets it afterwards, since lessons reuse file names."""
    monkeypatch.syspath_prepend(LESSON / "src")
    yield import_module
    for file in LESSON.glob("src/*.py"):
        sys.modules.pop(file.stem, None)


def said(conversation):
    return [(step.who, step.text) for step in conversation]


@pytest.mark.parametrize("export", EXPORTS, ids=lambda path: path.stem)
def test_the_steps_of_an_export_keep_the_customer_the_tools_and_the_answer(source, export):
    for log in load_traces(export):
        if log.input is None:  # load_traces could not read it either.
            with pytest.raises(LooplabError, match="can't be read"):
                source("reading").steps(log)
            continue
        conversation = source("reading").steps(log)
        assert [text for who, text in said(conversation) if who == "customer"] == [log.input]
        tools = [span.name for span in log.log.trace if span.kind == "tool"]
        assert [step.who for step in conversation if step.arguments] == tools != []
        assert log.log.error or said(conversation)[-1] == ("agent", log.meta["output"])
        assert source("drafts").draft(log, "a note").input == log.input


def test_the_steps_of_a_chat_keep_every_turn(source):
    call = {"id": "1", "function": {"name": "cancel", "arguments": '{"number": 742}'}}
    ending = [
        {"role": "assistant", "content": "One moment.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Error: too late"},
        {"role": "assistant", "content": "Sorry."},
    ]
    [log] = load_traces([{"messages": [{"role": "system", "content": "Be brief."}, *TWO_TURNS, *ending]}])
    conversation = source("reading").steps(log)
    assert [step.who for step in conversation] == [
        "customer",
        "agent",
        "customer",
        "agent",
        "cancel",
        "agent",
    ]
    assert conversation[4].failed and conversation[4].arguments == {"number": 742}
    assert source("drafts").draft(log, "a note").input == TWO_TURNS


@pytest.mark.parametrize("turns_in_the_trace", [1, 2])
def test_a_later_turn_is_found_in_the_requests_of_a_trace(source, tmp_path, turns_in_the_trace):
    def span(number, sent, reply):
        attributes = {"openinference.span.kind": "LLM", "llm.model_name": "a model"}
        for side, messages in [("input", sent), ("output", [{"role": "assistant", "content": reply}])]:
            for place, message in enumerate(messages):
                attributes |= {f"llm.{side}_messages.{place}.message.{key}": message[key] for key in message}
        pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
        return {"traceId": "a", "spanId": str(number), "startTimeUnixNano": number, "attributes": pairs}

    spans = [span(10**9, TWO_TURNS[:1], "It is paid."), span(2 * 10**9, TWO_TURNS, "Done.")]
    export = {"resourceSpans": [{"scopeSpans": [{"spans": spans[-turns_in_the_trace:]}]}]}
    (tmp_path / "spans.json").write_text(json.dumps(export))
    [log] = load_traces(tmp_path / "spans.json")
    texts = [step.text for step in source("reading").steps(log)]
    assert texts == ["Check order 742.", "It is paid.", "Cancel it.", "Done."]


@pytest.fixture
def my(tmp_path, monkeypatch):
    (tmp_path / "lessons/14").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "lessons/14")
    (tmp_path / "my").mkdir()
    return tmp_path / "my"


@pytest.fixture
def run_cell(source):
    """Runs the cell of "On your data" that holds this text. The cells share their names, as in a notebook."""
    names = {
        "review": lambda *_, **__: None,
        "steps": source("reading").steps,
        "draft": source("drafts").draft,
        "dev_logs": [],  # The cell that defines v1 also runs it on these.
        "failed": [],
    }
    names["my_monitor"] = lambda conversation: "code" if "{" in conversation[-1].text else None
    cells = [cell.source for cell in notebooks.read(LESSON).cells if cell.cell_type == "code"]
    return lambda text: exec(next(cell for cell in cells if text in cell), names)


def test_flagged_logs_are_saved_as_drafts_that_never_replace_a_file(my, run_cell, capsys):
    (my / "Traces.JSONL").write_text(f"{json.dumps(CHAT_WITH_CODE)}\n{json.dumps(GOOD_CHAT)}\n{{cut short")
    run_cell("load_my_logs(")
    run_cell("save_drafts(")
    printed = capsys.readouterr().out
    assert "Read 2 of the 3" in printed and "flags 1 of 2" in printed
    [case] = load_cases(my / "flagged-cases.csv")
    assert (case.input, case.meta["note"]) == (TWO_TURNS, "code") and not case.expected
    assert "expected" in (my / "flagged-cases.csv").read_text(encoding="utf-8").splitlines()[0]

    (my / "flagged-cases.csv").write_text("my own work")
    run_cell("save_drafts(")
    assert (my / "flagged-cases.csv").read_text() == "my own work"


def test_a_flagged_chat_with_no_customer_makes_no_draft(my, run_cell, capsys):
    greeting = {"messages": [{"role": "assistant", "content": "Hello, {name}."}]}
    (my / "traces.jsonl").write_text(f"{json.dumps(greeting)}\n{json.dumps(CHAT_WITH_CODE)}\n")
    run_cell("load_my_logs(")
    run_cell("save_drafts(")
    assert "Left out 1 in which the customer said nothing" in capsys.readouterr().out
    assert [case.input for case in load_cases(my / "flagged-cases.csv")] == [TWO_TURNS]


@pytest.mark.parametrize("export", sorted(LOGS.glob("traces/*.jsonl")), ids=lambda path: path.stem)
def test_the_example_monitor_drafts_the_conversation_that_crashed(my, run_cell, capsys, export):
    (my / "traces.jsonl").write_bytes(export.read_bytes())
    for cell in ["def v1(", "load_my_logs(", "def my_monitor(", "save_drafts("]:
        run_cell(cell)
    assert "A conversation that crashed is kept" in capsys.readouterr().out
    [case] = load_cases(my / "flagged-cases.csv")
    assert (case.input, case.meta["note"]) == ("Where is order 8?", "ends with no reply")


def test_a_log_that_fails_to_load_is_not_replaced_by_the_sample(my, run_cell, capsys):
    run_cell("load_my_logs(")
    run_cell("save_drafts(")
    assert "of 135" in capsys.readouterr().out and list(my.iterdir()) == []
    (my / "traces.json").write_text('{"not": "a log"}')
    with pytest.raises(LooplabError):
        run_cell("load_my_logs(")
    run_cell("save_drafts(")
    assert capsys.readouterr().out.startswith("No logs are loaded")
