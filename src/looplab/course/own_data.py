"""Finds the learner's own cases for the last part of each lesson."""

from pathlib import Path
from typing import Any

from looplab.cases import CaseFile, load_cases
from looplab.display.words import counted, visible


def my_cases(sample: str, name: str = "cases.csv", **columns: Any) -> CaseFile:
    """The cases in the course's my/ folder or, until that file exists, the lesson's sample."""
    mine = Path("..", "..", "my", name)
    if not mine.exists():
        print(f"There is no my/{name} yet, so this part uses {sample}.")
        if others := sorted(path.name for path in mine.parent.glob(f"{mine.stem}*")):
            print(f"Did you mean {visible(others[0])}? Rename it, or pass name={others[0]!r}.")
        return load_cases(sample)
    cases = load_cases(mine, **columns)
    print(f"Read {counted(len(cases), 'case')} from my/{name}.", *map(visible, cases.notes), sep="\n")
    return cases
