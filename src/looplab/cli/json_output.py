"""What --json prints. Programs read these keys, so they may be added to but never changed."""

from typing import Any

from looplab.datatypes import Case
from looplab.gates import Gate
from looplab.results import Comparison, Ranking, Run
from looplab.results.drift import Drift


def _attributes(source: object, *names: str) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names}


def case(case: Case) -> dict[str, Any]:
    return _attributes(case, "id", "input", "expected", "meta")


def run(run: Run) -> dict[str, Any]:
    return {
        **_attributes(run, "name", "number", "dataset", "total", "passed", "errors", "complete", "stopped"),
        **_attributes(run, "repeats", "pass_rate", "interval", "cost_usd", "spent", "unanswered"),
        "groups": len(set(run.groups.values())),
        **_attributes(run, "calls", "discarded", "look", "tags"),
        "for_one_case": run.costs,
        "warnings": run.warnings,
        "usage": {role or "all": run.usage(role) for role in (None, "system", "scorer", "customer")},
        "pass_at_k": [run.pass_at_k(k) for k in range(1, run.most_k + 1)],
        "pass_hat_k": [run.pass_hat_k(k) for k in range(1, run.most_k + 1)],
        "scorers": run.summary(),
        "mean_intervals": {name: run.mean(name).interval for name in run.scorers},
        "failures": [
            _attributes(failure, "id", "input", "expected", "output", "error", "reason")
            for failure in (() if run.look else run.failures)
        ],
    }


def gate(verdict: Gate | None) -> dict[str, Any] | None:
    if verdict is None:
        return None
    ids = {kind: [result.id for result in getattr(verdict, kind)] for kind in ("regressed", "flaky")}
    return _attributes(verdict, "passed", "reasons", "difference", "interval") | ids


def drift(change: Drift) -> dict[str, Any]:
    names = {"before": change.before.name, "after": change.after.name}
    return names | _attributes(change, "verdict", "difference", "interval", "p_value", "scorer_changes", "on")


def comparison(change: Comparison) -> dict[str, Any]:
    compared = ("improved", "regressed", "unchanged")
    left_out = ("added", "removed", "edited", "unfinished", "not_applicable")
    return {
        "before": change.before.name,
        "after": change.after.name,
        **_attributes(change, "verdict", "difference", "interval", "p_value"),
        **_attributes(change, "groups", "scorer_changes", "on", "best_of", "p_value_needed"),
        **{kind: [item.id for item in getattr(change, kind)] for kind in compared + left_out},
        "means": {name: comparison(one) for name, one in change.means.items()},
        "for_one_case": change.costs,
    }


def ranking(ranked: Ranking) -> list[dict[str, Any]]:
    return [
        _attributes(place, "name", "p_value", "like_the_best", "gap", "good_enough", "cases_needed")
        | {"cheapest": place is ranked.cheapest_place}
        | _attributes(place.run, "tags", "total", "pass_rate", "interval")
        | {"for_one_case": place.run.costs}
        for place in ranked.places
    ]
