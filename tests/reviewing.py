"""Works the widget of review() from a test."""

import re

import ipywidgets as widgets


class Page:
    """Finds a widget's controls by their labels, as a reader does."""

    def __init__(self, view):
        self.view = view

    def parts(self, box=None):
        for child in (box or self.view).children:
            yield from self.parts(child) if hasattr(child, "children") else [child]

    def __getitem__(self, label):
        return next(part for part in self.parts() if re.sub(r"^\d · ", "", part.description) == label)

    @property
    def verdict(self):
        return next(part for part in self.parts() if isinstance(part, widgets.ToggleButtons))

    @property
    def html(self):
        return "".join(part.value for part in self.parts() if isinstance(part, widgets.HTML))
