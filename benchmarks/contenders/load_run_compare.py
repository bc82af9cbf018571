"""A whole turn of the loop in looplab: load the cases, run two versions, and compare them."""

from work import CASES, route

from looplab import compare, evaluate, load_cases

cases = load_cases(CASES)
before, after = evaluate(lambda _: "billing", cases, name="v1"), evaluate(route, cases, name="v2")
change = compare(before, after)
change.report()
print(before.passed + len(change.improved) - len(change.regressed))
