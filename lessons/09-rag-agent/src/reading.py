"""Prints traces so that they are easy to read."""

import textwrap

from looplab import Run
from looplab.datatypes import Result

LINE_WIDTH = 110
LABEL_WIDTH = 10


def show_step(label: str, text: str) -> None:
    """Prints one step, with its label on the left and its text on as many lines as it needs."""
    one_line = " ".join(text.split())
    first_indent = f"{label}:".ljust(LABEL_WIDTH)
    print(
        textwrap.fill(one_line, LINE_WIDTH, initial_indent=first_indent, subsequent_indent=" " * LABEL_WIDTH)
    )


def show_steps(result: Result) -> None:
    """Prints a question, what the model and the tool did with it, and any error."""
    show_step("question", result.input)
    for span in result.trace:
        if span.kind == "tool":
            show_step("tool", span.error or span.result)
        elif span.kind == "model" and span.reply:
            for call in span.reply.tool_calls:
                show_step("model", f"(calls {call.name} with {call.arguments})")
            if span.reply.text:
                show_step("model", span.reply.text)
    if result.error:
        show_step("error", str(result.error))


def show_trace(run: Run, words: str) -> None:
    """Prints the trace of each question in the run that contains these words."""
    matching = [result for result in run.results if words.lower() in result.input.lower()]
    if not matching:
        print(f"No question in {run.name} contains {words!r}.")
    for result in matching:
        show_steps(result)
        print()
