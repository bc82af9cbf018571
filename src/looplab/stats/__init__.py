"""Pure arithmetic: intervals, paired tests, and sample sizes."""

from looplab.stats.correction import corrected_rate
from looplab.stats.inference import SIGNIFICANCE, mcnemar_p, paired_interval, sign_flip_p, wilson_interval
from looplab.stats.planning import cases_for_gain, cases_for_margin, chance_to_detect
from looplab.stats.reliability import pass_at_k, pass_hat_k

__all__ = [
    "SIGNIFICANCE",
    "cases_for_gain",
    "cases_for_margin",
    "chance_to_detect",
    "corrected_rate",
    "mcnemar_p",
    "paired_interval",
    "pass_at_k",
    "pass_hat_k",
    "sign_flip_p",
    "wilson_interval",
]
