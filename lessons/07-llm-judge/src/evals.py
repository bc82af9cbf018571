"""Prints how often each judge's verdict agrees with the label, on the test replies."""

from judges import name_the_rule, with_tuned_threshold, yes_or_no
from replies import load_replies

from looplab import evaluate

dev, test = load_replies("dev"), load_replies("test")
versions = [
    ("v1", "yes or no", yes_or_no),
    ("v2", "tuned threshold", with_tuned_threshold(dev)),
    ("v3", "name the rule", name_the_rule),
]
for version, name, judge in versions:
    run = evaluate(judge, test, name=version, save=False)
    used = run.usage()
    print(f"{version} pass rate {run.pass_rate:.0%} ({name}; {used.replayed} of {used.calls} calls replayed)")
