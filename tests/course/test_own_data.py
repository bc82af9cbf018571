"""The last part of each lesson is about the learner's files, and says what it made of them."""

import os
from pathlib import Path

import nbformat
import pandas as pd
import pytest

from looplab import LooplabError
from looplab.course import my_cases, my_documents, with_folders
from looplab.course.notebooks import EditWatcher, before_saving

LABELS = ["expected", "output", "correct"]


@pytest.fixture
def my(tmp_path, monkeypatch):
    lesson = tmp_path / "lessons/01-x"
    lesson.mkdir(parents=True)
    (lesson / "sample.csv").write_text("text,label\nsample,tech\n")
    (tmp_path / "my").mkdir()
    monkeypatch.chdir(lesson)
    return tmp_path / "my"


def test_the_sample_stands_in_only_until_there_is_a_file(my, capsys):
    (my / "docs").mkdir()
    cases = my_cases("sample.csv")
    assert cases.is_sample and my_documents(cases, "help") == Path("help")
    said = capsys.readouterr().out
    assert "uses sample.csv" in said and "my/docs/ is not used" in said


def test_the_newest_file_is_read_whatever_its_ending_or_case(my, capsys):
    (my / "cases.csv").write_text("text,label\nold,tech\n")
    os.utime(my / "cases.csv", (0, 0))
    pd.DataFrame({"Text": ["new"], "Label": ["tech"]}).to_excel(
        my / "Cases.XLSX", index=False, engine="openpyxl"
    )
    assert [case.input for case in my_cases("sample.csv")] == ["new"]
    assert "my/cases.csv is not used" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["cases.xls", "cases.csv.txt", "Cases.numbers"])
def test_a_file_that_cannot_be_read_is_not_replaced_by_the_sample(my, name):
    (my / name).touch()
    with pytest.raises(LooplabError, match=f"Can't read my/{name}"):
        my_cases("sample.csv")


def test_rows_that_lack_what_the_lesson_needs_are_named(my, capsys):
    (my / "cases.csv").write_text(
        "Labels\n\nquestion,expected,Output,Correct\na,1,1,yes\nb,,1,no\nc,1,2,\nd,1,,no\n"
    )
    assert [case.input for case in my_cases("sample.csv", needs=LABELS)] == ["a", "d"]
    said = capsys.readouterr().out
    assert "no 'expected': row 5." in said and "no 'correct': row 6." in said
    assert my_cases("sample.csv", needs=["evidence"]) == []
    assert "needs a column called 'evidence'" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "needs"),
    [
        ("text,output\na,b\n", []),
        ("Question;Evidence\na;b\n", ["evidence"]),
        ("question,output,document\na,b,c\n", ["output", "document"]),
    ],
)
def test_an_expected_column_is_asked_for_only_where_the_lesson_needs_one(my, capsys, text, needs):
    (my / "cases.csv").write_text(text)
    assert len(my_cases("sample.csv", needs=needs)) == 1
    assert capsys.readouterr().out == "Read 1 case from my/cases.csv.\n"
    assert my_cases("sample.csv", needs=["expected"]) == []
    assert "name it with expected=" in capsys.readouterr().out


def test_a_label_that_is_neither_yes_nor_no_is_one_line_with_its_row(my):
    (my / "cases.csv").write_text("question,expected,output,correct\na,1,1,yes\nb,1,1,partly\n")
    with pytest.raises(LooplabError) as raised:
        my_cases("sample.csv", needs=LABELS)
    assert raised.value._render_traceback_() == [
        "my/cases.csv, row 3: 'correct' is 'partly'. Write yes or no, or leave it empty."
    ]


def test_own_questions_never_meet_the_sample_documents(my, capsys):
    (my / "cases.csv").write_text("question,expected\na,b\n")
    cases = my_cases("sample.csv")
    assert my_documents(cases, "help") is None
    (my / "docs/team").mkdir(parents=True)
    (my / "docs/team/it.md").write_text("Laptops")
    (my / "docs/plan.docx").touch()
    assert my_documents(cases, "help").resolve() == my / "docs"
    said = capsys.readouterr().out
    assert "no my/docs/" in said and "Read 1 document" in said and "plan.docx" in said


def test_evidence_may_name_a_file_without_its_folder(my):
    for name in ("team/it.md", "team/pay.md", "old/pay.md"):
        (my / name).parent.mkdir(exist_ok=True)
        (my / name).touch()
    given = ["IT.md", "old\\pay.md", "30 days"]
    assert [with_folders(text, my) for text in given] == ["team/it.md", "old/pay.md", "30 days"]
    for text, problem in [("pay.md", "could be old/pay.md or team/pay.md"), ("hr.md", "is not in my/docs")]:
        with pytest.raises(LooplabError, match=problem):
            with_folders(text, my)


def test_an_edit_to_a_lessons_source_is_pointed_out(my, monkeypatch, capsys):
    source = Path("src/edited_router.py")
    source.parent.mkdir()
    source.write_text("RULES = 1")
    monkeypatch.syspath_prepend("src")
    watcher = EditWatcher(Path.cwd())
    __import__("edited_router")
    watcher.note_imports()
    watcher.report_edits()
    assert capsys.readouterr().out == ""
    os.utime(source, (0, 0))
    watcher.report_edits()
    assert "src/edited_router.py has changed" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("path", "kept"), [("lessons/01-x/01-x.ipynb", 1), ("my/1-router/1-router.ipynb", 3)]
)
def test_a_tracked_notebook_is_saved_without_the_learners_rows(path, kept):
    def code(source):
        return nbformat.v4.new_code_cell(source, outputs=[nbformat.v4.new_output("stream", text="a row")])

    heading = nbformat.v4.new_markdown_cell("## On your data\n\nPut a file in my/.")
    cells = [code("run"), code('load_notes("../../my/notes.jsonl")'), heading, code("mine")]
    before_saving({"type": "notebook", "content": {"cells": cells}}, path=path, contents_manager=None)
    assert cells[0].outputs and sum(len(cell.get("outputs", [])) for cell in cells) == kept
