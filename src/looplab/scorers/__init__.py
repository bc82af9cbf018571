"""Scorers grade one attempt. Any function of an attempt is one; these come ready."""

from looplab.scorers.base import Scorer
from looplab.scorers.text import contains, exact

__all__ = ["Scorer", "contains", "exact"]
