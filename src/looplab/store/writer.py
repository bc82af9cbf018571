"""Saves results in the background, so that a crash loses a fraction of a second at most."""

import threading
from collections import deque
from pathlib import Path
from typing import Any

from looplab.records import LooplabError, Result
from looplab.store.database import transaction
from looplab.store.encoding import encode, encode_result

FLUSH_SECONDS = 0.25


class ResultWriter:
    def __init__(self, path: Path, run: int) -> None:
        self._path = path
        self._run = run
        self._waiting: deque[tuple[int, int, int, bool, str]] = deque()
        self._replies: deque[tuple[int, str, str | None, float | None, str]] = deque()
        self._closing = threading.Event()
        self._failure: LooplabError | None = None
        # A thread, not a check in add(): the next case may hang for ever.
        self._thread = threading.Thread(target=self._keep_flushing, name="looplab-store", daemon=True)
        self._thread.start()

    def add(self, position: int, result: Result) -> None:
        self._waiting.append((self._run, position, result.repeat, result.passed, encode_result(result)))
        if self._failure:
            raise self._failure

    def add_reply(self, case_id: str, key: str | None, cost_usd: float | None, reply: dict[str, Any]) -> None:
        self._replies.append((self._run, encode(case_id), key, cost_usd, encode(reply)))

    def close(self, stopped: str | None) -> None:
        """Saves what is left, and why the run stopped early, if it did."""
        self._closing.set()
        self._thread.join()
        self._flush(stopped)

    def _keep_flushing(self) -> None:
        try:
            while not self._closing.wait(FLUSH_SECONDS):
                if self._waiting or self._replies:
                    self._flush(stopped=None)
        except LooplabError as failure:
            self._failure = failure

    def _flush(self, stopped: str | None) -> None:
        rows, replies = self._waiting.copy(), self._replies.copy()
        with transaction(self._path, write=True) as database:
            database.executemany("INSERT OR IGNORE INTO results VALUES (?, ?, ?, ?, ?)", rows)
            database.executemany("INSERT INTO replies VALUES (?, ?, ?, ?, ?)", replies)
            database.execute("UPDATE runs SET stopped = ? WHERE number = ?", (stopped, self._run))
        for _ in rows:
            self._waiting.popleft()
        for _ in replies:
            self._replies.popleft()
