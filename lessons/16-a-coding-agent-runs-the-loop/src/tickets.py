"""The lesson's three sets of tickets, and the sealed tickets of its exercise."""

from pathlib import Path

from looplab import load_cases

DATA = Path(__file__).resolve().parent.parent / "data"
TEAMS = ["billing", "tech", "account", "shipping", "returns", "sales"]

train = load_cases(DATA / "train.csv", expected="team")
validation = load_cases(DATA / "validation.csv", expected="team")
test = load_cases(DATA / "test.csv", expected="team")
your_turn_test = load_cases(DATA / "your_turn.csv", expected="team")
