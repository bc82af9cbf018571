"""Notebook widgets. They show what the rooms below computed."""

from looplab.widgets.reading import review
from looplab.widgets.screens import studio

__all__ = ["review", "studio"]
