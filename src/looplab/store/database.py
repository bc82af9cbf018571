"""Opens the store, checks its format, and explains what goes wrong with it."""

import errno
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from looplab.datatypes import LooplabError
from looplab.store.migrations import FORMAT_VERSION, MIGRATIONS

BUSY_SECONDS = 30
ROWS_AT_ONCE = 2000
_ELSEWHERE = "set LOOPLAB_HOME to another folder"
_DAMAGED = f"It is damaged, and was left as it is. Move it away, or {_ELSEWHERE}."
_ADVICE = {
    sqlite3.SQLITE_FULL: f"The disk is full. Free some space, or {_ELSEWHERE}.",
    sqlite3.SQLITE_BUSY: "Another program holds it locked. Close that program, and try again.",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_ERROR: _DAMAGED,  # A table or a column is missing.
}
_NO_WAY_TO_WRITE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL)
_UNWRITABLE = f"Check that the folder is writable and the disk has room, or {_ELSEWHERE}."


def store_path() -> Path:
    return Path(os.environ.get("LOOPLAB_HOME") or ".looplab").expanduser().absolute() / "runs.sqlite"


def make_folder(folder: Path) -> None:
    """Makes the store's folder, and keeps git out of it. One of another name may hold other files."""
    folder.mkdir(parents=True, exist_ok=True)
    if folder.name == ".looplab" and not (folder / ".gitignore").exists():
        with suppress(OSError):  # A store in a read-only folder can still be read.
            (folder / ".gitignore").write_bytes(b"*\n")


@contextmanager
def transaction(path: Path, *, write: bool) -> Iterator[sqlite3.Connection]:
    """Opens one transaction on the store, which is first made or brought up to date if need be."""
    with explained(path), decoding(path):
        make_folder(path.parent)
        with closing(_open(path, write)) as database:
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield database
            database.execute("COMMIT")


def insert(database: sqlite3.Connection, command: str, rows: Sequence[tuple[Any, ...]]) -> None:
    """Inserts rows in batches. executemany waits for Python's lock after each row, and is slow."""
    width = len(rows[0]) if rows else 1
    most = min(ROWS_AT_ONCE, database.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) // width)
    one_row = f"({','.join('?' * width)})"
    for start in range(0, len(rows), most):
        batch = rows[start : start + most]
        database.execute(f"{command} VALUES {','.join([one_row] * len(batch))}", [*chain(*batch)])


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns a fault of the disk or of SQLite into advice."""
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if isinstance(error, OSError):
            code = sqlite3.SQLITE_FULL if error.errno == errno.ENOSPC else sqlite3.SQLITE_IOERR
        raise LooplabError(
            f"Can't use the store {path}: {error}. {_ADVICE.get(code, _UNWRITABLE)}"
        ) from error


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Turns a value that can't be read into advice. SQLite does not notice damage inside a value."""
    try:
        yield
    except LooplabError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise LooplabError(f"Can't use the store {path}: a row can't be read. {_DAMAGED}") from error


def _open(path: Path, write: bool) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)
    try:
        _bring_up_to_date(database, path)
    except BaseException as error:
        with closing(database):
            if write or getattr(error, "sqlite_errorcode", 0) & 0xFF not in _NO_WAY_TO_WRITE:
                raise
            # An older store that can't be written is still read, from a copy in memory.
            database.rollback()
            copy = sqlite3.connect(":memory:", isolation_level=None)
            database.backup(copy)
            _bring_up_to_date(copy, path)
            return copy
    return database


def _bring_up_to_date(database: sqlite3.Connection, path: Path) -> None:
    """Migrates in one transaction, so that a kill leaves the old format or the new, and nothing between."""
    if _version(database, path) == FORMAT_VERSION:
        return
    database.execute("BEGIN IMMEDIATE")
    version = _version(database, path)  # Another process may have got there first.
    for makes_version, migrate in MIGRATIONS:
        if makes_version > version:
            migrate(database, path)
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    database.execute("COMMIT")


def _version(database: sqlite3.Connection, path: Path) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise LooplabError(
            f"The store {path} has format {version}, from a newer looplab; this one reads up to "
            f"{FORMAT_VERSION}. Upgrade looplab, or {_ELSEWHERE}."
        )
    return version
