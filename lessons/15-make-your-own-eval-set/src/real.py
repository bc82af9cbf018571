"""Makes the three eval sets for five Banking77 intents, and scores them against people's requests."""

from statistics import median

from bank import bank_routers, describe_bank, load_requests
from charts import plot_predictions
from recipe import clean, combine_dimensions, just_ask
from scoring import change_in_gap, gaps_of_samples, pass_rates, summary

from looplab import LooplabError
from looplab.course import save_real_chart

ROUTER = "intent names"
SAMPLE_SIZE = 20

try:
    training, reference = load_requests("train"), load_requests("test")
except LooplabError as problem:
    raise SystemExit(problem) from None

bank, routers = describe_bank(training), bank_routers(training)
varied = combine_dimensions(bank, per_situation=1)
versions = {"v1 just ask": just_ask(bank), "v2 dimensions": varied, "v3 checked": clean(bank, varied)}
for full_name, cases in versions.items():
    number, name = full_name.split(" ", 1)
    rate = pass_rates(routers, cases)[ROUTER]
    print(f"{number} pass rate {rate:.1%} ({name}; {summary(routers, cases, reference)})")
actual = pass_rates(routers, reference)[ROUTER]
print(
    f"Each rate is the same keyword router's. On {len(reference)} people's requests it passes {actual:.1%}."
)
for name in ["v2 dimensions", "v3 checked"]:
    print(f"v1 to {name[:2]}:", change_in_gap(routers, versions["v1 just ask"], versions[name], reference))

# The routers learned from the training requests, so the samples come from one half of the test requests.
sample_gap = median(gaps_of_samples(routers, reference[::2], SAMPLE_SIZE, reference[1::2]))
print(f"{SAMPLE_SIZE} people's requests: gap {sample_gap:.0f} points, as the median of many samples")

title = "On Banking77, v2 is far too hard, and v3 predicts no better than v1"
save_real_chart(plot_predictions(routers, versions, reference, title, "people's requests"), __file__)
