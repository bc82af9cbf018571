"""Starts, finds and reads stored runs."""

import hashlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from looplab.datatypes import Case, Description, Look, Result, ScoringSetup, Spending
from looplab.datatypes.description import from_format_2
from looplab.store.database import decoding, transaction
from looplab.store.encoding import decode_cases, decode_result, encode, encode_cases
from looplab.store.locks import held_locks, lock_file

# Set by Studio for a process that it starts, to tell that run from any other of the same name.
MARK_VARIABLE = "LOOPLAB_RUN_MARK"
_SETTINGS = (
    "dataset",
    "repeats",
    "system",
    "output",
    "group",
    "max_cost_usd",
    "scales",
    "tags",
    "rescored",
)


@dataclass(frozen=True)
class Plan:
    """What a run sets out to do. It is stored first, so that a crash cannot shrink the denominator."""

    name: str
    dataset: str
    cases: tuple[Case, ...]
    repeats: int
    system: Description | None  # None if an earlier release stored the run.
    scoring: ScoringSetup
    output: str | None = None  # The column of stored answers, where there is no system.
    group: str | None = None
    max_cost_usd: float | None = None
    scales: Mapping[str, Sequence[float]] = field(default_factory=dict)  # Of the scorers that declare one.
    tags: Mapping[str, str] = field(default_factory=dict)
    # What the answers cost, where they come from a log or another run.
    earlier_spending: Spending = field(default_factory=Spending)
    rescored: bool = False
    look: Look | None = None  # Only for a run on sealed cases.


@dataclass(frozen=True)
class StoredRun:
    """A run's plan, and all that has come of it so far."""

    plan: Plan
    results: dict[tuple[int, int], Result]  # by the case's position, and the repeat
    stopped: str | None
    spending: Spending
    discarded: int = 0  # Tries that were thrown away, because a provider failed to answer.


@dataclass(frozen=True)
class RunEntry:
    """A line in the list of stored runs."""

    number: int
    name: str
    dataset: str
    started: str
    total: int
    pass_rate: float
    complete: bool
    done: int  # tries that have a result
    mark: str | None
    tags: tuple[tuple[str, str], ...]
    repeats: int
    stopped: str | None
    live: bool  # Whether a process is working on it now.


def create_run(path: Path, plan: Plan, *, with_replies_of: int | None = None) -> int:
    """Stores the plan, and gives the run's number. It may start with another run's replies and their cost."""
    cases = encode_cases(plan.cases)
    digest = hashlib.sha256(cases.encode()).hexdigest()
    started = datetime.now(UTC).isoformat(timespec="seconds")
    with transaction(path, write=True) as database:
        database.execute("INSERT OR IGNORE INTO case_sets VALUES (?, ?, ?)", (digest, len(plan.cases), cases))
        number = database.execute(
            "INSERT INTO runs (name, started, case_set, settings) VALUES (?, ?, ?, ?)",
            (plan.name, started, digest, encode_settings(plan)),
        ).lastrowid
        database.execute(
            "INSERT INTO replies SELECT ?, case_id, key, cost_usd, body, NULL, estimate_usd FROM replies"
            " WHERE run = ?",
            (number, with_replies_of),
        )
    assert number is not None
    return number


def encode_settings(plan: Plan) -> str:
    settings = {name: getattr(plan, name) for name in _SETTINGS}
    settings["earlier_spending"] = asdict(plan.earlier_spending)
    settings["look"] = plan.look and asdict(plan.look)
    scoring = {"scorers": plan.scoring.scorers, "columns": plan.scoring.columns, "setup": plan.scoring.setup}
    return encode(settings | scoring | {"mark": os.environ.get(MARK_VARIABLE)})


def _decode_plan(name: str, cases: tuple[Case, ...], encoded_settings: str) -> Plan:
    settings = json.loads(encoded_settings)
    if "setup" not in settings:  # Formats 1 and 2 did not note the files that a system opened.
        scorers = {name: from_format_2(parts) for name, parts in settings["scorers"].items()}
        settings |= {"system": None, "scorers": scorers, "setup": None}
    scoring = ScoringSetup(dict(settings["scorers"]), tuple(settings.get("columns", ())), settings["setup"])
    given = {key: settings[key] for key in _SETTINGS if key in settings}
    earlier = Spending(**settings["earlier_spending"])
    look = Look(**settings["look"]) if settings.get("look") else None
    return Plan(name, cases=cases, scoring=scoring, earlier_spending=earlier, look=look, **given)


