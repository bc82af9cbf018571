"""Sets the judges against people's verdicts on NQ301, and measures position bias on LLMBar."""

from random import Random

from judges import all_clues, calibrate, cheap_clues, contains, v1, v2

from looplab import LooplabError, agreement, compare, evaluate, public_data, split_cases
from looplab.course import league_table, save_real_chart

# Each answer costs a call to a slow model. These are enough for four weights, and to see that v1 is poor.
CALIBRATE_ON, V1_SAMPLE = 150, 100

try:
    answers, pairs = (
        public_data.nq301(),
        {name: public_data.llmbar(name) for name in ("natural", "adversarial")},
    )
except LooplabError as problem:
    raise SystemExit(problem) from None

dev, test = split_cases(answers, test=0.33, by=lambda case: case.input["question"])
labelled = Random(0).sample(dev, CALIBRATE_ON)
judges = {
    "v2 yes or no": v2,
    "v3 calibrated": calibrate(all_clues, labelled),
    "contains": contains,
    "cheap checks, calibrated": calibrate(cheap_clues, labelled),
}
runs = [evaluate(judge, test, name=name, save=False) for name, judge in judges.items()]
runs.insert(0, evaluate(v1, Random(0).sample(test, V1_SAMPLE), name="v1 vague rating (a sample)", save=False))
for run in runs[:3]:
    print(f"{run.name[:2]} pass rate {run.pass_rate:.1%} ({run.total} answers, {run.errors} unreadable)")

gpt4 = evaluate(None, test, output="gpt-4", save=False)
both = [case.meta["people"] for case in test if None not in case.meta["people"]]
others = {
    "GPT-4 (stored verdicts)": gpt4.pass_rate,
    "one person with another": agreement(*zip(*both, strict=True)).accuracy,
}
for name, rate in {**{run.name: run.pass_rate for run in runs[3:]}, **others}.items():
    print(f"{name}: {rate:.1%}")
for name, rival in {"v2": runs[1], "the cheap checks": runs[4], "GPT-4": gpt4}.items():
    change = compare(rival, runs[2])
    turned = f"{len(change.improved)} better, {len(change.regressed)} worse"
    print(f"v3 against {name}: {turned}, p = {change.p_value:.3f}")

for subset, cases in pairs.items():
    for stored in ("gpt-4", "chatgpt"):
        picks = [case.meta[stored] for case in cases]
        steady = sum(given == swapped is not None for given, swapped in picks) / len(picks)
        biased = f"always the first {picks.count([1, 2])}, the second {picks.count([2, 1])}"
        print(f"LLMBar {subset}, {stored}: same pick when swapped {steady:.1%}; {biased}")

title = "The small judge beats contains, and comes close to GPT-4"
rates = {name: round(rate, 3) for name, rate in others.items()}
chart = league_table(runs, rates, title, "Agreement with people on NQ301, with 95% confidence interval")
save_real_chart(chart, __file__)
