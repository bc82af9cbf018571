"""Saves a run as it goes, so that a crash loses a fraction of a second at most, and no paid reply."""

import json
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from looplab.datatypes import LooplabError, Payment, Result
from looplab.store.database import explained, insert, transaction
from looplab.store.encoding import encode_result
from looplab.store.replies import PaymentRow, payment_row, save_payments
from looplab.store.runs import Plan, encode_settings

FLUSH_SECONDS = 0.25


class RunWriter:
    """Takes a run's results and payments, and saves them from a background thread."""

    def __init__(self, path: Path, run: int, plan: Plan, discarded: int = 0) -> None:
        self.path, self.run = path, run
        # These two are saved as they stand, so replace them as the run learns more.
        self.plan, self.discarded = plan, discarded
        # Saved as soon as it has an answer, since a system that ignores the stop may have to be killed.
        self.why_stopped: Callable[[], str | None] = lambda: None
        self._results: deque[tuple[int, int, int, bool, str]] = deque()
        self._payments: deque[PaymentRow] = deque()
        self._journal = Journal(path, run)
        self._journal.delete()  # An earlier one has been recovered by now, or belongs to a deleted store.
        self._closing = threading.Event()
        self._failure: LooplabError | None = None
        # A thread, not a check in add(): the next case may hang for ever.
        self._thread = threading.Thread(target=self._keep_flushing, name="looplab-store", daemon=True)
        self._thread.start()

    def add(self, position: int, result: Result) -> None:
        self._results.append((self.run, position, result.repeat, result.passed, encode_result(result)))
        if self._failure:
            raise self._failure

    def add_payment(self, payment: Payment) -> None:
        row = payment_row(self.run, payment)
        self._payments.append(row)
        try:
            if not self._closing.is_set():
                self._journal.add(row)
        except LooplabError as failure:  # The run reports it, so that it does not count against the system.
            self._failure = failure

    def close(self, stopped: str | None) -> None:
        """Saves what is left, and why the run stopped early, if it did."""
        self._closing.set()
        self._thread.join()
        self._journal.close()
        self._flush(stopped)
        self._journal.delete()

    def _keep_flushing(self) -> None:
        saved = None
        try:
            while not self._closing.wait(FLUSH_SECONDS):
                stopped = self.why_stopped()
                if self._results or self._payments or stopped != saved:
                    self._flush(saved := stopped)
        except LooplabError as failure:
            self._failure = failure

    def _flush(self, stopped: str | None) -> None:
        results, payments = list(self._results.copy()), list(self._payments.copy())
        with transaction(self.path, write=True) as database:
            insert(database, "INSERT OR IGNORE INTO results", results)
            save_payments(database, payments)
            database.execute(
                "UPDATE runs SET stopped = ?, settings = ?, discarded = ? WHERE number = ?",
                (stopped, encode_settings(self.plan), self.discarded, self.run),
            )
        for _ in results:
            self._results.popleft()
        for _ in payments:
            self._payments.popleft()


class Journal:
    """A file to which each request and reply is added at once. It is deleted when the store has it all.

    A commit to SQLite takes milliseconds, and adding to a file takes microseconds.
    """

    def __init__(self, store: Path, run: int) -> None:
        self._store, self._path = store, store.with_name(f"calls-{run}.journal")
        self._file: BinaryIO | None = None
        self._lock = threading.Lock()

    def add(self, row: PaymentRow) -> None:
        with self._lock, explained(self._store):
            self._file = self._file or self._path.open("ab", buffering=0)
            self._file.write(f"\n{json.dumps(row)}".encode())

    def recover(self) -> None:
        """Stores the replies that a killed process had not yet saved."""
        rows = []
        with explained(self._store), suppress(FileNotFoundError):
            for line in self._path.read_bytes().split(b"\n"):
                with suppress(ValueError):  # The kill may have cut one short.
                    rows.append(json.loads(line))
        if rows:
            with transaction(self._store, write=True) as database:
                save_payments(database, rows)

    def close(self) -> None:
        with self._lock:
            if self._file:
                self._file.close()

    def delete(self) -> None:
        with explained(self._store):
            self._path.unlink(missing_ok=True)
