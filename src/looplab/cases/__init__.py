"""Reads eval files into cases."""

from looplab.cases.load import CaseFile, load_cases

__all__ = ["CaseFile", "load_cases"]
