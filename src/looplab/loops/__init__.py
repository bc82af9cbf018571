"""The loop inside a system, which retries, and the loop around one, which searches for a better prompt."""

from looplab.loops.prompts import Prompt
from looplab.loops.retrying import refine
from looplab.loops.searching import optimise

__all__ = ["Prompt", "optimise", "refine"]
