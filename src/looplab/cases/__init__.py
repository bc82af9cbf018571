"""Eval files, splits and public data."""

from looplab.cases.load import CaseFile, as_cases, load_cases
from looplab.cases.splits import find_duplicates, find_leaks, split_cases

__all__ = ["CaseFile", "as_cases", "find_duplicates", "find_leaks", "load_cases", "split_cases"]
