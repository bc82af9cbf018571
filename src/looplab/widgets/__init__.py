"""Notebook widgets. They show what the rooms below computed."""

from looplab.widgets.reading import review

__all__ = ["review"]
