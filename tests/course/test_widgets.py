"""Each lesson's widget, moved as a learner would move it."""

import runpy
import sys

import pytest
from support import ROOT

from looplab import Case, Score, refine
from looplab.models import embeddings


def source(lesson, name):
    return runpy.run_path(str(next(ROOT.glob(f"lessons/{lesson}-*/src/{name}.py"))))


def test_01_the_rate_and_failures_follow_the_keywords():
    cases = [Case("my <b>refund</b>", "billing"), Case("my password", "account")]
    widget = source("01", "playground")["playground"](
        source("01", "router")["route"], {"billing": ["refund"]}, cases
    )
    _, box, reset, bar, results = widget.children
    assert bar.value == 0.5

    box.value = "Billing: refund,\n\naccount: PASSWORD"
    assert bar.value == 1
    assert "fixed 1 and broke 0" in results.value

    box.value = "account: my\nbilling: refund"
    assert "you broke this" in results.value
    assert "&lt;b&gt;refund" in results.value

    box.value = "no colon"
    assert "Line 1 needs" in results.value
    reset.click()
    assert "1 of 2" in results.value


def test_01_a_keyword_that_undoes_an_earlier_edit_is_blamed_at_once():
    cases = [Case("my password", "account"), *(Case(f"my bill {n}", "billing") for n in range(25))]
    widget = source("01", "playground")["playground"](source("01", "router")["route"], {"tech": []}, cases)
    _, box, _, _, results = widget.children
    for box.value in ["account: p", "account: pin"]:  # A half-typed word passed it only by accident.
        assert "broke 0" in results.value
    assert "The first 20 of 26" in results.value
    box.value = "account: password"
    box.value = "tech: my\naccount: password"
    assert "broke 1" in results.value and "you broke this" in results.value


def test_01_rules_are_read_as_people_type_them():
    parse = source("01", "playground")["parse"]
    assert parse("tech: error: e4") == {"tech": ["error: e4"]}
    assert parse('"Tech": ["crash", “log in”, won\'t]') == {"tech": ["crash", "log in", "won't"]}
    assert parse("tech: app: crash", ["tech", "tech: app"]) == {"tech: app": ["crash"]}


def test_02_meaning_finds_the_neighbour_that_spelling_misses():
    pytest.importorskip("fastembed")
    cases = [Case("my parcel is lost", "shipping"), Case("I never set the password", "account")]
    box, tables = source("02", "neighbours")["neighbours"](
        cases, source("02", "routers")["spelling"](), "x"
    ).children
    box.value = "the package was never delivered"
    by_spelling, by_meaning = tables.value.split("Nearest by meaning")
    assert by_spelling.index("account") < by_spelling.index("shipping")
    assert by_meaning.index("shipping") < by_meaning.index("account")
    box.value = ""
    assert "Type a ticket" in tables.value


@pytest.mark.parametrize(
    ("ticket", "team", "meaning_finds_it"),
    [
        ("Can I get a narrower slot than 7am to 9pm? I do have a job.", "shipping", True),
        ("my loyalty discount has vanished from the last two bills", "billing", True),
        ("only one of the two spouts is pouring", "tech", False),
    ],
)
def test_02_the_suggested_tickets_do_what_the_lesson_says(ticket, team, meaning_finds_it):
    from bs4 import BeautifulSoup

    from looplab import load_cases, split_cases

    lesson = ROOT / "lessons/02-unseen-tickets"
    assert ticket in (lesson / "02-unseen-tickets.ipynb").read_text(encoding="utf-8")
    dev, _ = split_cases(load_cases(lesson / "data/tickets.csv"), test=0.4)
    training, _ = split_cases(dev, test=0.35, seed=1)
    widget = source("02", "neighbours")["neighbours"](training, source("02", "routers")["spelling"](), ticket)
    page = BeautifulSoup(widget.children[1].value, "html.parser")
    by_spelling, by_meaning = (table.select("td")[1].text for table in page.select("table"))
    assert by_spelling != team
    assert (by_meaning == team) == meaning_finds_it


def test_03_the_planner_answers_at_every_corner():
    fixes, breaks, answer = source("03", "planner")["planner"]().children
    for fixes.value, breaks.value in [(1, 0), (50, 0), (50, 25), (30, 25), (10, 0)]:
        assert "You need about" in answer.value
    assert "about 78 cases" in answer.value
    breaks.value = 10
    assert "no gain" in answer.value


