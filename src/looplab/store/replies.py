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
