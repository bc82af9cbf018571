import json

import pytest
from bs4 import BeautifulSoup
from markupsafe import Markup
from scripted import calls, says

from looplab import Case, evaluate, load_traces
from looplab.datatypes import Span
from looplab.display import page
from looplab.display.conversation import conversation
from looplab.display.turns import NO_RESULT, turns_of
from looplab.systems import Agent

ASKED, ANSWER = {"role": "user", "content": "Where is 7?"}, {"role": "assistant", "content": "Packed."}
CALL = {"id": "1", "type": "function", "function": {"name": "find", "arguments": '{"order": 7}'}}
OPENAI = [
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": "here"},
]
ANTHROPIC = [
    {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": "1", "name": "find", "input": {"order": 7}}],
    },
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "here"}]},
]
WHOLE = ["user: Where is 7?", "find: here", "assistant: Packed.", "user: Cancel it.", "output: Done."]


def lines(given, output, trace=()):
    turns = turns_of(given, output, trace)
    return [
        f"{one.name}: {one.content if one.kind == 'message' else one.error or one.result}" for one in turns
    ]


def lines_of(system):
    [result] = evaluate(system, [Case("Where is 7?", "Done.")]).results
    return lines(result.input, result.output, result.trace)


def soup(case, output=None, trace=()):
    return BeautifulSoup(conversation(case, output, trace), "html.parser")


@pytest.mark.parametrize("tool_use", [OPENAI, ANTHROPIC])
def test_a_chat_reads_alike_as_an_input_and_as_a_log(tool_use):
    chat = [ASKED, *tool_use, ANSWER, {"role": "user", "content": "Cancel it."}]
    assert lines(chat, "Done.") == WHOLE
    [case] = load_traces([[*chat, {"role": "assistant", "content": "Done."}]])
    assert lines(case.input, case.meta["output"], case.log.trace) == WHOLE


def test_an_agents_conversation_and_a_loop_with_untraced_tools_read_alike(model, server):
    def find(order: int) -> str:
        return "here"

    def with_an_agent(question):
        talk = Agent("Be brief.", [find], model=model).conversation()
        return [talk(question), talk("Cancel it.")][-1]

    def by_hand(question):
        chat = [ASKED]
        for added in (OPENAI[1], {"role": "user", "content": "Cancel it."}):
            chat = [*chat, model.chat(chat).message, added]
        return model.chat(chat).text

    server.steps = [calls("find", {"order": 7}, id="1"), says("Packed."), says("Done.")] * 2
    assert lines_of(with_an_agent) == WHOLE
    assert lines_of(by_hand) == ["input: Where is 7?", WHOLE[1], "model: Packed.", *WHOLE[3:]]


def test_an_agent_with_no_model_call_in_its_trace_still_has_its_turns():
    trace = [
        Span("agent", "desk", number=0, arguments={"input": "Where is 7?"}, result="Packed."),
        Span("tool", "find", number=1, parent=0, arguments=7, result="here"),
        Span("customer", "customer", number=2, role="customer", result="Cancel it."),
        Span("agent", "desk", number=3, arguments="Cancel it.", result="Done."),
    ]
    assert lines("Where is 7?", "Done.", trace) == WHOLE
    assert lines("a", "a", trace[:2]) == ["input: a", "find: here", "output: a"]


def test_nothing_in_an_odd_chat_is_dropped():
    chat = [
        ASKED,
        ASKED,
        OPENAI[1],
        OPENAI[0],
        {"role": "model", "parts": ["hi"]},
        {"role": "x", "tool_calls": 5},
    ]
    odd = ["tool: here", f"find: {NO_RESULT}", "model: {'parts': ['hi']}", "x: {'tool call': 5}"]
    assert lines(chat, None) == [WHOLE[0], WHOLE[0], *odd]


def test_json_is_indented_and_folded_and_keeps_its_numbers_as_written():
    text = '{"total":9.50,"name":"caf\\u00e9 {\\"a\\",","none":[ ],"items":[' + "1," * 40 + "1]}"
    fold = soup(Case("a"), trace=[Span("tool", "find", result=text)]).select_one(".ll-call details")
    assert not fold.has_attr("open") and json.loads(fold.div.text) == json.loads(text)
    assert fold.div.text.startswith(
        '{\n  "total": 9.50,\n  "name": "café {\\"a\\",",\n  "none": [ ],\n  "items": [\n    1,'
    )
    assert soup(Case("a"), text).details.has_attr("open")


@pytest.mark.parametrize("length", [1, 2000])
def test_every_text_stays_text_and_whole(length):
    text = Markup("<script>alert(1)</script>" * length)
    trace = [
        Span("tool", text, arguments={text: 1}, result=text),
        Span("gap", text),
        Span("agent", text, error=text),
    ]
    shown = soup(Case([{"role": text, "content": text}], text, id=text, meta={text: text}), text, trace)
    assert not shown.find("script")
    assert sum(str(text) in part.text for part in shown.select(".ll-block, .ll-speaker, b")) == 13


def test_a_report_of_huge_failures_lists_fewer_and_says_so(monkeypatch):
    monkeypatch.setattr(page, "MOST_CHARACTERS_OF_FAILURES", 50_000)
    html = page.failure_section(
        "Failures", evaluate(lambda _: "x" * 30_000, [Case(n, n) for n in range(5)]).failures
    )
    assert "The first 2 are shown" in html and html.count("x" * 30_000) == 2
