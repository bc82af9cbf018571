"""Compares three checks of faithfulness with people's labels on Q2, a set of chatbot replies."""

import re
from collections.abc import Callable, Sequence

from cards import model
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from looplab import Case, LooplabError, compare, evaluate, public_data, scorers, split_cases
from looplab.course import league_table, save_real_chart

Turn = dict[str, str]
THRESHOLDS_TO_TRY = [percent / 100 for percent in range(0, 101, 5)]

faithful = scorers.Faithful(model=model)


def words(text: str) -> set[str]:
    """Returns the different words of a text, in lower case."""
    return set(re.findall(r"\w+", text.lower()))


def overlap(turn: Turn, ignored: frozenset[str]) -> float:
    """Returns the share of the reply's words that are also in its document."""
    in_reply = words(turn["response"]) - ignored
    if not in_reply:
        return 1.0
    return len(in_reply & words(turn["document"])) / len(in_reply)


def by_overlap(ignored: frozenset[str], dev: Sequence[Case]) -> Callable[[Turn], bool]:
    """Makes a check that passes a reply whose overlap reaches the threshold that does best on dev."""

    def agreements(threshold: float) -> int:
        return sum((overlap(case.input, ignored) >= threshold) == case.expected for case in dev)

    best = max(THRESHOLDS_TO_TRY, key=agreements)
    return lambda turn: overlap(turn, ignored) >= best


def by_claims(turn: Turn) -> bool:
    """Asks the judge whether the document supports each claim of the reply."""
    response = turn["response"].replace(" ' ", "'")  # Q2 writes "don't" as "don ' t".
    return bool(faithful.grade(response, meta={"document": turn["document"]}))


try:
    dev, test = split_cases(public_data.q2(), test=0.3, by="topic")
except LooplabError as problem:
    raise SystemExit(problem) from None

checks = {
    "word overlap": by_overlap(frozenset(), dev),
    "overlap without common words": by_overlap(ENGLISH_STOP_WORDS, dev),
    "Faithful": by_claims,
}
runs = [evaluate(check, test, name=name, save=False) for name, check in checks.items()]
for run in runs:
    print(f"{run.name}: agrees with people on {run.pass_rate:.1%} of {run.total} replies")
print(compare(runs[1], runs[2]).report().headline)
false_passes = sum(not failure.expected for failure in runs[2].failures)
false_fails = len(runs[2].failures) - false_passes
print(f"Faithful passes {false_passes} unfaithful replies, and fails {false_fails} faithful ones")

title = "Asking about each claim works better than counting words"
chart = league_table(runs, {}, title, "Agreement with people on Q2, with 95% confidence interval")
save_real_chart(chart, __file__)
