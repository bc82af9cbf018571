"""Each lesson's widget, moved as a learner would move it."""

import runpy

from support import ROOT

from looplab import Case


def source(lesson, name):
    return runpy.run_path(str(next(ROOT.glob(f"lessons/{lesson}-*/src/{name}.py"))))


def test_01_the_rate_and_failures_follow_the_keywords():
    cases = [Case("my <b>refund</b>", "billing"), Case("my password", "account")]
    widget = source("01", "playground")["playground"](
        source("01", "router")["route"], {"billing": ["refund"]}, cases
    )
    _, box, reset, bar, results = widget.children
    assert bar.value == 0.5

    box.value = "Billing: refund,\n\naccount: PASSWORD"
    assert bar.value == 1
    assert "fixed 1 and broke 0" in results.value

    box.value = "account: my\nbilling: refund"
    assert "you broke this" in results.value
    assert "&lt;b&gt;refund" in results.value

    box.value = "no colon"
    assert "Line 1 needs" in results.value
    reset.click()
    assert "1 of 2" in results.value
