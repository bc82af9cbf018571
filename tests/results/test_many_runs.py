"""Scoring a run again, and setting many side by side, with what they cost."""

import json
import random

import pytest
from scripted import says
from support import looplab, run_passing

from looplab import Case, Judge, LooplabError, compare, evaluate, load_run, rank, rescore, scorers

pytestmark = pytest.mark.slow

CASES = [Case(f"q{number}", "yes") for number in range(30)]


def test_rescoring_keeps_outputs_traces_and_the_systems_cost_and_drops_the_old_judges(server, model):
    def bot(question):
        assert question != "q0"
        return model.ask(question)

    server.steps = [says('{"reasoning": "", "verdict": "yes"}')]
    with pytest.warns(scorers.JudgeWarning):
        old = evaluate(bot, CASES[:3], scorers=[Judge(model=model), lambda _: 1 / 0], repeats=2)
    sent = len(server.bodies)
    rescore("bot", [scorers.contains, scorers.performance], max_cost_usd=0)
    new = load_run("bot rescored")
    assert (len(server.bodies), new.passed, new.errors, new.warnings) == (sent, 2, 1, [])
    assert (old.cost_usd, new.cost_usd) == pytest.approx((0.08, 0.04))
    for was, now in zip(old.results, new.results, strict=True):
        assert (now.output, now.seconds, now.repeat) == (was.output, was.seconds, was.repeat)
        assert now.trace == tuple(span for span in was.trace if span.role == "system")
    assert "AssertionError" in new.results[0].error

    with pytest.warns(scorers.JudgeWarning):
        judged = rescore(new, [Judge(model=model)], max_cost_usd=0.025)
    assert not judged.complete and judged.cost_usd == pytest.approx(0.07)
    with pytest.raises(LooplabError, match="incomplete"):
        rescore(judged, [scorers.exact])


def test_the_commands_tag_rescore_rank_and_gate_on_a_mean(write):
    write("cases.csv", "input,expected\n" + "".join(f"a b c d {n},a b c d {n}\n" for n in range(12)))
    write("bot.py", "def whole(text):\n    return text\ndef short(text):\n    return text[2:]\n")
    for name in ("whole", "short"):
        looplab("run", f"bot.py:{name}", "cases.csv", "--tag", "model=m", "--tag", f"prompt={name}")
    write("bot.py", "raise SystemExit('never called again')")
    ranked = json.loads(looplab("rank", "--tag", "model=m", "--json", "--html", "all.html").stdout)
    assert [(one["tags"]["prompt"], one["like_the_best"]) for one in ranked] == [
        ("whole", True),
        ("short", False),
    ]
    assert "prompt=short" in looplab("runs").stdout

    assert looplab("rescore", "whole", "--scorer", "token_f1", "--save-baseline", "b.json").returncode == 0
    gated = ["rescore", "short", "--scorer", "token_f1", "--baseline", "b.json"]
    assert [looplab(*gated, *more).returncode for more in ([], ["--on", "token_f1"])] == [0, 1]


def test_a_ranking_gives_cost_and_time_on_the_shared_cases(server, model):
    def asking(times, right):
        return lambda question: min(model.ask(question) for _ in range(times)) * (int(question[1:]) < right)

    plans = {"expensive": (3, 30), "cheap": (1, 28), "poor": (1, 10)}
    runs = [evaluate(asking(*plan), CASES, name=name, tags={"prompt": name}) for name, plan in plans.items()]
    ranking = rank([*runs[1:], runs[0].only({case.id for case in CASES[1:]})])
    assert [(one.name, one.like_the_best, one.run.total) for one in ranking.places] == [
        ("expensive", True, 29),
        ("cheap", True, 29),
        ("poor", False, 29),
    ]
    costs = ranking.best.costs
    assert (costs.cost_usd, costs.tokens) == pytest.approx((0.03, 3300))
    assert 0 < costs.median_seconds <= costs.p95_seconds
    assert "lead over cheap could be luck" in repr(ranking.plot()) and "Left out: 1 case" in repr(ranking)
    assert "cost $0.03 -> $0.01, tokens 3,300 -> 1,100, median time" in repr(compare("expensive", "cheap"))
    replayed = evaluate(asking(3, 30), CASES, replay=True)
    assert "cheap costs least" in repr(rank([replayed, runs[1]], tolerate=0.2).plot())
    with pytest.raises(LooplabError, match="different scorers"):
        rank([runs[0], rescore(runs[1], [scorers.contains])])


def test_among_equal_systems_one_is_rarely_called_worse():
    rng, mistakes = random.Random(0), 0
    for _ in range(60):
        runs = [run_passing({n for n in range(60) if rng.random() < 0.5}, 60, save=False) for _ in range(8)]
        mistakes += not all(place.like_the_best for place in rank(runs).places)
    assert mistakes <= 4
