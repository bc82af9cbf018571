"""Small helpers for the lessons' notebooks. The library does not depend on them."""

from looplab.course.exercises import NotYet, exercise, require
from looplab.course.own_data import my_cases
from looplab.display.charts import BLUE, GREEN, GREY, INK, ORANGE, RED, SKY, new_chart
from looplab.display.report import Report
from looplab.records import as_text

__all__ = [
    "BLUE",
    "GREEN",
    "GREY",
    "INK",
    "ORANGE",
    "RED",
    "SKY",
    "NotYet",
    "Report",
    "as_text",
    "exercise",
    "my_cases",
    "new_chart",
    "require",
]
