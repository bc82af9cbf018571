"""Live replies: what a run has paid, and what --resume and --replay may use again."""

import json
from pathlib import Path
from typing import Any

from looplab.store.database import transaction


def find_reply(path: Path, key: str, case_id: str, run: int | None, *, own: bool, others: bool) -> Any:
    """The run's own reply for this case, else the latest one of another run, else None."""
    if not path.exists():
        return None
    with transaction(path, write=False) as database:
        row = database.execute(
            "SELECT body FROM replies WHERE key = :key"
            " AND (:own AND run IS :run AND case_id = :case OR :others AND run IS NOT :run)"
            " ORDER BY run IS :run DESC, run DESC, case_id = :case DESC LIMIT 1",
            {"key": key, "case": json.dumps(case_id), "run": run, "own": own, "others": others},
        ).fetchone()
        return json.loads(row[0]) if row else None


def replies_by_case(path: Path, run: int | None, *, own: bool, others: bool) -> dict[str, dict[str, Any]]:
    """The same choice of replies all at once, by case and key, for workers that can't reach the store."""
    found: dict[str, dict[str, Any]] = {}
    if path.exists() and (own or others):
        with transaction(path, write=False) as database:
            for case_id, key, body in database.execute(
                "SELECT case_id, key, body FROM replies WHERE key IS NOT NULL"
                " AND (:own AND run IS :run OR :others AND run IS NOT :run) ORDER BY run IS :run, run",
                {"run": run, "own": own, "others": others},
            ):
                found.setdefault(json.loads(case_id), {})[key] = json.loads(body)
    return found
