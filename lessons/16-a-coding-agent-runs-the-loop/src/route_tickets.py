"""The program that runs the agent's code. It reads routers and tickets as JSON, and prints the answers."""

import json
import sys
from contextlib import redirect_stdout
from typing import Any


def route_tickets(router: str, tickets: list[str]) -> list[str]:
    """Runs a router's source code, and calls its `route` function on each ticket."""
    names: dict[str, Any] = {}
    exec(compile(router, "router.py", "exec"), names)
    return [str(names["route"](ticket)) for ticket in tickets]


if __name__ == "__main__":
    job = json.load(sys.stdin)
    with redirect_stdout(sys.stderr):  # What a router prints must not be mixed with the answers.
        answers = [route_tickets(router, job["tickets"]) for router in job["routers"]]
    json.dump(answers, sys.stdout)
