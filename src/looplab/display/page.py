"""The parts of a report as one web page, which loads nothing and runs nothing."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from markupsafe import Markup

from looplab.datatypes import Result, is_chat
from looplab.display.conversation import STYLE, conversation
from looplab.display.markup import joined, tag
from looplab.display.report import Report
from looplab.display.words import counted, one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_IN_A_PAGE = 1000
MOST_CHARACTERS_OF_FAILURES = 20_000_000
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_STYLE = """
:root { color-scheme: light dark; --line: #8884; --blue: #0072B2; --red: #D55E00 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1000px; margin: 32px auto; padding: 0 16px }
h1 { font-size: 24px; margin: 0 0 16px; overflow-wrap: anywhere } h2 { font-size: 17px; margin: 14px 0 6px }
.verdict { font-size: 20px; margin: 0 0 20px }
section { border: 1px solid var(--line); border-radius: 8px; padding: 4px 16px 16px; margin-bottom: 20px;
  overflow-x: auto }
.passed { border-left: 6px solid var(--blue) } .failed { border-left: 6px solid var(--red) }
table { border-collapse: collapse; width: 100%; font-size: 14px } tr { border-top: 1px solid var(--line) }
section > details { border-top: 1px solid var(--line); padding: 6px 0; overflow-wrap: anywhere }
section:has(> details) { overflow: visible }
summary { cursor: pointer }
th { white-space: normal !important }
summary small { display: block; margin-left: 16px; opacity: .7 }
section > details[open] > summary { position: sticky; top: 0; z-index: 1; padding-bottom: 6px;
  background: Canvas }
section > details > .ll-chat { margin: 0 16px 12px }
@media screen and (prefers-color-scheme: dark) { img { filter: invert(.93) hue-rotate(180deg) } }
h3 { font-size: 14px; margin: 12px 16px 0; opacity: .7 }
"""


def page_html(title: str, *parts: Markup) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width"),
        tag("title", title),
        tag("style", Markup(_STYLE), STYLE),
    )
    return f"<!doctype html>\n{tag('html', head, tag('body', tag('h1', title), *parts), lang='en')}\n"


def verdict(sentence: str) -> Markup:
    return tag("p", sentence, class_="verdict")


def section(title: str, *parts: Markup, look: str = "") -> Markup:
    """A titled box, or nothing if there are no parts to put in it."""
    return tag("section", tag("h2", title) if title else "", *parts, class_=look) if parts else joined([])


def chart_image(chart: "Figure") -> Markup:
    image = io.BytesIO()
    chart.savefig(image, format="png", dpi=160)
    source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
    return tag("img", src=source, alt=repr(chart).replace("\n", ". "), style="width:720px;max-width:100%")


def result_section(chart: "Figure", report: Report) -> Markup:
    """A chart, and a report without its table of cases, since the page lists those further down."""
    return section("Result", chart_image(chart), replace(report, rows=()).markup())


def cost_section(runs: Sequence[tuple[str, Mapping[str, str], str]]) -> Markup:
    """A table with each run's name, its figures for one case, and what it spent in all."""
    _, headings, _ = runs[0]
    rows = [[name, *figures.values(), spent] for name, figures, spent in runs]
    note = "Figures are for one case. The last column also counts what scoring cost."
    table = Report("", [note], ["run", *headings, "spent on all cases"], rows)
    return section("Cost and time", table.markup())


def failure_section(title: str, results: Sequence[Result], earlier: Sequence[Result] = ()) -> Markup:
    """A list of failures, each of which opens to show it whole. `earlier` has the same cases' old results."""
    if not results:
        return section(title)
    failures, size = [], 0
    for place, result in enumerate(results[:MOST_IN_A_PAGE]):
        failures.append(_failure(result, earlier[place] if earlier else None))
        size += len(failures[-1])
        if size > MOST_CHARACTERS_OF_FAILURES:
            break
    note = f"{counted(len(results), 'case')}. Click one to open it."
    if len(failures) < len(results):
        note += f" The first {len(failures):,} are shown."
    return section(title, Report("", [note]).markup(), *failures)


def _failure(result: Result, earlier: Result | None) -> Markup:
    start = result.input[0].get("content") if is_chat(result.input) else result.input
    summary = tag("summary", one_line(start, 120), tag("small", one_line(result.reason, 160)), dir="auto")
    remarks = [("before", earlier and (earlier.error or earlier.output)), ("why", result.reason)]
    return tag("details", summary, conversation(result.case, result.output, result.trace, remarks))
