"""The lesson's widget: edit the rules, and watch the pass rate and the failures change."""

from collections.abc import Callable, Sequence

import ipywidgets as widgets

from looplab import Case, Run, compare, evaluate
from looplab.course import BLUE, Report, as_text, stop_on_errors
from looplab.datatypes import Result

Rules = dict[str, list[str]]
QUOTES = "\"'“”‘’"
MOST_ROWS = 20


def parse(text: str, teams: Sequence[str] = ()) -> Rules:
    """Reads rules that are typed with one team on each line, as in "account: password, log in"."""
    rules: Rules = {}
    for number, raw_line in enumerate(text.lower().splitlines(), start=1):
        line = raw_line.strip()
        if not line:
            continue
        team = team_at_start(line, teams)
        if ":" not in line or not team.strip():
            raise ValueError(f"Line {number} needs a team and a colon, as in: account: password, log in")
        typed_words = line.removeprefix(f"{team}:").strip(" []").split(",")
        # An empty keyword is inside every text, so a comma at the end of the line must not make one.
        keywords = [unquoted(word) for word in typed_words if unquoted(word)]
        rules.setdefault(unquoted(team), []).extend(keywords)
    return rules


def team_at_start(line: str, teams: Sequence[str]) -> str:
    """Returns the text before the colon. A known team's name may hold a colon, so those are tried first."""
    for team in sorted(teams, key=len, reverse=True):
        if line.startswith(f"{team}:"):
            return team
    return line.partition(":")[0]


def unquoted(text: str) -> str:
    """Removes the spaces and quotation marks around a word."""
    return text.strip().strip(QUOTES)


def matched(result: Result, rules: Rules) -> list[str]:
    """Returns the keywords that sent this ticket where it went."""
    return [word for word in rules.get(result.output, []) if word in as_text(result.input).lower()]


def reason(result: Result, rules: Rules) -> str:
    """Says why this ticket went where it went."""
    keywords = matched(result, rules)
    return f"it contains “{keywords[0]}”" if keywords else "no keyword"


def report(run: Run, rules: Rules, fixed: int, broken: set[str]) -> Report:
    """Shows the pass rate and the failures. The tickets whose ids are in `broken` come first."""
    rows = []
    for failure in sorted(run.failures, key=lambda failure: failure.id not in broken):
        warning = "✗ you broke this" if failure.id in broken else ""
        rows.append([failure.input, failure.expected, failure.output, reason(failure, rules), warning])
    return Report(
        f"Pass rate {run.pass_rate:.0%} ({run.passed} of {run.total})",
        [f"Your edits fixed {fixed} and broke {len(broken)}."],
        ["failing ticket", "belongs to", "went to", "because", ""],
        rows[:MOST_ROWS],
        f"The first {MOST_ROWS} of {len(rows)} failures:" if len(rows) > MOST_ROWS else "",
    )


def playground(route: Callable[[str, Rules], str], rules: Rules, cases: Sequence[Case]) -> widgets.VBox:
    """Makes a box that holds the rules, and runs every case again whenever its text changes."""
    if not cases:
        return widgets.VBox([widgets.Label("No case has a label yet. Add some, and run this cell again.")])

    def run_with(rules: Rules) -> Run:
        return evaluate(lambda text: route(as_text(text), rules), cases, save=False)

    def update(_: object = None) -> None:
        try:
            typed = parse(box.value, list(rules))
        except ValueError as problem:
            results.value = Report(str(problem)).html()
            return
        run = run_with(typed)
        change = compare(start, run)
        for result in run.results:
            if result.passed:
                passed_by.update((result.id, word) for word in matched(result, typed))
        # A ticket that an earlier edit fixed can break too. A half-typed word that passed it does not count.
        keywords = {word for words in typed.values() for word in words}
        fixed_before = {ticket for ticket, word in passed_by if word in keywords}
        failing = {failure.id for failure in run.failures}
        broken = {pair.id for pair in change.regressed} | (fixed_before & failing)
        bar.value = run.pass_rate
        results.value = report(run, typed, len(change.improved), broken).html()

    def start_again(_: object) -> None:
        passed_by.clear()
        box.value = first_text
        update()

    start = stop_on_errors(run_with(rules))
    passed_by: set[tuple[str, str]] = set()  # Each ticket's id, with a keyword that has passed it.
    first_text = "\n".join(f"{team}: {', '.join(words)}" for team, words in rules.items())
    wide = {"width": "min(640px, 95%)"}
    box = widgets.Textarea(first_text, rows=4, layout=wide)
    reset = widgets.Button(description="Start again", icon="undo")
    bar = widgets.FloatProgress(max=1, layout=wide, style={"bar_color": BLUE})
    results = widgets.HTML()
    box.observe(update, "value")
    reset.on_click(start_again)
    update()
    heading = widgets.Label("Write one team on each line. The teams are tried from the top.")
    return widgets.VBox([heading, box, reset, bar, results])
