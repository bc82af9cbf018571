from pathlib import Path

from looplab import load_traces

logs = load_traces(Path(__file__).resolve().parent.parent / "data/spans.jsonl")
flagged = [log for log in logs if "{" in log.meta["output"]]  # This monitor has one rule.
print(f"{len(flagged) / len(logs):.0%} of the logged conversations end with code in the reply.")
print("Each of them can become a new case, such as:", flagged[0].input)
