"""Live replies, written down the moment that they arrive, so that a kill makes none be paid for twice.

A commit to SQLite takes milliseconds, and an append microseconds. The file is deleted once the store has
all of it.
"""

import json
import threading
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from looplab.store.database import explained, transaction

ReplyRow = tuple[int, str, str | None, float | None, str]  # as in the table `replies`


class Journal:
    def __init__(self, store: Path, run: int) -> None:
        self._store, self._path = store, store.with_name(f"replies-{run}.journal")
        self._file: BinaryIO | None = None
        self._lock = threading.Lock()

    def add(self, row: ReplyRow) -> None:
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
                stored = set(database.execute("SELECT * FROM replies WHERE run = ?", rows[0][:1]))
                missing = [row for row in rows if tuple(row) not in stored]
                database.executemany("INSERT INTO replies VALUES (?, ?, ?, ?, ?)", missing)

    def close(self) -> None:
        with self._lock:
            if self._file:
                self._file.close()

    def delete(self) -> None:
        with explained(self._store):
            self._path.unlink(missing_ok=True)
