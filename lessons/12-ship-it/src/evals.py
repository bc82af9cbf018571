"""Prints each version's pass rate on unseen tickets, and what the gate says of it on its own cases."""

from pathlib import Path

from router import v1, v2, v3

from looplab import evaluate, gate, load_cases

DATA = Path(__file__).resolve().parent.parent / "data"
cases, unseen = load_cases(DATA / "cases.csv"), load_cases(DATA / "unseen.csv")
baseline = evaluate(v1, cases, save=False)

for system in (v1, v2, v3):
    verdict = gate(evaluate(system, cases, save=False), baseline=baseline)
    run = evaluate(system, unseen, save=False)
    used = run.usage()
    replayed = f"{used.replayed} of {used.calls} replies replayed"
    print(f"{run.name} pass rate {run.pass_rate:.0%} ({replayed}). {verdict.report().headline}")
