"""Shows a try as a conversation, in print or in the lesson's widget."""

from collections.abc import Sequence

import ipywidgets as widgets
from agent import CALL_AS_TEXT, REMINDER

from looplab import Run
from looplab.course import Report, as_text
from looplab.datatypes import Result


def steps(result: Result) -> list[tuple[str, str]]:
    """Lists who spoke or acted in a try, and what they said or did."""
    found = []
    for span in result.trace:
        if span.role != "system":  # The span belongs to a simulated customer's own model.
            continue
        if span.kind == "agent" and span.arguments["input"] == REMINDER:
            found.append(("(check)", "no tool was called, so the model gets the reminder"))
        elif span.kind == "agent":
            found.append(("Customer", span.arguments["input"]))
        elif span.kind == "tool":
            given = ", ".join(as_text(value) for value in span.arguments.values())
            found.append(("(tool)", f"{span.name}({given}) {span.error or ''}".strip()))
        elif span.reply and not span.reply.tool_calls:
            found.append(("Agent", span.reply.text))
    return found


def wrote_call_as_text(result: Result) -> bool:
    """Says whether the agent wrote a tool call into a reply, where nothing runs it."""
    return any(who == "Agent" and CALL_AS_TEXT in text for who, text in steps(result))


def verdict(result: Result) -> str:
    """Says in one line whether the end state was right, and if not, why."""
    if result.passed:
        return "✓ The end state is right."
    return f"✗ {result.reason}"


def show(run: Run, *task_ids: str) -> None:
    """Prints the conversations of these tasks, each with its verdict."""
    for task_id in task_ids:
        [result] = run.tries[task_id]
        for who, text in steps(result):
            print(f"{who:>8}  {text}")
        print(f"{'Verdict':>8}  {verdict(result)}\n")


def conversations(runs: Sequence[Run]) -> widgets.VBox:
    """Makes a widget that shows the conversation of any task with any version."""

    def update(_: object = None) -> None:
        [result] = runs[version.value].tries[task.value]
        page.value = Report(
            verdict(result), [f"Wanted: {result.expected}"], ["who", "what"], steps(result)
        ).html()

    tasks = [(f"{case.id} {case.input}", case.id) for case in runs[0].cases]
    task = widgets.Dropdown(options=tasks, description="Task", layout={"width": "min(700px, 95%)"})
    versions = [(run.name, position) for position, run in enumerate(runs)]
    version = widgets.Dropdown(options=versions, description="Version")
    page = widgets.HTML()
    for control in (task, version):
        control.observe(update, "value")
    update()
    return widgets.VBox([task, version, page])
