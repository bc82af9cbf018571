"""Scorers grade one attempt. Any function of an attempt is one; these come ready."""

from looplab.scorers.base import Scorer
from looplab.scorers.combined import any_of, criteria
from looplab.scorers.overlap import normalise, similarity, token_f1
from looplab.scorers.structured import json_fields, number, regex
from looplab.scorers.text import contains, exact

__all__ = [
    "Scorer",
    "any_of",
    "contains",
    "criteria",
    "exact",
    "json_fields",
    "normalise",
    "number",
    "regex",
    "similarity",
    "token_f1",
]
