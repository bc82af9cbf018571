"""Prints each version's results on the unseen tickets, and what the gate says about the two changes."""

from router import LESSON, v1, v2, v3

from looplab import evaluate, gate, load_cases

DATA = LESSON / "data"
cases = load_cases(DATA / "cases.csv")
all_cases = [*cases, *load_cases(DATA / "complaints.csv")]
baseline = evaluate(v1, cases, save=False)

for name, system, gate_cases in [
    ("live router", v1, cases),
    ("keywords first", v2, cases),
    ("takeover check", v3, all_cases),
]:
    verdict = gate(evaluate(system, gate_cases, save=False), baseline=baseline).report().headline
    ordinary = evaluate(system, load_cases(DATA / "unseen.csv"), save=False)
    takeovers = evaluate(system, load_cases(DATA / "takeovers.csv"), save=False)
    takeover_count = f"{takeovers.passed} of {takeovers.total} takeovers"
    print(f"{ordinary.name} pass rate {ordinary.pass_rate:.0%} ({name}; {takeover_count}). {verdict}")