def test_05_the_threshold_trades_one_mistake_for_the_other(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "lessons/05-scoring-answers/src")
    cases = [Case(["15 bar", "9 bar"], False), Case(["it is in Leeds", "Leeds"], True)]
    token_f1 = source("05", "graders")["token_f1"]
    threshold, results = source("05", "threshold")["threshold_slider"](token_f1, cases).children
    threshold.value = 0.2
    assert "False positives: 1. False negatives: 0." in results.value
    threshold.value = 0.9
    assert "False positives: 0. False negatives: 1." in results.value


def test_07_the_threshold_trades_missed_faults_for_false_alarms():
    cases = [Case("<b>Sorry</b>", True), Case("Your fault", False)]
    threshold, results = source("07", "threshold")["threshold_slider"]([0.6, 0.4], cases).children
    assert "missed fault" not in results.value and "false alarm" not in results.value
    threshold.value = 0
    assert "flags 0 of 1 faulty" in results.value and "missed fault" in results.value
    threshold.value = 1
    assert "1 of its 2 flags" in results.value and "&lt;b&gt;Sorry" in results.value


def test_08_a_higher_threshold_catches_the_fault_and_then_fails_the_good_answer():
    def verdict_of(scores, thresholds):
        return "incomplete" if scores["Coverage"] < thresholds["Coverage"] else "good"

    scored = [("good", {"Coverage": 0.9}), ("incomplete", {"Coverage": 0.7})]
    widget = source("08", "sliders")["threshold_sliders"](verdict_of, scored, {"Coverage": 0.5})
    coverage, results = widget.children
    assert "1 of 2 verdicts are right" in results.value
    coverage.value = 0.8
    assert "2 of 2 verdicts are right" in results.value
    coverage.value = 0.95
    assert "1 of 2 verdicts are right" in results.value


def test_10_the_limits_decide_what_is_gained_and_why_the_loop_stops():
    def loop(question, **options):
        def check(attempt):
            return Score(attempt.output == "mended", reason="add a join")

        return refine(
            lambda request: "mended" if "join" in request else "broken", question, [check], **options
        )

    feedback, attempts, patience, results = source("10", "stopping")["limits_explorer"](
        loop, [Case("q", "mended")], lambda attempt: attempt.output == attempt.expected
    ).children
    assert "1 of 1 right" in results.value
    feedback.value, patience.value = "score", 1
    assert "0 of 1 right" in results.value and "stall" in results.value
    feedback.value, attempts.value = "reasons", 1
    assert "0 of 1 right" in results.value and "attempt limit" in results.value


def test_11_the_sliders_set_the_size_of_the_search():
    def average_scores(candidates, tickets):
        return candidates / 10, tickets / 100

    candidates, tickets, results = source("11", "explorer")["curse_explorer"](average_scores).children
    candidates.value, tickets.value = 3, 20
    assert "30% of the choosing tickets" in results.value
    assert "20% of the fresh tickets" in results.value and "60 model calls" in results.value


def test_12_a_margin_passes_only_with_enough_cases():
    size, _, breaks, _, results = source("12", "margin")["margin_explorer"]().children
    assert "more cases are needed" in results.value
    size.value = 300
    assert "Gate passed" in results.value
    breaks.value = 20
    assert "dropped by 17 points" in results.value


def test_02_says_what_it_lacks_where_a_new_ticket_cannot_be_embedded(monkeypatch, tmp_path):
    from sklearn.feature_extraction.text import TfidfVectorizer

    known = "Can I get a narrower slot than 7am to 9pm? I do have a job."  # Its vector is recorded.
    monkeypatch.setenv("LOOPLAB_CACHE", str(tmp_path))
    monkeypatch.setitem(sys.modules, "fastembed", None)
    monkeypatch.setattr(embeddings, "encoder", embeddings.encoder.__wrapped__)
    box, tables = source("02", "neighbours")["neighbours"](
        [Case(known, "tech")], TfidfVectorizer(), known
    ).children
    box.value = "A ticket of my own"
    assert "Nearest by spelling" in tables.value and "needs the embedding model" in tables.value
