"""Lesson 15 saves only the drafts that the learner passed, and its review covers the recorded tickets."""

import runpy

import notebooks
from support import ROOT, python

from looplab import Case, load_cases
from looplab.widgets.notes import Notes, blank_note

LESSON = ROOT / "lessons/15-make-your-own-eval-set"
UNREVIEWED = """
from src.recipe import KETTLEWICK, combine_dimensions, just_ask
from src.tables import REVIEWED_LABELS
written = {case.input for case in just_ask(KETTLEWICK) + combine_dimensions(KETTLEWICK)}
print(written ^ REVIEWED_LABELS.keys())
"""


def test_only_drafts_that_passed_the_review_are_saved_with_their_corrections(tmp_path, capsys):
    save_reviewed = runpy.run_path(str(LESSON / "src/own_set.py"))["save_reviewed"]
    drafts = [Case(text, "tech", meta={"tone": "calm"}) for text in ["kept", "fixed", "dropped", "unread"]]
    notes, file = Notes(tmp_path / "drafts.jsonl", "me"), tmp_path / "cases.csv"
    save_reviewed(drafts, str(notes.path), str(file))
    assert not file.exists()

    notes.update(blank_note(drafts[0], None), passed=True)
    notes.update(blank_note(drafts[1], None), passed=True, expected="billing")
    notes.update(blank_note(drafts[2], None), passed=False)
    notes.update(blank_note(Case("from another product", "sales"), None), passed=True)
    save_reviewed(drafts, str(notes.path), str(file))
    saved = [(case.input, case.expected, case.meta["tone"]) for case in load_cases(file)]
    assert saved == [("kept", "tech", "calm"), ("fixed", "billing", "calm")]
    assert "reviewed 3 of the 4 drafts, and kept 2" in capsys.readouterr().out


def test_the_reviewed_labels_are_those_of_the_recorded_tickets():
    done = python("-c", UNREVIEWED, cwd=LESSON, **notebooks.no_live_model())
    assert done.stdout == "set()\n", done.stderr
