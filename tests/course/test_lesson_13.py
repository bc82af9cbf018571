"""Lesson 13's "On your data" scores the learner's own changes exactly, and shows a crash as a crash."""

import runpy
import sys

import notebooks
import pytest
from support import ROOT

from looplab import LooplabError

LESSON = ROOT / "lessons/13-an-agent-that-acts"


@pytest.fixture
def score_my_tasks(tmp_path, monkeypatch, capsys):
    """Runs the section's last cell on this file of tasks, with an agent that makes the listed changes."""
    (tmp_path / "my").mkdir()
    (tmp_path / "lessons/13").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "lessons/13")
    monkeypatch.syspath_prepend(LESSON / "src")
    [source] = [cell.source for cell in notebooks.read(LESSON).cells if "my_cases(" in cell.source]

    def score(tasks, agent, changes=list):
        (tmp_path / "my/cases.csv").write_text(tasks, encoding="utf-8")
        own = {"my_setup": lambda task: [], "my_agent": agent, "my_changes": changes}
        exec(f"from looplab import evaluate\n{source}", own)
        return capsys.readouterr().out

    yield score
    sys.modules.pop("shop", None)


def making(*changes):
    return lambda script, state: state.extend(changes) or "Done."


@pytest.mark.parametrize(
    ("wanted", "made"),
    [
        ("balance +50", ["balance -50"]),
        ("balance 50", ["balance -50"]),
        ("balance 1.50", ["balance 1,50"]),
        ("price $5", ["price €5"]),
        ("limit <5", ["limit >5"]),
        ("power 5 mW", ["power 5 MW"]),
        ("balance +50", ["balance +50", "balance +50"]),
        ("nothing", ["balance +50"]),
    ],
)
def test_a_change_that_differs_in_any_way_fails(wanted, made):
    compare_changes = runpy.run_path(str(LESSON / "src/shop.py"))["compare_changes"]
    assert not compare_changes(wanted, made)
    assert compare_changes("; ".join(made), made)


def test_the_learners_tasks_are_scored_by_their_changes(score_my_tasks):
    tasks = 'Input;Expected\nPay in;"balance +50; log 1"\nPay out;"balance -50; log 1"\nHello;Nothing\n'
    printed = score_my_tasks(tasks, making("log 1", "balance +50"))
    assert "does nothing pass rate 33%" in printed and "my agent pass rate 33%" in printed
    assert "not done: balance -50; not wanted: balance +50" in printed and "Pay in  ->" not in printed


@pytest.mark.parametrize(
    ("agent", "changes", "message"),
    [(lambda script, state: 1 / 0, list, "division by zero"), (making(), str, "must be a list")],
)
def test_a_crash_in_the_learners_code_is_not_a_score(score_my_tasks, agent, changes, message):
    with pytest.raises(LooplabError, match=message):
        score_my_tasks("input,expected\nPay in,balance +50\n", agent, changes)
