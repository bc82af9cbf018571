"""Runs the versions on Banking77's official test set, and draws them beside published results."""

from collections.abc import Callable

from kernel import train_v4
from routers import Router, train_v1, train_v2, train_v3

from looplab import LooplabError, compare, embed, evaluate, public_data
from looplab.course import league_table, save_real_chart

PUBLISHED = {"fine-tuned BERT (published)": 0.9366, "SPACE-3 (published)": 0.9494}

try:
    train, test = public_data.banking77("train"), public_data.banking77("test")
    embed(case.input for case in [*train, *test])  # In one batch, which is far quicker than one by one.
except LooplabError as problem:
    raise SystemExit(problem) from None

# The weight and the sharpness are the winners of choose.py.
trainers: dict[str, Callable[[], Router]] = {
    "v1 keywords": lambda: train_v1(train, first_rules={}),
    "v2 TF-IDF": lambda: train_v2(train),
    "v3 TF-IDF and MiniLM": lambda: train_v3(train, weight=2),
    "v4 the same, with a kernel": lambda: train_v4(train, sharpness=3),
}
runs = []
for name, trainer in trainers.items():
    runs.append(evaluate(trainer(), test, name=name, save=False))
    print(f"{name[:2]} pass rate {runs[-1].pass_rate:.1%}", flush=True)
print(f"v4 against v3: p = {compare(runs[2], runs[3]).p_value:.3f}")

title = f"With embeddings, a linear model reaches {runs[2].pass_rate:.1%} on Banking77"
xlabel = f"Pass rate on 3,080 tickets (v1, at {runs[0].pass_rate:.1%}, is off the scale)"
chart = league_table(runs[1:], PUBLISHED, title, xlabel)
save_real_chart(chart, __file__)
