"""Lesson 12's shipped router, its playback for the SDK, and its gate on the learner's own files."""

import json
import runpy
import sys

import notebooks
import openai
import pytest
from support import ROOT

from looplab import LooplabError, evaluate, load_cases, scorers

LESSON = ROOT / "lessons/12-ship-it"
LABELLED = "Input;Expected\nmy bill;billing\nthe driver;shipping\n"


@pytest.fixture
def router(monkeypatch):
    for name, value in notebooks.no_live_model().items():
        monkeypatch.setenv(name, value)
    return runpy.run_path(str(LESSON / "src/router.py"))


def test_12_the_shipped_router_sends_a_changed_billing_email_to_account(router):
    ticket = "Someone changed my billing email and it wasn't me"
    assert (router["v2"](ticket), router["v3"](ticket)) == ("billing", "account")


def test_12_playback_serves_only_recorded_requests_and_a_resumed_run_sends_none_twice(router):
    http_client = runpy.run_path(str(LESSON / "src/playback.py"))["playback_client"]()
    sent = []
    http_client.event_hooks["request"] = [lambda request: sent.append(request.content)]
    client = openai.OpenAI(api_key="none", base_url="http://recordings.invalid/v1", http_client=http_client)
    schema = {"type": "json_schema", "json_schema": {"name": "team", "schema": router["PROMPT"]["schema"]}}
    routing_messages = router["routing_messages"]

    def ask(ticket, temperature=0):
        options = {"response_format": schema, "temperature": temperature, "max_tokens": 20}
        reply = client.chat.completions.create(model="smollm3", messages=routing_messages(ticket), **options)
        return json.loads(reply.choices[0].message.content)["team"]

    cases, prices = load_cases(LESSON / "data/cases.csv")[:6], {"smollm3": (0.15, 0.60)}
    assert not evaluate(ask, cases, prices=prices, max_cost_usd=0.0002).complete
    assert evaluate(ask, cases, prices=prices, max_cost_usd=1, resume=True).complete
    assert len(sent) == len(set(sent)) == 6
    for request in [("A ticket that nobody recorded", 0), (cases[0].input, 1)]:
        with pytest.raises(openai.BadRequestError, match="No reply was recorded"):
            ask(*request)


@pytest.fixture
def my(tmp_path, monkeypatch):
    """The learner's folder, seen from a lesson's."""
    (tmp_path / "lessons/12").mkdir(parents=True)
    (tmp_path / "my").mkdir()
    monkeypatch.chdir(tmp_path / "lessons/12")
    monkeypatch.syspath_prepend(LESSON)
    yield tmp_path / "my"
    for module in [name for name in sys.modules if name.partition(".")[0] == "src"]:
        del sys.modules[module]


def gate_my_data(**edits):
    """Runs the two cells of "On your data" with SAVE = True, after these edits to the first cell's names."""
    cells = [cell.source for cell in notebooks.read(LESSON).cells if cell.cell_type == "code"]
    [settings, gating] = [source for source in cells if "MY_FILE" in source]
    names = {"KEYWORDS": {"billing": ["bill"], "shipping": ["driver"]}, "display": print}
    exec("from looplab import evaluate, gate, save_baseline\n" + settings, names)
    names |= edits
    exec(gating.replace("SAVE = False", "SAVE = True"), names)
    return names


def test_12_a_failed_gate_or_a_crash_leaves_the_baseline_alone(my, capsys):
    (my / "cases.csv").write_text(LABELLED)
    assert gate_my_data()["my_run"].passed == 2
    saved = (my / "cases-baseline.json").read_bytes()
    gate_my_data(my_system=lambda text: "billing")
    assert "Gate failed" in capsys.readouterr().out
    with pytest.raises(LooplabError, match=r"There is no score.*ZeroDivisionError"):
        gate_my_data(my_system=lambda text: 1 / 0)
    assert "pass rate" not in capsys.readouterr().out
    assert (my / "cases-baseline.json").read_bytes() == saved


