"""The lesson's tables."""

from collections import Counter
from collections.abc import Iterable, Sequence

import pandas as pd

from looplab import Run
from looplab.datatypes import Result

# Example prices of a hosted model, in dollars for a million tokens. The course's own model is free.
INPUT_PRICE, OUTPUT_PRICE = 0.15, 0.60

pd.set_option("display.max_colwidth", 90, "display.width", 200)  # Shows each ticket whole.


def ticket_table(results: Iterable[Result]) -> pd.DataFrame:
    """Shows each ticket with its label and the router's answer."""
    rows = [(result.input, result.expected, result.output) for result in results]
    return pd.DataFrame(rows, columns=["ticket", "label", "router's answer"])


def passes_by_team(runs: Sequence[Run]) -> pd.DataFrame:
    """Counts how many of each team's tickets each run passes."""
    table = {"tickets": Counter(result.expected for result in runs[0].results)}
    for run in runs:
        table[run.name] = Counter(result.expected for result in run.results if result.passed)
    return pd.DataFrame(table).fillna(0).astype(int).sort_index()


def cost_table(runs: Sequence[Run]) -> pd.DataFrame:
    """Shows each run's pass rate, its tokens, and the cost of a million tickets at the example prices."""
    rows = {}
    for run in runs:
        used = run.usage()
        tokens_in = (used.input_tokens or 0) / run.total
        tokens_out = (used.output_tokens or 0) / run.total
        rows[run.name] = {
            "pass rate": f"{run.pass_rate:.0%}",
            "tokens for one ticket": round(tokens_in + tokens_out),
            "dollars for a million tickets": round(INPUT_PRICE * tokens_in + OUTPUT_PRICE * tokens_out),
        }
    return pd.DataFrame.from_dict(rows, orient="index")
