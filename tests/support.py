import os
import subprocess
import sys
from pathlib import Path

from looplab import Case, evaluate

ROOT = Path(__file__).resolve().parent.parent


def python(*arguments, cwd=None, **environment):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, "PYTHONIOENCODING": "utf-8", **environment},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=900,
    )


def looplab(*arguments, **options):
    return python("-m", "looplab", *arguments, **options)


def numbered(count):
    return [Case(number, "yes") for number in range(count)]


def run_passing(passing, count, name="run", **options):
    """A run of numbered cases in which just these numbers pass."""
    return evaluate(
        lambda number: "yes" if number in passing else "no", numbered(count), name=name, **options
    )
