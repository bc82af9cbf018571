from pathlib import Path

from looplab import evaluate, load_traces

logs = load_traces(Path(__file__).resolve().parent.parent / "data/spans.jsonl")
run = evaluate(None, logs, scorers=[lambda attempt: "{" not in attempt.output], save=False)
print(f"{1 - run.pass_rate:.0%} of the logged conversations end in raw code. Each is a new case, such as:")
print(run.failures[0].input)
