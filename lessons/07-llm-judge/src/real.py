"""Compares the judge of facts with people's verdicts on NQ301, and measures position bias on LLMBar."""

from collections.abc import Callable, Sequence
from random import Random

from calibration import contains, fit, judge_features, word_features
from fact_judge import Item, fact_judge

from looplab import Case, LooplabError, agreement, compare, evaluate, public_data, split_cases
from looplab.course import league_table, save_real_chart, stop_on_errors

JUDGED_DEV_ANSWERS = 400  # Each of these costs a call to the model. The word features use every dev answer.


def report_agreement(answers: Sequence[Case]) -> None:
    """Prints and draws how often each judge agrees with people on NQ301's test part."""
    dev, test = split_cases(answers, test=0.33, by=lambda case: case.input["question"])
    by_words = fit(word_features, dev)
    by_judge = fit(judge_features, Random(0).sample(dev, JUDGED_DEV_ANSWERS))
    judges: dict[str, Callable[[Item], bool]] = {
        "contains": contains,
        "word features": lambda item: by_words(item) > 0,
        "fact judge": fact_judge,
        "fact judge with word features": lambda item: by_judge(item) + by_words(item) > 0,
    }
    runs = {}
    for name, judge in judges.items():
        runs[name] = stop_on_errors(evaluate(judge, test, name=name, save=False))
    gpt4 = evaluate(None, test, output="gpt-4", name="GPT-4 (stored verdicts)", save=False)
    judged_twice = [case.meta["people"] for case in test if None not in case.meta["people"]]
    first_person, second_person = zip(*judged_twice, strict=True)
    people = agreement(first_person, second_person).accuracy

    print(f"Agreement with people on {len(test)} answers")
    for run in [*runs.values(), gpt4]:
        print(f"{run.name}: {run.pass_rate:.1%}")
    print(f"one person with another: {people:.1%}")
    for rival in [*list(runs.values())[:-1], gpt4]:
        change = compare(rival, runs["fact judge with word features"])
        counts = f"{len(change.improved)} better, {len(change.regressed)} worse"
        p_value = "p < 0.001" if change.p_value < 0.001 else f"p = {change.p_value:.3f}"
        print(f"Both together against {rival.name}: {counts}, {p_value}")

    chart = league_table(
        list(runs.values()),
        {gpt4.name: round(gpt4.pass_rate, 3), "one person with another": round(people, 3)},
        "With word features, the small judge comes close to GPT-4",
        "Agreement with people, with 95% confidence interval",
    )
    save_real_chart(chart, __file__)


def report_position_bias(subset: str, pairs: Sequence[Case]) -> None:
    """Prints how often a stored judge picks the same answer of a pair when the two are swapped."""
    for judge in ("gpt-4", "chatgpt"):
        picks = [case.meta[judge] for case in pairs]
        same = sum(given is not None and given == swapped for given, swapped in picks)
        by_position = f"always the first {picks.count([1, 2])}, the second {picks.count([2, 1])}"
        print(f"LLMBar {subset}, {judge}: same pick when swapped {same / len(picks):.1%}; {by_position}")


try:
    report_agreement(public_data.nq301())
    for subset in ("natural", "adversarial"):
        report_position_bias(subset, public_data.llmbar(subset))
except LooplabError as problem:
    raise SystemExit(problem) from None
