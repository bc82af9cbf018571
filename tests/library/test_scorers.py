import enum

import numpy as np
import pytest

from looplab import Attempt, Case, LooplabError, Score, evaluate, scorers


class Team(enum.Enum):
    BILLING = "billing"


@pytest.mark.parametrize(
    ("output", "expected", "passes"),
    [
        (" Billing\n", "billing", True),
        ("cafe\u0301", "CAFÉ", True),
        ("STRASSE", "straße", True),
        (27, "27", True),
        (1.0, 1, True),
        (54 / 2, "27", True),
        ("4.50", 4.5, True),
        ({"a": 1, "b": [2]}, '{"b":[2],"a":1}', True),
        ("4.50", "4.5", False),
        (True, "TRUE", True),
        (Team.BILLING, "billing", True),
        (np.str_("a"), "a", True),
        ({"a": ["X"], "b": 1}, {"b": 1, "a": ["x"]}, True),
        ("billing.", "billing", False),
        (7, "007", False),
        (True, 1, False),
        (None, "None", False),
        (None, "", False),
        (["a"], ["a", "b"], False),
    ],
)
def test_exact(output, expected, passes):
    assert scorers.exact.grade(output, expected) == Score(
        passes, passes, "" if passes else "not the expected value"
    )


def test_contains():
    assert scorers.contains.grade("It is in PARIS.", " paris ")
    assert scorers.contains.grade("There are 0 left", 0)
    assert not scorers.contains.grade("Paris", "It is in Paris")
    assert not scorers.contains.grade(None, "none")


@pytest.mark.parametrize("scorer", [scorers.exact, scorers.contains])
def test_case_can_be_made_to_matter_without_changing_the_original(scorer):
    strict = scorer(case_sensitive=True)
    assert not strict.grade("Paris", "paris")
    assert strict.grade("cafe\u0301 ", "café")
    assert scorer(Attempt(output="Paris", expected="paris"))
    with pytest.raises(LooplabError, match="no option 'case'"):
        scorer(case=True)


@pytest.mark.parametrize("expected", [None, " ", ["a"]])
def test_contains_refuses_what_would_match_anything_or_nothing(expected):
    with pytest.raises(LooplabError, match="expected"):
        scorers.contains.grade("a", expected)


@pytest.mark.parametrize("scorer", [scorers.exact, scorers.contains])
@pytest.mark.parametrize("output", [(letter for letter in "no"), object(), [object()]], ids=range(3))
def test_an_objects_repr_is_never_matched(scorer, output):
    with pytest.raises(LooplabError, match="must return text"):
        scorer.grade(output, "object")


def scored(answer, **attributes):
    def scorer(attempt):
        return answer

    vars(scorer).update(attributes)
    return evaluate(str, [Case("a")], scorers=[scorer], save=False)


@pytest.mark.parametrize(
    ("answer", "passed"),
    [
        (True, 1),
        (np.True_, 1),
        (0.7, 1),
        (0.69, 0),
        (np.float32(0.9), 1),
        (Score(0.8), 1),
        (Score(0.1, passed=True), 1),
        (Score(1, passed=False), 0),
    ],
)
def test_a_number_passes_at_seven_tenths_unless_the_score_has_a_verdict(answer, passed):
    run = scored(answer)
    assert (run.passed, run.errors) == (passed, 0)


def test_a_scorer_may_set_its_own_threshold():
    assert scored(0.5, threshold=0.5).passed == 1
    assert scored(0.8, threshold=0.9).passed == 0


@pytest.mark.parametrize(
    "answer", [None, "yes", 10, -0.1, float("nan"), Score(2), Score(1, passed="no"), [1]]
)
def test_what_is_not_a_score_is_an_error_and_never_a_number(answer):
    run = scored(answer)
    assert (run.passed, run.errors) == (0, 1)
    assert run.summary() == {"scorer": {"mean": None, "min": None, "count": 0}}
