"""Runs a system on its cases. A case goes from `evaluation` through `loop` to `trying`."""

from looplab.running.awaiting import aevaluate
from looplab.running.evaluation import evaluate, rescore
from looplab.running.sealing import seal

__all__ = ["aevaluate", "evaluate", "rescore", "seal"]
