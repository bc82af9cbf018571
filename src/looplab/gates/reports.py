"""What a gate decided, and its reports: text, JUnit XML, Markdown and a web page."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from xml.etree import ElementTree

from looplab.datatypes import Result, as_text
from looplab.display.files import write_report
from looplab.display.page import MOST_IN_A_PAGE
from looplab.display.report import MOST_ROWS, Report, Reported
from looplab.display.words import one_line, visible
from looplab.results.run import Run, result_table, worst_try

LONGEST_TEXT = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Gate(Reported):
    """What `gate` decided. It is true if the run may ship, and `reasons` says why if it may not.

    With a baseline, `difference` is the change from it, `interval` is that change's 95% confidence
    interval, and `regressed` has the results that got worse. `flaky` has those that flipped back when they
    were tried again.

    Example:
        >>> from looplab import Case, evaluate, gate
        >>> run = evaluate(str.upper, [Case("a", "A"), Case("b", "c")], save=False)
        >>> verdict = gate(run, min_pass_rate=0.9)
        >>> verdict.passed, verdict.reasons
        (False, ['the pass rate, 50.00%, is below 90%'])
    """

    run: Run
    reasons: Sequence[str]
    notes: Sequence[str] = ()
    critical_failures: Sequence[Result] = ()
    regressed: Sequence[Result] = ()
    difference: float | None = None
    interval: tuple[float, float] | None = None
    flaky: Sequence[Result] = ()

    @property
    def passed(self) -> bool:
        """True if there is no reason to fail the run."""
        return not self.reasons

    def __bool__(self) -> bool:
        return self.passed

    def check(self) -> None:
        """Fails a test with the whole report, which a plain `assert` would cut short.

        Example:
            gate(run, baseline="baseline.json").check()
        """
        __tracebackhide__ = True
        if not self.passed:
            raise AssertionError(self.report().text())

    def report(self, most: int = 5 * MOST_ROWS) -> Report:
        """The verdict and its notes, with a table of up to `most` cases that made the gate fail."""
        headline = "Gate passed." if self.passed else f"Gate failed: {'; '.join(self.reasons)}."
        if self.run.look:
            return Report(headline, [f"Sealed cases: {self.run.look}", *self.notes])
        listed = {one.id: ("critical", one) for one in self.critical_failures}
        flaky = {one.id: ("flaky", one) for one in self.flaky if one.id not in listed}
        listed |= {
            one.id: ("regressed", one)
            for one in self.regressed
            if one.id not in listed and one.id not in flaky
        }
        listed |= flaky
        if not (listed or self.passed) and self.difference is None:
            listed = {one.id: ("failed", one) for one in self.run.failures}
        header, rows, caption = result_table([one for _, one in listed.values()], most)
        rows = [[kind, one.id, *row] for (kind, one), row in zip(listed.values(), rows, strict=False)]
        return Report(headline, self.notes, ["case", "id", *header], rows, caption)

    def to_junit(self, path: str | os.PathLike[str]) -> None:
        """Writes JUnit XML, which most CI services can show: `verdict.to_junit("evals.xml")`."""
        write("junit", path, self.run, self)

    def to_markdown(self, path: str | os.PathLike[str]) -> None:
        """Writes the verdict and the regressed cases in Markdown: `verdict.to_markdown("evals.md")`."""
        write("markdown", path, self.run, self)

    def to_html(self, path: str | os.PathLike[str]) -> None:
        """Writes the verdict and the run as one web page: `verdict.to_html("evals.html")`."""
        write("html", path, self.run, self)


def write(kind: str, path: str | os.PathLike[str], run: Run, gate: Gate | None) -> None:
    """Writes a report of one of the KINDS. With no gate, it shows the run and gives no verdict."""
    write_report(path, KINDS[kind](run, gate))


def _markdown(run: Run, gate: Gate | None) -> str:
    if gate is None:
        return run.report().markdown()
    return f"{gate.report().markdown()}\n{replace(run.report(), rows=()).markdown()}"


def _page(run: Run, gate: Gate | None) -> str:
    return run.web_page(None, None if gate is None else (gate.passed, gate.report(MOST_IN_A_PAGE)))


def _junit(run: Run, gate: Gate | None) -> str:
    """One suite for the gate's verdict, and one with a test for each case."""
    root = ElementTree.Element("testsuites", name="looplab")
    if gate is not None:
        whole = ElementTree.SubElement(
            _suite(root, "gate"), "testcase", classname="gate", name=_xml(run.name)
        )
        if not gate.passed:
            report = gate.report()
            _problem(whole, "failure", report.headline, report.text())
    suite = _suite(root, run.name)
    for case in () if run.look else run.cases:
        tries = run.tries[case.id]
        names = {"classname": _xml(run.name), "name": _xml(f"{case.id} {one_line(case.input, 60)}")}
        test = ElementTree.SubElement(
            suite, "testcase", names, time=f"{sum(one.seconds for one in tries):.3f}"
        )
        if len(tries) < run.repeats:
            _problem(test, "error", "not run", run.stopped or "")
        elif not (shown := worst_try(tries)).passed:
            parts = {"input": shown.input, "expected": shown.expected, "output": shown.output}
            text = "\n".join(f"{name}: {as_text(value)[:LONGEST_TEXT]}" for name, value in parts.items())
            _problem(test, "error" if shown.error else "failure", shown.reason, text)
    for group in (*root, root):
        tags = Counter(element.tag for element in group.iter())
        group.attrib |= {f"{tag}s": str(tags[tag]) for tag in ("failure", "error")}
        group.set("tests", str(tags["testcase"]))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


KINDS = {"junit": _junit, "markdown": _markdown, "html": _page}


def _suite(root: ElementTree.Element, name: str) -> ElementTree.Element:
    return ElementTree.SubElement(root, "testsuite", name=_xml(name), skipped="0")


def _problem(test: ElementTree.Element, kind: str, message: str, text: str) -> None:
    ElementTree.SubElement(test, kind, message=_xml(message[:LONGEST_TEXT])).text = _xml(text)


def _xml(text: str) -> str:
    """ElementTree escapes markup, but writes characters that XML forbids."""
    return "\n".join(map(visible, text.splitlines())).translate({0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"})
