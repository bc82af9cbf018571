"""Runs each version's search, and prints how its final router does on the test tickets."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))  # So that `src` is found from any folder.

from src.editing import START
from src.loop import VERSIONS
from src.measuring import evaluate_router, wrong_share
from src.tickets import test

for full_name, search in VERSIONS.items():
    number, name = full_name.split(" ", 1)
    run = evaluate_router(search()[-1].best, test, full_name)
    print(f"{number} pass rate {run.pass_rate:.0%} ({name}; {wrong_share(run):.0%} to a wrong team)")

start = evaluate_router(START, test, "start")
print(f"The starting router passes {start.pass_rate:.0%} ({wrong_share(start):.0%} to a wrong team)")
