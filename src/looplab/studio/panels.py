"""Studio's HTML: small pieces first, and then a run, a result and a timeline, as every screen draws them."""

from collections.abc import Iterable, Sequence
from typing import Any

from markupsafe import Markup

from looplab.datatypes import Result, Span, as_text
from looplab.display.conversation import conversation
from looplab.display.markup import block, fields, tag
from looplab.display.turns import messages_added, messages_sent
from looplab.display.words import counted, decimals_for, dollars, on_scale, one_line, percent, said, seconds
from looplab.results import Run
from looplab.store import RunEntry
from looplab.store.notes import Note
from looplab.studio.workspace import finished_part, progress
from looplab.widgets.notes import note_in_a_line

CELL_CHARACTERS = 200
MOST_SPANS = 200
CRASHED = "its process crashed or was killed"
NO_SPANS = "No step was traced. Calls to a Model, an Agent, a Retriever or a @traced function show here."


def div(classes: str, *content: str, style: str = "") -> Markup:
    return tag("div", *content, class_=classes, style=style)


def muted(text: str) -> Markup:
    return div("ll-muted", text)


def pill(text: str, tone: str = "plain") -> Markup:
    """A small label. Its tone (good, bad, warn or plain) is only a colour, so the text must say it too."""
    return tag("span", text, class_=f"ll-pill ll-{tone}")


def heading(title: str, *beside: str) -> Markup:
    return div("ll-heading", tag("h3", title), *map(muted, beside))


def notice(text: str, tone: str = "plain", *more: str) -> Markup:
    return div(f"ll-notice ll-{tone}", tag("strong", text) if text else "", *(div("", line) for line in more))


def advice(title: str, text: str, code: str = "") -> Markup:
    """What a screen shows while it has nothing to list."""
    return div("ll-empty", tag("h3", title), muted(text), block(code, "ll-code") if code else "")


def tiles(parts: Iterable[tuple[str, str, str]]) -> Markup:
    """A row of tiles. Each has a name, a large figure, and a line of small print."""
    row = [
        div("ll-tile", div("ll-label", name), div("ll-figure", figure), muted(small_print))
        for name, figure, small_print in parts
    ]
    return div("ll-tiles", *row)


def cell_text(value: Any) -> Markup:
    return tag("div", one_line(value, CELL_CHARACTERS), dir="auto")


def row(cells: Sequence[Any], widths: str, classes: str = "") -> Markup:
    shown = (div("ll-cell", cell if isinstance(cell, Markup) else cell_text(cell)) for cell in cells)
    return div(f"ll-grid {classes}", *shown, style=f"grid-template-columns:{widths}")


def bar(entry: RunEntry, figures: tuple[float, tuple[float, float]] | None, is_chosen: bool) -> Markup:
    """A run's pass rate on the cases that have run. An unfinished run's bar is striped, and says so."""
    drawn, detail = [], f"@{entry.number}"
    if figures:
        rate, (low, high) = figures
        look = "ll-bar" + (" ll-chosen" if is_chosen else "") + ("" if entry.complete else " ll-unfinished")
        drawn = [
            div(look, style=f"height:{rate:.1%}"),
            div("ll-whisker", style=f"bottom:{low:.1%};height:{high - low:.1%}"),
            div("ll-rate", percent(rate), style=f"bottom:{high:.1%}"),
        ]
    if not entry.complete:
        detail += f", {'running' if entry.live else 'stopped'} at {progress(entry)}"
    return div("ll-column", div("ll-plot", *drawn), div("ll-name", entry.name), muted(detail))


def bar_chart(bars: Sequence[str]) -> Markup:
    title = div("ll-label", "Pass rate, with 95% confidence interval")
    axis = div("ll-axis", muted("100%"), muted("50%"), muted("0%"))
    return div("ll-card", title, div("ll-chart", axis, *bars))


def run_summary(entry: RunEntry, run: Run) -> Markup:
    """A run's figures. Those of an unfinished run are for the cases that have run, and a notice says so."""
    part, warning = finished_part(run), Markup()
    if not run.complete:
        state = "Still running" if entry.live else f"Stopped, since {entry.stopped or CRASHED}"
        covered = "There are no scores to show."
        if part:
            tries = f", on {part.repeats} of their {run.repeats} tries" if run.repeats > 1 else ""
            covered = f"These figures are for the {counted(part.total, 'case')} that ran{tries}."
        rest = "Reports and the gate count the rest as not passed."
        warning = notice(f"{state}: {progress(entry)} done", "warn", f"{covered} {rest}")
    return div("ll-stack", warning, tiles([*(_score_tiles(part) if part else ()), *_cost_tiles(run)]))


def _score_tiles(run: Run) -> list[tuple[str, str, str]]:
    rate, low, high = (percent(share, decimals_for(run.total)) for share in (run.pass_rate, *run.interval))
    groups = len(set(run.groups.values()))
    grouped = f", as {counted(groups, 'group')}" if groups < run.total else ""
    tries = f" passed all {run.repeats} tries" if run.repeats > 1 else ""
    parts = [("Pass rate", rate, f"{run.passed:,} of {run.total:,}{tries}; {low} to {high}{grouped}")]
    if run.look:
        parts.append(("Sealed cases", str(run.look), "only totals are shown"))
    parts += [_mean_tile(run, name, found["mean"]) for name, found in run.summary().items()]
    if run.errors:
        parts.append(("Errors", f"{run.errors:,}", "counted as not passed"))
    return parts


