"""Runs on different cases, figures by day, and the cheapest run that is good enough."""

import json
import random

import pytest
from statsmodels.stats import proportion
from support import ROOT, numbered

from looplab import Case, LooplabError, compare, evaluate, load_traces, plot_days, rank
from looplab.cli import main
from looplab.datatypes import Log, Reply, Span
from looplab.results.drift import days_of


def logs(name, passed, total, save=False, **columns):
    rows = [Case(f"{name} {n}", True, id=n, meta={"output": n < passed, **columns}) for n in range(total)]
    return evaluate(None, rows, output="output", name=name, save=save)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # statsmodels also works out ratios, of 0 to 0.
@pytest.mark.parametrize("counts", [(90, 100, 60, 80), (0, 5, 5, 5), (20, 20, 30, 30), (3, 7, 400, 900)])
def test_the_unpaired_test_agrees_with_statsmodels(counts):
    change = compare(logs("a", *counts[:2]), logs("b", *counts[2:]), paired=False)
    after_first = (*counts[2:], *counts[:2])
    wanted = proportion.confint_proportions_2indep(*after_first, method="agresti-caffo")
    assert change.interval == pytest.approx((max(-1, wanted[0]), min(1, wanted[1])))
    test = proportion.test_proportions_2indep(*after_first, method="agresti-caffo")
    assert change.p_value == pytest.approx(test.pvalue)
    assert change.difference == pytest.approx(counts[2] / counts[3] - counts[0] / counts[1])


@pytest.mark.slow
def test_users_who_write_many_times_do_not_raise_false_alarms():
    rng, alarms = random.Random(0), {None: 0, "user": 0}

    def day():
        happy = [rng.random() < 0.7 for _ in range(12)]
        rows = [Case(rng.random(), True, meta={"user": n % 12, "output": happy[n % 12]}) for n in range(60)]
        return evaluate(None, rows, output="output", save=False)

    for _ in range(500):
        days = day(), day()
        for group in alarms:
            alarms[group] += compare(*days, paired=False, group=group).verdict != "no clear difference"
    assert alarms["user"] / 500 <= 0.07 and alarms[None] / 500 >= 0.25


def test_other_scorers_give_no_verdict():
    other = evaluate(bool, numbered(50), scorers=[lambda attempt: True], save=False)
    assert compare(logs("a", 0, 50), other, paired=False).verdict == "inconclusive"


@pytest.mark.parametrize(
    "written",
    [
        "2027-03-04",
        "2027/03/04 09:30",
        "2027-03-05T00:30:00+02:00",
        "2027-03-04T09:30:00.5Z",
        "2027-3-4 9:30",
        "2027-03-04 09:30:00 UTC",
        "4 Mar 2027 09:30",
        "March 4, 2027 9:30 PM",
        "Wed, 03 Mar 2027 23:30:00 -0500",
        1804152600,
        "1804152600000",
    ],
)
def test_a_time_is_read_however_it_is_written(written):
    assert [str(one.day) for one in days_of(logs("a", 1, 2, Timestamp=written))] == ["2027-03-04"]


@pytest.mark.parametrize(
    "written", ["03/04/2027", "", "46450", "March 2027", "9:30", "2027-13-04", "4 days 2027"]
)
def test_a_time_that_is_unclear_is_refused(written):
    with pytest.raises(LooplabError, match="year first"):
        days_of(logs("a", 1, 2, time=written))


def test_cost_by_day():
    def log(day, cost):
        trace = (Span("model", "x", cost_usd=cost, reply=Reply({}, cost_usd=cost)),)
        return Case(f"{day} {cost}", "ok", meta={"output": "ok", "time": f"2027-03-0{day}"}, log=Log(trace))

    run = evaluate(None, [log(1, 0.01), log(1, 0.03), log(2, None)], save=False)
    known, unknown = days_of(run)
    assert (known.cost_usd, *known.cost_interval) == pytest.approx((0.02, 0.0004, 0.0396), abs=1e-5)
    assert unknown.cost_usd is None and "unknown on 1 day" in plot_days(run).axes[1].get_xlabel()


def test_spans_and_whole_responses_have_a_time():
    reply = {"created": 1804152600, "choices": [{"message": {"role": "assistant", "content": "Hi"}}]}
    chats = load_traces([{"messages": [{"role": "user", "content": "Hi"}], "response": reply}])
    spans = load_traces(ROOT / "lessons/14-from-logs-to-evals/data/spans.jsonl")[:1]
    runs = [evaluate(None, cases, scorers=[bool], save=False) for cases in (spans, chats)]
    assert [str(one.day) for one in days_of(runs)] == ["2026-09-21", "2027-03-04"]


def test_the_commands(capsys, tmp_path):
    logs("monday", 90, 100, save=True, time="2027-03-01", plan="plus")
    logs("friday", 60, 80, save=True, time="2027-03-05", plan="plus")
    assert (
        main(["compare", "monday", "friday", "--unpaired", "--json", "--by", "plan", "--html", "a.html"]) == 0
    )
    printed = json.loads(capsys.readouterr().out)
    assert printed["verdict"] == printed["by"]["plus"]["verdict"] == "worse"
    assert main(["days", "friday", "monday", "--json", "--html", "b.html"]) == 0
    days = [(one["day"], one["pass_rate"]) for one in json.loads(capsys.readouterr().out)]
    assert days == [("2027-03-01", 0.9), ("2027-03-05", 0.75)]
    assert all("<img" in (tmp_path / name).read_text() for name in ("a.html", "b.html"))


def priced(name, cost, failing, total):
    trace = (Span("model", "x", cost_usd=cost, reply=Reply({}, cost_usd=cost)),)
    rows = [Case(n, True, meta={"output": n not in failing}, log=Log(trace)) for n in range(total)]
    return evaluate(None, rows, name=name, save=False)


def test_few_cases_do_not_make_a_cheap_run_close_or_good_enough():
    runs = [priced("large", 0.1, [0], 20), priced("small", 0.01, range(1, 8), 20)]
    assert "close" not in repr(rank(runs)) and "may be up to 5" in repr(rank(runs))
    ranking = rank(runs, tolerate=0.05)
    assert ranking.cheapest.name == "large" and ranking.places[1].cases_needed is None


def test_the_cheapest_good_run_is_named_once_there_are_the_cases_that_it_asked_for():
    def ranking(total):
        runs = [
            ("large", 0.1, []),
            ("medium", 0.02, range(0, total, 50)),
            ("small", 0.01, range(0, total, 5)),
        ]
        return rank([priced(*run, total) for run in runs], tolerate=0.05)

    few = ranking(50)
    needed = few.places[1].cases_needed
    assert (
        few.cheapest.name == "large"
        and f"medium may be good enough too: about {needed - 50} more" in few.verdict
    )
    assert ranking(needed + 50 - needed % 50).cheapest.name == "medium"