def test_12_exported_chats_and_drafts_reach_the_gate(my):
    chat = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    chat.append({"role": "user", "content": "Cancel my bill"})
    quoted = json.dumps(chat).replace('"', '""')
    labelled = "id,input,expected,tags,note,reviewer\na,the driver,shipping,,,\n"
    file = my / "logs-cases.csv"
    file.write_text(f'{labelled}b,"{quoted}",,,it cancelled nothing,\n')

    names = gate_my_data(MY_FILE=file.name)
    assert [case.input for case in names["mine"]] == ["the driver", chat]
    assert names["my_run"].passed == 1
    assert list(names["my_drafts"]["note"]) == ["it cancelled nothing"]

    file.write_text(labelled)
    assert not gate_my_data(MY_FILE=file.name)["my_verdict"].passed


def test_12_a_file_of_nothing_but_drafts_can_be_scored_by_its_notes(my):
    (my / "cases.csv").write_text("input,note\nmy bill,billing\nthe driver,tech\n")
    run = gate_my_data(DRAFT_SCORER=lambda attempt: attempt.output == attempt.meta["note"])["my_run"]
    assert (run.passed, run.total) == (1, 2)


def test_12_a_right_reply_in_a_sentence_points_to_the_scorer_that_passes_it(my, capsys):
    (my / "cases.csv").write_text("input,expected\nCancel 701,is cancelled\nHello,\n")
    advice = "set MY_SCORER = scorers.contains"

    def agent(text):
        return "Order 701 is cancelled."

    assert gate_my_data(my_system=agent)["my_run"].passed == 0
    assert advice in capsys.readouterr().out
    assert gate_my_data(my_system=agent, MY_SCORER=scorers.contains)["my_run"].passed == 1
    gate_my_data(my_system=lambda text: "No.")
    assert advice not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("expected", "edits"), [("shipping", {}), ("", {"MY_SCORER": scorers.contains})], ids=["draft", "scorer"]
)
def test_12_after_an_edit_the_cell_says_how_to_save_a_new_baseline(my, capsys, expected, edits):
    rows, baseline = "input,expected\nmy bill,billing\nthe driver,{}\n", my / "cases-baseline.json"
    (my / "cases.csv").write_text(rows.format(""))
    gate_my_data()
    saved = baseline.read_bytes()
    assert "not saved" not in capsys.readouterr().out

    (my / "cases.csv").write_text(rows.format(expected))
    gate_my_data(**edits)
    printed = capsys.readouterr().out
    assert "was not saved" in printed
    assert "delete my/cases-baseline.json" in printed
    assert baseline.read_bytes() == saved

    baseline.unlink()
    gate_my_data(**edits)
    assert gate_my_data(**edits)["my_verdict"].passed


@pytest.mark.parametrize(("expected", "passes"), [("billing", True), ("tech", False), ("", False)])
def test_12_a_first_baseline_warns_exactly_when_the_same_system_would_fail(my, capsys, expected, passes):
    (my / "cases.csv").write_text(f"input,expected,critical\nmy bill,{expected},yes\nthe driver,tech,no\n")
    gate_my_data()
    printed = capsys.readouterr().out
    assert "Saved the baseline" in printed
    assert ("A critical case fails: my bill" in printed) is not passes
    assert ("The gate will fail" in printed) is not passes
    assert "A critical case fails: the driver" not in printed
    assert gate_my_data()["my_verdict"].passed is passes


@pytest.mark.parametrize(
    ("rows", "note"),
    [
        ("my bill,\n", "every draft"),
        ("my bill,billing\nHello,\n", "1 case has no expected value"),
        ("my bill,billing\nHello,\nThanks,\n", "2 cases have no expected value"),
    ],
)
def test_12_drafts_are_counted_in_the_singular_or_the_plural(my, capsys, rows, note):
    (my / "cases.csv").write_text(f"input,expected\n{rows}")
    gate_my_data()
    printed = capsys.readouterr().out
    assert note in printed
    assert "(s)" not in printed
    assert "1 cases" not in printed