def _cost_tiles(run: Run) -> list[tuple[str, str, str]]:
    counts = {"replayed": run.usage().replayed, "unanswered": run.unanswered}
    calls = [counted(run.calls, "model call")] if run.calls else []
    calls += [f"{count:,} {kind}" for kind, count in counts.items() if count]
    parts = [("Spent", run.spent, ", ".join(calls))]
    median, slow = (run.costs.shown()[name] for name in ("median time", "95th percentile"))
    parts.append(("Time per case", median, f"median; 95th percentile {slow}"))
    return [*parts, *((name, value, "tag") for name, value in run.tags.items())]


def _mean_tile(run: Run, name: str, value: float | None) -> tuple[str, str, str]:
    if value is None:
        return name, "no score", "it applies to no case"
    if name not in run.scorers:  # It is one part of a score.
        return name, f"{value:.2f}", "mean"
    mean = run.mean(name)
    interval = " to ".join(on_scale(end, mean.scale) for end in mean.interval or ())
    return name, on_scale(value, mean.scale), f"mean of {len(mean.shares):,}; {interval}"


def verdict(result: Result) -> Markup:
    if result.error:
        return pill("! error", "warn")
    if not result.scores and not result.not_applicable:
        return pill("not scored")
    return pill("✓ pass", "good") if result.passed else pill("✗ fail", "bad")


def scores(result: Result) -> Markup:
    pills = [
        pill(f"✓ {name} {score.shown}") if score else pill(f"✗ {name} {score.shown}", "bad")
        for name, score in result.scores.items()
    ]
    pills += [pill(f"- {name}") for name in result.not_applicable]
    errors = [cell_text(error.message) for error in result.errors if error.stage == "scorer"]
    return div("", *pills, *errors)


def output(result: Result, note: Note | None = None) -> Markup:
    """A table's cell with the output, any error that is not a scorer's, and the reader's note."""
    lines = [cell_text(result.output)]
    lines += [cell_text(error.message) for error in result.errors if error.stage != "scorer"]
    if note:
        lines.append(div("ll-note", cell_text(f"✎ {note_in_a_line(note) or 'noted'}")))
    return div("", *lines)


def trace_card(source: str, result: Result) -> Markup:
    chat = conversation(result.case, result.output, result.trace, [("why", result.reason)])
    return div("ll-card ll-stack", heading(source, verdict(result)), chat, _timeline(result.trace))


def _timeline(spans: Sequence[Span]) -> Markup:
    """A row for each span, the scorers' too, which opens to show what went in and what came out."""
    if not spans:
        return muted(NO_SPANS)
    total_seconds = max(span.start + span.seconds for span in spans) or 1
    depths: dict[int | None, int] = {None: -1}
    rows, last_call = [], None
    for span in spans[:MOST_SPANS]:
        depths[span.number] = depths.get(span.parent, -1) + 1
        details = _model_details(span, last_call) if span.kind == "model" else _span_details(span)
        rows.append(_span_row(span, details, depths[span.number], total_seconds))
        last_call = span if span.kind == "model" else last_call
    if len(rows) < len(spans):
        rows.append(muted(f"The timeline leaves out the last {counted(len(spans) - len(rows), 'step')}."))
    title = tag("summary", f"Timeline of {counted(len(spans), 'step')}, with times, prompts and costs")
    return tag("details", title, *rows, class_="ll-timeline")


def _span_row(span: Span, details: list[tuple[str, Any]], depth: int, total_seconds: float) -> Markup:
    kind = "scorer" if span.role == "scorer" else span.kind.replace("gap", "not read")
    title = div(
        "ll-step-title",
        pill(f"{kind} failed", "bad") if span.error is not None else pill(kind),
        tag("strong", span.name),
        tag("span", one_line(_span_summary(span), 120), class_="ll-muted"),
        style=f"padding-left:{min(depth, 8) * 18}px",
    )
    position = f"margin-left:{span.start / total_seconds:.1%};width:{span.seconds / total_seconds:.1%}"
    bar = div("ll-track", div("ll-span ll-chosen" if kind == "model" else "ll-span", style=position))
    duration = div("ll-muted ll-time", seconds(span.seconds) if span.wall_time or span.seconds else "")
    opened = div("", fields([*details, ("error", span.error)]))
    return tag("details", tag("summary", title, bar, duration), opened, class_="ll-step")


def _span_summary(span: Span) -> str:
    if span.error is not None:
        return span.error
    if span.kind == "model":
        return said(span.reply.message) if span.reply else "no reply was seen"
    return as_text(span.arguments)


def _span_details(span: Span) -> list[tuple[str, Any]]:
    if span.kind == "message":
        return [(span.name, span.arguments)]
    arguments = span.arguments if isinstance(span.arguments, dict) else {"arguments": span.arguments}
    return [*arguments.items(), ("result", span.result)]


def _model_details(span: Span, last_call: Span | None) -> list[tuple[str, Any]]:
    added = messages_added(last_call, span)
    turns = [(str(turn.get("role", "")), said(turn) or turn) for turn in added or messages_sent(span)]
    if added:
        turns.insert(0, ("first", "the messages of the model call before this one"))
    cost = f"cost {dollars(span.cost_usd, at_least=bool(span.unanswered))}"
    reply = span.reply
    if reply is None:
        return [*turns, ("used", cost)]
    read, written = ("unknown" if n is None else n for n in (reply.input_tokens, reply.output_tokens))
    used = f"{read} tokens in, {written} out; {'replayed' if reply.replayed else cost}"
    texts = [("thinking", reply.thinking), ("reply", said(reply.message))]
    return [*turns, *texts, ("model", reply.model), ("used", used)]
