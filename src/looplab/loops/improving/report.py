"""What a search by a coding agent found: as a few lines of text, and as a page that shows each round."""

from typing import TYPE_CHECKING

from markupsafe import Markup

from looplab.display import page
from looplab.display.markup import block, tag
from looplab.display.report import Report
from looplab.display.words import counted, dollars, percent
from looplab.loops.climbing import Candidate, best_in
from looplab.loops.improving.project import patch_between
from looplab.loops.improving.search import AgentSearch

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CODE_STYLE = Markup(".code { font: 13px/1.4 ui-monospace, monospace; margin: 6px 16px }")


def round_in_a_line(candidate: Candidate) -> str:
    """One round's outcome, with its pass rate on the validation cases if it was run."""
    validation = candidate.rates()[1]
    if candidate.number == 0:
        return f"Start: validation {validation}"
    return f"Round {candidate.number}: {candidate.outcome}" + (
        f"; validation {validation}" if validation else ""
    )


def summary(search: AgentSearch) -> Report:
    """How many changes were kept, and what the sealed test says of them."""
    rounds = search.log[1:]
    kept = sum(candidate.kept for candidate in rounds)
    headline = f"Kept {counted(kept, 'change')} in {counted(len(rounds), 'round')}; stopped: {search.stopped}"
    notes = []
    if kept:
        first, best = search.log[0].rates()[1], best_in(search.log).rates()[1]
        notes.append(
            f"Validation went from {first} to {best}. It chose the winner, so that is an overestimate."
        )
    if search.test:
        report = search.test.report()
        notes += [
            f"On {counted(search.test.after.total, 'sealed test case')}: {report.headline}",
            *report.notes,
        ]
    else:
        notes.append(f"There is no test result, since {search.untested_because}.")
    if search.dollars.used or not search.cost_is_known:
        spent = dollars(search.dollars.used if search.cost_is_known else None)
        notes.append(f"Cost of your system and scorers: {spent}. The agent's own cost is not counted.")
    return Report(headline, notes)


def web_page(search: AgentSearch) -> str:
    """The summary, a chart of the rounds, the patch, and each round's change."""
    patch = patch_between(search.project.original, best_in(search.log).version)
    rounds = []
    for candidate in search.log[1:]:
        parts = [block(candidate.change, "code")] if candidate.change else []
        if printed := search.printed.get(candidate.number):
            parts += [tag("h3", "The end of what the agent printed"), block(printed, "code")]
        rounds.append(tag("details", tag("summary", round_in_a_line(candidate)), *parts))
    return page.page_html(
        f"Improving {search.job.system}",
        tag("style", CODE_STYLE),
        page.result_section(_chart(search), summary(search)),
        page.section("The patch", *([block(patch, "code")] if patch else [])),
        page.section("Each round", *rounds),
    )


def _chart(search: AgentSearch) -> "Figure":
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    from looplab.display.charts import BLUE, GREY, RED, new_chart

    log = search.log
    rates = {
        one.number: one.validation.pass_rate for one in log if one.validation and one.validation.complete
    }
    title = "The pass rate of each round's edit"
    if search.test:
        before, after = percent(search.test.before.pass_rate), percent(search.test.after.pass_rate)
        title = f"Sealed test: {before} before the patch, and {after} after it ({search.test.verdict})"
    chart, axes = new_chart(title, "Round", "Pass rate")
    best_so_far = [rates[best_in(log[: one.number + 1]).number] for one in log]
    axes.step(range(len(log)), best_so_far, where="post", color=BLUE, linewidth=1)
    for kept, marker, colour, name in ((True, "o", BLUE, "kept"), (False, "x", GREY, "not kept")):
        numbers = [number for number in rates if log[number].kept == kept]
        axes.plot(
            numbers, [rates[number] for number in numbers], marker, color=colour, label=f"validation, {name}"
        )
    if search.test:
        runs, places = (search.test.before, search.test.after), (0.15, best_in(log).number + 0.15)
        axes.plot(
            places, [run.pass_rate for run in runs], "s", color=RED, label="test, 95% confidence interval"
        )
        for place, run in zip(places, runs, strict=True):
            axes.plot([place, place], run.interval, color=RED, linewidth=1.2)
    axes.set(ylim=(-0.03, 1.03), xlim=(-0.5, len(log) - 0.5))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    chart.legend(loc="outside lower center", ncols=3, frameon=False)
    return chart
