from pathlib import Path

from looplab import evaluate, load_cases, split_cases

dev, test = split_cases(load_cases(Path(__file__).parent / "../data/tickets.csv"))
memory = {case.input: case.expected for case in dev}  # a "router" that only remembers
for name, cases in [("seen", dev), ("unseen", test)]:
    print(f"{evaluate(memory.get, cases, save=False).pass_rate:.0%} pass on {name} tickets")
