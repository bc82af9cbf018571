"""Sets three checks of faithfulness against people's labels on Q2, a set of chatbot replies."""

import re
import warnings
from collections.abc import Callable, Sequence

from cards import model
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from looplab import Case, LooplabError, compare, evaluate, public_data, scorers, split_cases
from looplab.course import league_table, save_real_chart

Turn = dict[str, str]

warnings.simplefilter("ignore", scorers.JudgeWarning)
faithful = scorers.Faithful(model=model)


def overlap(turn: Turn, ignored: frozenset[str]) -> float:
    """The share of the reply's words that its document has."""
    said, known = (set(re.findall(r"\w+", turn[text].lower())) - ignored for text in ("response", "document"))
    return len(said & known) / len(said) if said else 1.0


def by_overlap(ignored: frozenset[str], dev: Sequence[Case]) -> Callable[[Turn], bool]:
    def agreements(mark: float) -> int:
        return sum((overlap(case.input, ignored) >= mark) == case.expected for case in dev)

    best = max((step / 20 for step in range(21)), key=agreements)
    return lambda turn: overlap(turn, ignored) >= best


def by_claims(turn: Turn) -> bool:
    response = turn["response"].replace(" ' ", "'")  # Q2 writes "don't" as "don ' t".
    return bool(faithful.grade(response, meta={"document": turn["document"]}))


try:
    dev, test = split_cases(public_data.q2(), test=0.3, by="topic")
except LooplabError as problem:
    raise SystemExit(problem) from None

checks = {
    "v1 word overlap": by_overlap(frozenset(), dev),
    "v2 without common words": by_overlap(ENGLISH_STOP_WORDS, dev),
    "v3 Faithful": by_claims,
}
runs = [evaluate(check, test, name=name, save=False) for name, check in checks.items()]
for run in runs:
    print(f"{run.name[:2]} pass rate {run.pass_rate:.1%} ({run.name[3:]}, {run.total} replies)")
print(compare(runs[1], runs[2]).report().headline)
let_through = sum(not failure.expected for failure in runs[2].failures)
held_back = len(runs[2].failures) - let_through
print(f"v3 passes {let_through} unfaithful replies, and fails {held_back} faithful ones")

title = "Asking about each claim beats counting words"
chart = league_table(runs, {}, title, "Agreement with people on Q2, with 95% confidence interval")
save_real_chart(chart, __file__)
