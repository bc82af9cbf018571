"""The cases and the target of lesson 08's "Your turn"."""

from collections.abc import Callable

from src.cards import Answer, Card, Scores, blame_first, choose_thresholds, grade, load_answers

from looplab.course import Target, YourTurn

DEV = load_answers("dev.csv")
THRESHOLDS = choose_thresholds(DEV, "yes or no")


def starter(answer: Answer, scores: Scores) -> str:
    """Gives the verdict that v3 gives."""
    return blame_first(scores, THRESHOLDS)


def with_scores(verdict_of: Callable[[Answer, Scores], str]) -> Card:
    """Makes a whole card from the learner's function, by giving it each answer's five recorded scores."""

    def card(answer: Answer) -> str:
        # The function gets copies, so that it cannot change the cases or the remembered scores.
        return verdict_of(dict(answer), dict(grade(answer, "yes or no").parts))

    return card


turn = YourTurn(
    starter,
    dev=DEV,
    test=load_answers("test.csv"),
    targets=[Target("right verdicts", 0.78)],
    remark="Your card is better on planted faults. Run the next cell to see how it does on real answers.",
    build=with_scores,
)