def find_run(path: Path, reference: str) -> int | None:
    """The number of the latest run of this name, or of the run written as @NUMBER."""
    if not path.exists():
        return None
    by_number = re.fullmatch(r"@(\d{1,15})", reference)
    with transaction(path, write=False) as database:
        number: int | None = database.execute(
            "SELECT max(number) FROM runs WHERE name = ? OR number = ?",
            (reference, int(by_number[1]) if by_number else None),
        ).fetchone()[0]
    return number


def read_run(path: Path, number: int) -> StoredRun:
    with transaction(path, write=False) as database:
        name, settings, stopped, discarded, encoded_cases = database.execute(
            "SELECT name, settings, stopped, discarded, cases FROM runs JOIN case_sets ON digest = case_set"
            " WHERE number = ?",
            (number,),
        ).fetchone()
        rows = database.execute(
            "SELECT position, repeat, body FROM results WHERE run = ?", (number,)
        ).fetchall()
        spent, unpriced, unanswered, estimate, calls = database.execute(
            "SELECT total(cost_usd), count(*) - count(cost_usd), count(estimate_usd), total(estimate_usd),"
            " count(*) FILTER (WHERE body != 'null' OR cost_usd IS NOT 0) FROM replies WHERE run = ?",
            (number,),
        ).fetchone()
    with decoding(path):
        cases = decode_cases(encoded_cases)
        plan = _decode_plan(name, cases, settings)
        results = {(place, repeat): decode_result(body, cases[place], repeat) for place, repeat, body in rows}
    spending = Spending(None if unpriced else spent, unanswered, estimate, calls)
    return StoredRun(plan, results, stopped, spending, discarded)


def rates_of_versions(path: Path, number: int, name: str) -> list[float]:
    """The pass rates of the complete runs with the same cases and scorers as this one, itself included.

    Runs with the same verdict on every case count once, as when a notebook is run twice.
    """
    if not path.exists():
        return []
    with transaction(path, write=False) as database:
        rows = database.execute(
            "SELECT number, settings, total FROM runs JOIN case_sets ON digest = case_set"
            " WHERE case_set = (SELECT case_set FROM runs WHERE number = ? AND name = ?)",
            (number, name),
        ).fetchall()
        settings = {run: json.loads(encoded) for run, encoded, _ in rows}
        rates = {}
        for run, _, total in rows:
            if settings[run]["scorers"].keys() == settings[number]["scorers"].keys():
                verdicts = database.execute(
                    "SELECT group_concat(passed, '') FROM results WHERE run = ?", (run,)
                ).fetchone()[0]
                if verdicts and len(verdicts) == total * settings[run]["repeats"]:
                    rates[verdicts] = verdicts.count("1") / len(verdicts)
    return list(rates.values())


def list_runs(path: Path) -> list[RunEntry]:
    """Every run, newest first."""
    if not path.exists():
        return []
    held = held_locks(path)  # Before and after, since a run may begin or end while the store is read.
    with transaction(path, write=False) as database:
        rows = database.execute(
            "SELECT number, name, started, settings, stopped, total, count(passed), total(passed)"
            " FROM runs JOIN case_sets ON digest = case_set LEFT JOIN results ON run = number"
            " GROUP BY number ORDER BY number DESC"
        ).fetchall()
    held |= held_locks(path)
    entries = []
    with decoding(path):
        for number, name, started, encoded, stopped, total, done, passed in rows:
            settings = json.loads(encoded)
            planned = total * settings["repeats"]
            progress = total, passed / planned, done == planned, done
            mark, tags = settings.get("mark"), tuple(settings.get("tags", {}).items())
            state = settings["repeats"], stopped, bool(held) and lock_file(path, f"@{number}") in held
            entries.append(
                RunEntry(number, name, settings["dataset"], started, *progress, mark, tags, *state)
            )
    return entries
