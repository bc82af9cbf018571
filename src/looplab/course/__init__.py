"""Small helpers for the lessons' notebooks. The library does not depend on them."""

# ruff: noqa: F401  # This file only gathers names.

from looplab.course.exercises import a_list, a_number, agrees_with, exercise, require
from looplab.course.helpers import (
    league_table,
    nearest_mistakes,
    percent_axis,
    plot_failure_modes,
    rate_line,
    save_real_chart,
    token_limit,
)
from looplab.course.notebooks import start_lesson, watch_for_edits
from looplab.course.own_data import my_cases, my_documents, stop_on_errors, with_folders
from looplab.course.turns import Target, YourTurn, mean_of
from looplab.datatypes import as_text
from looplab.display.charts import BLUE, GREEN, GREY, INK, ORANGE, RED, SKY, new_chart
from looplab.display.report import Report

watch_for_edits()
