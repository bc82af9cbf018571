"""Times whole processes, from start to exit. It needs Linux or macOS."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

ROUNDS = 5
ENOUGH_SECONDS = 30


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


def timed(command: Sequence[object], settings: Mapping[str, str]) -> tuple[Cost, str]:
    """Runs it in an empty folder, with a new store, and also returns what it printed."""
    with tempfile.TemporaryDirectory() as folder:
        own = {"LOOPLAB_HOME": folder, "XDG_DATA_HOME": folder, "TQDM_DISABLE": "1"}
        started = time.perf_counter()
        with subprocess.Popen(
            list(map(str, command)), cwd=folder, env={**os.environ, **own, **settings}, stdout=subprocess.PIPE
        ) as process:
            output = process.stdout.read().decode() if process.stdout else ""
            _, status, used = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
    if status:
        sys.exit(f"Failed: {' '.join(map(str, command))}")
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(wall, used.ru_utime + used.ru_stime, peak / 1e6), output


def race(contenders: Mapping[str, Callable[[], Cost]]) -> dict[str, Cost]:
    """Medians. The contenders take turns, so that a busy moment does not fall on one alone."""
    costs: dict[str, list[Cost]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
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
