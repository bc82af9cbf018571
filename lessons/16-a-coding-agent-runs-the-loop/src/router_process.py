"""The program that runs the agent's code. It reads a router and tickets, and prints the answers."""

import json
import sys
from contextlib import redirect_stdout
from typing import Any


def tools_from(job: dict[str, Any]) -> dict[str, Any]:
    """The names that a router of v4 may use: the train tickets, `embed` and numpy."""
    sys.path.append(job["packages"])
    import numpy  # Only here, because a keyword router starts faster without it.

    rows = numpy.frombuffer(sys.stdin.buffer.read()).reshape(len(job["texts"]), -1)
    vectors = dict(zip(job["texts"], rows, strict=True))

    def embed(text: str) -> Any:
        if not isinstance(text, str) or text not in vectors:
            raise ValueError("embed takes the text of one ticket, unchanged.")
        return vectors[text].copy()

    labels = job["labels"]  # They belong to the first texts, which are the train tickets.
    known = rows[: len(labels)].copy()
    by_team = {team: known[numpy.array(labels) == team] for team in sorted(set(labels))}
    return {"VECTORS": known, "LABELS": labels, "TEAM_VECTORS": by_team, "embed": embed, "np": numpy}


if __name__ == "__main__":
    job = json.loads(sys.stdin.buffer.readline())
    names = tools_from(job) if "labels" in job else {}
    with redirect_stdout(sys.stderr):  # What a router prints must not be mixed with its answers.
        exec(compile(job["router"], "router.py", "exec"), names)
        answers = [str(names["route"](ticket)) for ticket in job["tickets"]]
    json.dump(answers, sys.stdout)
