"""Lesson 06's widget, its questions, and its check of the learner's own evidence."""

import runpy

import pytest
from support import ROOT

from looplab import Case, evaluate, load_cases, scorers

LESSON = ROOT / "lessons/06-rag-from-scratch"
DEV_FILES, TEST_FILES = ("questions.csv", "more-dev.csv"), ("test.csv", "more-test.csv")


def source(name):
    return runpy.run_path(str(LESSON / f"src/{name}.py"))


def rows_of(files):
    return [row for file in files for row in load_cases(LESSON / "data" / file)]


def test_06_more_chunks_find_more_and_cost_more():
    def score_settings(size, k):
        chunks = ["x" * size, "the fact"][:k]
        return evaluate(lambda _: chunks, [Case("q", "the fact")], scorers=[scorers.recall], save=False)

    size, k, results = source("explorer")["explorer"](score_settings).children
    assert "1 of 1" in results.value and "258 characters" in results.value
    size.value, k.value = 60, 1
    assert "0 of 1" in results.value and "60 characters" in results.value


def test_06_every_piece_of_evidence_is_in_its_article():
    for row in rows_of(DEV_FILES + TEST_FILES):
        if row.meta["evidence"]:
            article = ROOT / "data/help-centre" / f"{row.meta['article']}.md"
            assert row.meta["evidence"] in article.read_text(encoding="utf-8")


def test_06_no_test_question_is_a_dev_question():
    dev = {row.input.lower() for row in rows_of(DEV_FILES)}
    assert not dev & {row.input.lower() for row in rows_of(TEST_FILES)}


@pytest.fixture
def findable(tmp_path):
    """Checks one row's evidence against a folder with a Markdown file and a Word file."""
    docs = tmp_path / "docs"
    (docs / "team").mkdir(parents=True)
    (docs / "team/leave.md").write_text(
        "# Leave\n\nYou get **25 days** of paid\nleave. Ask your manager first."
    )
    (docs / "laptops.docx").write_text("Laptops are replaced every three years.")

    def check(evidence):
        (tmp_path / "cases.csv").write_text(f"question,evidence\nHow long?,{evidence}\n")
        return source("own_evidence")["findable_cases"](load_cases(tmp_path / "cases.csv"), docs)

    return check


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        ("of paid leave", "of paid leave"),
        ("ask your MANAGER", "ask your MANAGER"),
        ("25", "25"),
        ("Leave.md | 25 days", "team/leave.md|25 days"),
    ],
)
def test_06_evidence_that_a_document_holds_is_scored(findable, evidence, expected):
    assert [case.expected for case in findable(evidence)] == [expected]


@pytest.mark.parametrize(
    ("evidence", "advice"),
    [
        ("Ask manager first", "The closest text is 'Ask your manager first.'"),
        ("get 25 days of paid leave", "The closest text is 'You get **25 days**"),
        ("replaced every three years", "is in no document that was read"),
        ("laptops.docx", "save that file as .txt"),
        ("pay.md", "is not in my/docs/"),
        ("25 days|26 days", "'26 days' is in no document"),
        ("25 days|", "nothing on one side"),
        pytest.param("word " * 300, "longer than a chunk", id="long"),
    ],
)
def test_06_evidence_that_no_search_could_find_is_a_problem_with_the_row(findable, capsys, evidence, advice):
    assert findable(evidence) == []
    said = capsys.readouterr().out
    assert "Left out row 2." in said and advice in said
