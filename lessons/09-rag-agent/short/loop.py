from pathlib import Path
from runpy import run_path

from looplab import Case, evaluate, scorers

agents = run_path(str(Path(__file__).resolve().parent.parent / "src/agent.py"))
case = Case("What's the quickest way to get hold of you?", "chat")
for version, name in {"v1": "basic agent", "v2": "better tool"}.items():
    run = evaluate(agents[version], [case], scorers=[scorers.contains], save=False)
    steps = [span.kind for span in run.results[0].trace if span.kind in ("model", "tool")]
    print(f"{version} pass rate {run.pass_rate:.0%} ({name}):", " > ".join(steps))
