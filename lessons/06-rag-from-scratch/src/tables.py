"""Shows the labelled questions as a table."""

from collections.abc import Iterable

import pandas as pd

from looplab import Case

pd.set_option("display.max_colwidth", 90, "display.width", 200)  # Shows each question whole.


def question_table(cases: Iterable[Case]) -> pd.DataFrame:
    """Shows each question with its two labels."""
    rows = [(case.input, case.expected or "", case.meta["evidence"] or "") for case in cases]
    return pd.DataFrame(rows, columns=["question", "answer", "evidence"])
