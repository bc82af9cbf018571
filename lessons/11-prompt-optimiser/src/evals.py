"""Runs the search, and prints each version's pass rate on the test tickets."""

from router import BARE_PROMPT, INSTRUCTIONS, load_tickets, run_prompt
from search import make_candidates

train, validation, test = load_tickets()
candidates = make_candidates(INSTRUCTIONS, train)
winner = max(candidates, key=lambda prompt: run_prompt(prompt, validation).pass_rate)

versions = [
    ("v1", "bare prompt", BARE_PROMPT),
    ("v2", "random examples", candidates[0]),
    ("v3", "best of ten", winner),
]
for version, description, prompt in versions:
    run = run_prompt(prompt, test, version)
    used = run.usage()
    replayed = f"{used.replayed} of {used.calls} replies replayed"
    print(f"{version} pass rate {run.pass_rate:.0%} ({description}; {replayed})")
