"""What the screens say, read from their widgets with no browser."""

import re
import subprocess
import sys
from pathlib import Path

import ipywidgets as widgets
import pytest
from scripted import says
from support import wait_until

from looplab import Case, evaluate, load_cases, load_notes, load_run, scorers, seal, studio, traced
from looplab.datatypes import Log, Span, gap
from looplab.store import list_runs, note_agent, store_path
from looplab.studio import live
from looplab.studio.workspace import Workspace
from looplab.systems import Agent


def inside(box):
    for child in getattr(box, "children", ()):
        if child.layout.display != "none":
            yield child
            yield from inside(child)


def press(view, name):
    for one in inside(view):
        if isinstance(one, widgets.Button) and one.description == name:
            return one.click()
        if isinstance(one, widgets.ToggleButtons) and name in one._options_labels:
            one.label = name
            return None
    raise AssertionError(f"There is no button {name}")


def control(view, name):
    return next(one for one in inside(view) if getattr(one, "description", "") == name)


def text_of(view):
    html = " ".join(one.value for one in inside(view) if isinstance(one, widgets.HTML))
    return " ".join(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", html).split())


def test_an_agent_passes_the_case_that_was_made_of_its_own_trace():
    query = traced(name="query_database", kind="tool")(lambda text: text)
    look_up = traced(name="look_up", kind="tool")(lambda text: query(text))
    evaluate(look_up, [Case("order 7", "order 7")], scorers=[lambda attempt: bool(query(attempt.output))])
    view = studio()
    press(view, "Open")
    press(view, "Add to dataset")
    [case] = load_cases(Path("from-traces.csv"))
    assert case.meta["expected_tools"] == "look_up"
    assert evaluate(look_up, [case], scorers=[scorers.tool_selection]).passed == 1


def test_compare_moves_to_the_newest_run_and_gives_one_figure_on_the_shared_cases():
    def run_on(numbers):
        evaluate(lambda n: n < 2, [Case(n, True) for n in numbers], name="bot", dataset="dev")

    run_on(range(4))
    run_on(range(4))
    view = studio()
    press(view, "Compare")
    run_on(range(10))
    press(view, "Refresh")
    assert "bot @2 50% -&gt; bot @3 50%" in text_of(view)
    assert "50% → 50%" in text_of(view)


def test_a_scorers_error_shows_its_reason():
    evaluate(str, [Case("a", "a"), Case("b", "b")], scorers=[lambda attempt: 1 / (attempt.input == "a")])
    assert "division by zero" in text_of(studio())


def test_files_of_cases_are_listed_and_other_files_are_not(write):
    for name in ("questions.jsonl", "rows.jsonl", "golden.json", "package.json"):
        write(name, '{"input": "a", "expected": "b"}\n')
    write("notes.jsonl", '{"notes_format": 1}\n')
    assert list(Workspace(Path.cwd()).data_sets()) == ["golden.json", "questions.jsonl", "rows.jsonl"]


def test_a_cell_that_is_run_again_shows_the_run_in_progress_and_can_cancel_it(write):
    write("bot.py", "import time\ndef bot(text):\n    time.sleep(600 * (text == 'b'))\n    return text")
    write("cases.csv", "input,expected\na,a\nb,b\n")
    first = studio("bot.py:bot")
    press(first, "Run eval")
    press(first, "Run")
    second = studio("bot.py:bot")
    try:
        wait_until(lambda: "Running: 1 of 2 done" in text_of(second))
    finally:
        press(second, "Cancel")
    wait_until(lambda: load_run(1).stopped == "it was interrupted")


def test_side_by_side_ranks_the_runs_that_were_scored_alike_even_if_they_share_a_name():
    cases = [Case(n, n) for n in range(20)]
    for name, system, scorer in [
        ("old", str, "contains"),
        ("v1", abs, "exact"),
        ("v1", lambda _: 0, "exact"),
        ("v2", abs, "exact"),
    ]:
        evaluate(system, cases, name=name, scorers=[getattr(scorers, scorer)], tags={"model": "small"})
    view = studio()
    press(view, "Side by side")
    assert "v1 @2 small 100%" in text_of(view) and "v2 small 100%" in text_of(view)
    assert "v1 @3 small 5%" in text_of(view) and "old" not in text_of(view)


def score_a_log(*spans):
    return evaluate(None, [Case("a", "b", meta={"output": "b"}, log=Log(spans))], output="output", name="log")


def test_what_could_not_be_read_is_named_however_long_the_trace_is():
    steps = [Span("tool", "find", number=number) for number in range(300)]
    score_a_log(*steps, gap("a part of type <hologram>"))
    view = studio()
    press(view, "Open")
    assert "not read a part of type &lt;hologram&gt;" in text_of(view)
    assert text_of(view).count("tool find result") == 300
    assert "Part of the trace was not read, so check the tools." in text_of(view)


def test_the_list_of_traces_shows_where_a_step_could_not_be_read():
    score_a_log(Span("tool", "find"), gap("a part of type hologram"))
    view = studio()
    press(view, "Traces")
    assert "find → (not read)" in text_of(view)


def test_a_model_call_with_no_reply_is_not_shown_as_empty_and_free():
    score_a_log(Span("model", "mystery", cost_usd=None))
    view = studio()
    press(view, "Open")
    assert "no reply was seen" in text_of(view) and "cost unknown" in text_of(view)


def test_an_agents_removed_tool_and_a_tool_with_no_source_are_shown():
    def tool(name, source):
        return {"name": name, "description": "", "parameters": {}, "source": source}

    for tools in ([tool("old", "def old(): ..."), tool("typed", "")], [tool("typed", "")]):
        note_agent(store_path(), "bot", {"instructions": "", "model": "m", "settings": {}, "tools": tools})
    view = studio()
    press(view, "Agents")
    assert "def old(): ..." in text_of(view) and "source not found" in text_of(view)


def test_runs_with_no_model_calls_seen_are_never_shown_as_free():
    for _ in range(2):
        evaluate(str, [Case("a", "a")])
    view = studio()
    assert "Spent no model calls seen" in text_of(view)
    press(view, "Compare")
    assert "Model calls seen 0 → 0" in text_of(view) and "$0" not in text_of(view)


def test_runs_on_sealed_cases_show_their_totals_and_looks_and_never_a_case():
    test = seal([Case(number, number) for number in range(30)])
    evaluate(lambda number: number % 15, test, name="v1")
    evaluate(abs, test, name="v2")
    view = studio()
    assert "100% 30 of 30" in text_of(view) and "Sealed cases look 2 of 3" in text_of(view)
    for button, shown in [
        ("Side by side", "v2 passes the most"),
        ("← Back", "look 2 of 3"),
        ("Traces", "No trace matches"),
        ("Compare", "50% → 100%"),
        ("Agents", "No agents yet"),
    ]:
        press(view, button)
        assert shown in text_of(view)
        assert "Open" not in [getattr(one, "description", "") for one in inside(view)]


def test_compare_gives_the_verdict_the_means_and_the_caveats():
    cases, both = [Case(n, n) for n in range(20)], [scorers.exact, scorers.number]
    evaluate(lambda number: 1 / number, cases, scorers=both, name="v1")
    evaluate(abs, cases, scorers=both, name="v2")
    view = studio()
    press(view, "Compare")
    for shown in ("Verdict: better", "exact mean 0.05 → 1.00", "v1 has 1 error."):
        assert shown in text_of(view)


def go_to(view, address):
    """As the page's script does."""
    next(one for one in view.children if "ll-browser-address" in one._dom_classes).value = address


def test_an_address_opens_its_case_past_any_filter_and_a_wrong_one_says_so():
    cases = [Case("first", "x", id="a&b #1"), Case("second", "second")]
    for _ in range(2):
        evaluate(str, cases, repeats=2)
    view = studio()
    press(view, "Noted")
    for tab in ("experiments", "traces", "run-eval"):
        go_to(view, f"#{tab}?run=1&case=a%26b+%231&try=2")
        assert "str @1 ✗ fail id a&amp;b #1" in text_of(view)
        assert f"#{tab}?run=1&amp;case=a%26b+%231&amp;try=2" in view.children[-1].value
    for address, problem in [("run=9", "There is no run @9"), ("run=1&case=z", "is not here")]:
        go_to(view, f"#experiments?{address}")
        assert problem in text_of(view) and "Pass rate" in text_of(view)
    go_to(view, "#compare?before=1&after=2&case=a%26b+%231")
    control(view, "Note").value = "from Compare"
    assert [(note.id, note.note) for note in load_notes("notes.jsonl")] == [("a&b #1", "from Compare")]


@pytest.mark.parametrize(
    ("repeats", "tries", "shown"),
    [
        (1, 5, "the 5 cases that ran. "),
        (3, 30, "the 23 cases that ran, on 1 of their 3 tries"),
        (1, 0, "no scores"),
    ],
)
def test_a_stopped_run_has_figures_for_the_cases_that_ran(repeats, tries, shown):
    left = iter(range(tries))

    def system(number):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return number

    with pytest.raises(KeyboardInterrupt):
        evaluate(system, [Case(n, n) for n in range(23)], repeats=repeats)
    text = text_of(studio())
    assert f"Stopped, since it was interrupted: {tries} of {23 * repeats} done" in text and shown in text
    assert (f"100% system @1, stopped at {tries} of" in text) == ("exact 1.00" in text) == bool(tries)


def test_a_live_run_is_told_from_one_that_was_killed():
    view = studio()
    script = "import looplab; looplab.evaluate(lambda _: input(), [looplab.Case('a', 'a')], name='slow')"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as command:
        try:
            wait_until(lambda: "Still running: 0 of 1 done" in text_of(view))
        finally:
            command.kill()
    wait_until(lambda: "Stopped, since its process crashed or was killed" in text_of(view))
    assert "Stopped slow @1" in text_of(view) and not list_runs(store_path())[0].live


def run_in_studio(write, server, body):
    model = f"looplab.Model('openai:scripted', base_url={server.url!r}, price=(5, 50))"
    write("bot.py", f"import looplab, time\nmodel = {model}\ndef bot(text):\n    {body}")
    write("cases.csv", "input,expected\na,yes\nb,yes\n")
    view = studio("bot.py:bot")
    press(view, "Run eval")
    return view


def test_a_server_with_no_token_counts_runs_with_no_limit(write, server):
    server.steps = [says(usage=None)]
    view = run_in_studio(write, server, "return model.ask(text)")
    control(view, "No limit").value = True
    press(view, "Run")
    wait_until(lambda: "Finished bot @1" in text_of(view))
    assert (load_run(1).passed, load_run(1).max_cost_usd) == (2, None)


def test_a_system_that_tries_for_ever_is_ended_at_its_limit(write, server, monkeypatch):
    monkeypatch.setattr(live, "STUCK_SECONDS", 0)
    body = "while True:\n        try: model.ask(text)\n        except Exception: time.sleep(0.05)"
    view = run_in_studio(write, server, body)
    control(view, "Spending limit, $").value = 0.025
    press(view, "Run")
    press(view, "Agents")
    wait_until(lambda: "Why: it reached its spending cap of $0.025" in text_of(view))
    assert len(server.bodies) == 3


def test_agents_opens_on_the_version_that_was_used_last(model):
    for instructions in ("Be brief.", "Be kind.", "Be brief."):
        evaluate(Agent(instructions, model=model), [Case("a", "yes")])
    view = studio()
    press(view, "Agents")
    assert control(view, "Version").label == "Version 1, used last"


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16", "utf-8-sig"])
def test_a_case_is_added_to_a_file_as_studio_was_told_to_read_it(write, encoding):
    path = write("cases.csv", "input,Вопрос,Ответ\nweb,да,нет\n".encode(encoding))
    options = {"input": "Вопрос", "expected": "Ответ", "encoding": encoding}
    evaluate(str, [Case("где", "тут")])
    view = studio()
    press(view, "Data sets")
    for name, value in zip(
        ("Encoding", "Expected column", "Input column"), reversed(options.values()), strict=True
    ):
        control(view, name).value = value
    press(view, "Experiments")
    press(view, "Open")
    control(view, "Data set").label = "cases.csv"
    press(view, "Add to dataset")
    assert [(case.input, case.expected) for case in load_cases(path, **options)] == [
        ("да", "нет"),
        ("где", "тут"),
    ]
