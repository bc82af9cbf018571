"""The lesson's widget: edit the rules, and watch the pass rate and the failures move."""

from collections.abc import Callable, Sequence

import ipywidgets as widgets

from looplab import Case, Run, compare, evaluate
from looplab.course import BLUE, Report, as_text

Rules = dict[str, list[str]]


def parse(text: str) -> Rules:
    rules: Rules = {}
    for number, line in enumerate(text.lower().splitlines(), 1):
        team, colon, words = line.rpartition(":")
        if line.strip() and not (colon and team.strip()):
            raise ValueError(f"Line {number} needs a team and a colon, as in: account: password, log in")
        if colon:
            # An empty keyword is inside every text, so a trailing comma must not make one.
            rules.setdefault(team.strip(), []).extend(filter(None, map(str.strip, words.split(","))))
    return rules


def playground(route: Callable[[str, Rules], str], rules: Rules, cases: Sequence[Case]) -> widgets.VBox:
    if not cases:
        return widgets.VBox([widgets.Label("No case has a label yet. Add some, and run these cells again.")])

    def run_with(rules: Rules) -> Run:
        return evaluate(lambda text: route(as_text(text), rules), cases, save=False)

    def update(_: object = None) -> None:
        try:
            typed = parse(box.value)
        except ValueError as problem:
            results.value = Report(str(problem)).html()
            return
        run = run_with(typed)
        change = compare(start, run)
        broken = {pair.id for pair in change.regressed}
        rows = []
        for failure in sorted(run.failures, key=lambda failure: failure.id not in broken):
            matched = [
                word for word in typed.get(failure.output, []) if word in as_text(failure.input).lower()
            ]
            why = f"it holds “{matched[0]}”" if matched else "no keyword"
            news = "✗ you broke this" if failure.id in broken else ""
            rows.append([failure.input, failure.expected, failure.output, why, news])
        bar.value = run.pass_rate
        results.value = Report(
            f"Pass rate {run.pass_rate:.0%} ({run.passed} of {run.total})",
            [f"Your edits fixed {len(change.improved)} and broke {len(change.regressed)}."],
            ["failing ticket", "belongs to", "went to", "because", ""],
            rows[:20],
        ).html()

    start = run_with(rules)
    first_text = "\n".join(f"{team}: {', '.join(words)}" for team, words in rules.items())
    wide = {"width": "min(640px, 95%)"}
    box = widgets.Textarea(first_text, rows=4, layout=wide)
    reset = widgets.Button(description="Start again", icon="undo")
    bar = widgets.FloatProgress(max=1, layout=wide, style={"bar_color": BLUE})
    results = widgets.HTML()
    box.observe(update, "value")
    reset.on_click(lambda _: setattr(box, "value", first_text))
    update()
    return widgets.VBox([widgets.Label("One team a line, tried from the top:"), box, reset, bar, results])
