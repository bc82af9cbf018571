"""Lesson 09's questions can be scored fairly by its rule."""

import pytest
from support import ROOT

from looplab import load_cases, scorers

DATA = ROOT / "lessons/09-rag-agent/data"
has_expected_phrase = scorers.any_of(scorer=scorers.contains)


@pytest.mark.parametrize("file", ["dev.csv", "test.csv"])
def test_the_help_centre_holds_the_answer_to_every_shop_question(file):
    articles = "\n".join(path.read_text(encoding="utf-8") for path in ROOT.glob("data/help-centre/*.md"))
    shop = [case for case in load_cases(DATA / file) if case.meta["kind"] == "shop"]
    assert shop
    assert [case.input for case in shop if not has_expected_phrase.grade(articles, case.expected)] == []


@pytest.mark.parametrize("file", ["dev.csv", "test.csv"])
def test_repeating_a_question_does_not_pass_it(file):
    cases = load_cases(DATA / file)
    assert [case.input for case in cases if has_expected_phrase.grade(case.input, case.expected)] == []


def test_no_test_question_is_a_dev_question():
    dev, test = ({case.input.lower() for case in load_cases(DATA / file)} for file in ("dev.csv", "test.csv"))
    assert not dev & test


def test_the_scorer_agrees_with_the_labelled_answers():
    answers = load_cases(DATA / "labels.csv")
    verdicts = [has_expected_phrase.grade(case.meta["output"], case.expected).passed for case in answers]
    assert verdicts == [case.meta["correct"] == "yes" for case in answers]
    assert set(verdicts) == {True, False}
