"""Prints the pass rate of one fixed router on each version of the eval set, and each set's score.

The router does not change, so a higher rate is not better. The best rate is the one nearest the reference's.
"""

from recipe import KETTLEWICK, clean, combine_dimensions, just_ask
from routers import DATA, kettlewick_routers
from scoring import pass_rates, summary

from looplab import load_cases

ROUTER = "17 keywords"

routers, reference = kettlewick_routers(), load_cases(DATA / "reference-test.csv")
varied = combine_dimensions(KETTLEWICK)
versions = {
    "v1 just ask": just_ask(KETTLEWICK),
    "v2 dimensions": varied,
    "v3 checked": clean(KETTLEWICK, varied),
}
for full_name, cases in versions.items():
    number, name = full_name.split(" ", 1)
    rate = pass_rates(routers, cases)[ROUTER]
    print(f"{number} pass rate {rate:.0%} ({name}; {summary(routers, cases, reference)})")
actual = pass_rates(routers, reference)[ROUTER]
print(f"Each rate is the same keyword router's. On the reference it passes {actual:.0%}: nearer is better.")
