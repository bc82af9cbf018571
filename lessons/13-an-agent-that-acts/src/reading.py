"""A try in words, and the lesson's widget, which sets what the agent said beside what it did."""

from collections.abc import Sequence

import ipywidgets as widgets
from agent import NUDGE

from looplab import Run
from looplab.course import Report, as_text
from looplab.datatypes import Result


def steps(result: Result) -> list[tuple[str, str]]:
    found = []
    for span in result.trace:
        if span.role != "system":
            continue
        if span.kind == "agent":
            line = span.arguments["input"]
            found.append(("(check)", "no tool was called") if line == NUDGE else ("Customer", line))
        elif span.kind == "tool":
            given = ", ".join(map(as_text, span.arguments.values()))
            found.append(("(tool)", f"{span.name}({given}) {span.error or ''}".strip()))
        elif span.reply and not span.reply.tool_calls:
            found.append(("Agent", span.reply.text))
    return found


def show(result: Result) -> None:
    for who, text in steps(result):
        print(f"{who:>8}  {text}")


def conversations(runs: Sequence[Run]) -> widgets.VBox:
    def update(_: object = None) -> None:
        [result] = runs[version.value].tries[task.value]
        verdict = "✓ The shop is as it should be" if result.passed else f"✗ {result.reason}"
        page.value = Report(verdict, [f"Wanted: {result.expected}"], ["who", "what"], steps(result)).html()

    tasks = [(f"{case.id} {case.input}", case.id) for case in runs[0].cases]
    task = widgets.Dropdown(options=tasks, description="Task", layout={"width": "min(700px, 95%)"})
    version = widgets.Dropdown(options=[(run.name, at) for at, run in enumerate(runs)], description="Version")
    page = widgets.HTML()
    for control in (task, version):
        control.observe(update, "value")
    update()
    return widgets.VBox([task, version, page])
