"""Prints how often each scorer's verdict agrees with the label, on the test answers."""

from answers import load_answers
from graders import NAMES, VERSIONS

from looplab import agreement

_, test = load_answers()
labels = [case.expected for case in test]

for version, scorer in VERSIONS.items():
    found = agreement([scorer(*case.input) for case in test], labels)
    mistakes = f"false positives {found.false_passes}, false negatives {found.false_fails}"
    print(f"{version} pass rate {found.accuracy:.0%} ({NAMES[version]}; {mistakes})")
