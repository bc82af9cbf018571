"""Prints each version's pass rate on the test questions, and the model calls that it took."""

from pathlib import Path

from analyst import retrying, same_result, write

from looplab import evaluate, load_cases

VERSIONS = [
    ("v1", "one try", write),
    ("v2", "retry with a score", retrying("score")),
    ("v3", "retry with reasons", retrying("reasons")),
    ("resampling", "retry with no feedback", retrying("none")),
]

test = load_cases(Path(__file__).resolve().parent.parent / "data/test.csv")
for version, description, system in VERSIONS:
    run = evaluate(system, test, name=version, scorers=[same_result], save=False)
    used = run.usage()
    replayed = f"{used.replayed} of {used.calls} replies replayed"
    print(f"{version} pass rate {run.pass_rate:.0%} ({description}; {replayed})")
