"""The lock that a command holds while it works on a run. It also tells a live run from a crashed one."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from looplab.datatypes import LooplabError
from looplab.store.database import explained

WAIT_SECONDS = 0.25  # Since held_locks has each lock for a moment.


def lock_file(store: Path, reference: str) -> Path:
    digest = hashlib.sha256(reference.encode(errors="replace")).hexdigest()[:16]
    return store.with_name(f"run-{digest}.lock")


def held_locks(store: Path) -> set[Path]:
    """The lock files that a process holds now. One that was killed leaves its file, but not the lock."""
    held = set()
    for file in store.parent.glob("run-*.lock"):
        try:
            with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", timeout=0, uri=True)) as lock:
                lock.execute("PRAGMA schema_version")
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                held.add(file)
    return held


@contextmanager
def running_alone(store: Path, reference: str) -> Iterator[None]:
    """Refuses to start while another command works on the run of this name or @NUMBER, since both would pay.

    The lock is an empty SQLite file, which works alike on every system, and is freed if its process dies.
    """
    file = lock_file(store, reference)
    with explained(store):
        file.parent.mkdir(parents=True, exist_ok=True)
        lock = sqlite3.connect(file, timeout=WAIT_SECONDS, isolation_level=None)
    with closing(lock):
        with explained(store):
            try:
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                raise LooplabError(
                    f"The run {reference} is still going on in another command or notebook. "
                    "Wait for it to end, or stop it, and then try again."
                ) from None
        try:
            yield
        finally:
            lock.close()
            with suppress(OSError):
                file.unlink()
