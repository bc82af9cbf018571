"""The program that runs the agent's code. It reads a router and tickets as JSON, and prints the answers."""

import json
import sys
from contextlib import redirect_stdout
from typing import Any

if __name__ == "__main__":
    job = json.load(sys.stdin)
    names: dict[str, Any] = {}
    with redirect_stdout(sys.stderr):  # What a router prints must not be mixed with its answers.
        exec(compile(job["router"], "router.py", "exec"), names)
        answers = [str(names["route"](ticket)) for ticket in job["tickets"]]
    json.dump(answers, sys.stdout)
