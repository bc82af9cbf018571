"""Times whole processes, from start to exit."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

STOPWATCH = Path(__file__).with_name("stopwatch.py")
ROUNDS = 15
ENOUGH_SECONDS = 80


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


def timed(
    command: Sequence[object], settings: Mapping[str, str], project: Path | None = None, status: int = 0
) -> tuple[Cost, str]:
    """Runs it in an empty folder, or in a copy of the project, and also returns what it printed."""
    with tempfile.TemporaryDirectory() as folder:
        if project:
            shutil.copytree(project, folder, dirs_exist_ok=True)
        own = {"LOOPLAB_HOME": f"{folder}/.looplab", "XDG_DATA_HOME": folder, "TQDM_DISABLE": "1"}
        done = subprocess.run(
            [sys.executable, "-S", STOPWATCH, *map(str, command)],
            cwd=folder,
            env={**os.environ, **own, **settings},
            capture_output=True,
            encoding="utf-8",
        )
    if done.returncode != status:
        sys.exit(f"{command} exited with status {done.returncode}, and not {status}:\n{done.stderr}")
    output, _, figures = done.stdout.rstrip().rpartition("\n")
    wall, cpu, peak = map(float, figures.split())
    return Cost(wall, cpu, peak / 1e6), output


def time_in_turns(contenders: Mapping[str, Callable[[], Cost]], rounds: int = ROUNDS) -> dict[str, Cost]:
    """Medians. The contenders take turns, so that a busy moment does not fall on one alone."""
    costs: dict[str, list[Cost]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            if sum(cost.wall for cost in costs[name]) < ENOUGH_SECONDS:
                costs[name].append(contender())
    return {
        name: Cost(
            median(one.wall for one in runs),
            median(one.cpu for one in runs),
            max(one.megabytes for one in runs),
        )
        for name, runs in costs.items()
    }
