from pathlib import Path

from system import answer

from looplab import evaluate, gate, load_cases

HERE = Path(__file__).parent


def test_the_system_is_no_worse_than_the_baseline() -> None:
    run = evaluate(answer, load_cases(HERE / "cases.csv"))
    gate(run, baseline=HERE / "baseline.json", retry=True).check()
