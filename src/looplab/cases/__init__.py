"""Eval files, splits and public data."""

from looplab.cases.load import CaseFile, load_cases
from looplab.cases.splits import find_leaks, split_cases

__all__ = ["CaseFile", "find_leaks", "load_cases", "split_cases"]
