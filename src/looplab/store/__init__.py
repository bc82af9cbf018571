"""Keeps runs in SQLite."""

from looplab.store.database import FORMAT_VERSION, store_path
from looplab.store.replies import find_reply
from looplab.store.runs import Plan, RunEntry, StoredRun, create_run, find_run, list_runs, read_run
from looplab.store.writer import ResultWriter

__all__ = [
    "FORMAT_VERSION",
    "Plan",
    "ResultWriter",
    "RunEntry",
    "StoredRun",
    "create_run",
    "find_reply",
    "find_run",
    "list_runs",
    "read_run",
    "store_path",
]
