"""Runs on different cases, such as two days of logs: a test of their difference, and a chart by day."""

import math
import os
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any

from looplab.cases.columns import listed
from looplab.datatypes import UNIT_SCALE, Case, LooplabError, Scale, as_text
from looplab.display.files import write_report
from looplab.display.report import Report, Reported
from looplab.display.words import counted, decimals_for, dollars, on_scale, p_value, percent, points
from looplab.results.costs import Costs
from looplab.results.groups import By, Slices, columns_to_slice, grouping_note, heading, slice_ids
from looplab.results.run import Run, as_run
from looplab.stats import SIGNIFICANCE
from looplab.stats.estimates import Z_95, unpaired_difference

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TIME_COLUMNS = ("time", "timestamp", "created_at", "created", "start_time", "date")
# A number is taken as seconds since 1970 only between the years 2001 and 2286, or as milliseconds likewise.
FEWEST_SECONDS, MOST_SECONDS = 1e9, 1e10
MOST_DAYS = 1000
# A whole date that can be read in only one way, such as 2027/3/4, 4 Mar 2027 or March 4, 2027.
CLEAR_DATE = re.compile(r"\d{4}[-./]\d\d?[-./]\d|\b(\d\d?[ -][a-z]{3,}[ -]|[a-z]{3,} \d\d?,? )\d{4}\b", re.I)


@dataclass(frozen=True, eq=False, repr=False)
class Drift(Reported):
    """How two runs on different cases differ, as `compare(before, after, paired=False)` returns it."""

    before: Run
    after: Run
    on: str | None  # The scorer or the part whose mean is compared, in place of the pass rate.
    scale: Scale
    values: tuple[float, float]  # The pass rate, or the mean, before and after.
    difference: float
    interval: tuple[float, float]
    p_value: float
    scorer_changes: Sequence[str]

    @classmethod
    def of(cls, before: Run, after: Run, on: str | None) -> "Drift":
        samples, scale = [], after.mean(on).scale if on else UNIT_SCALE
        for run in (before, after):
            shares = run.mean(on).shares if on else {id_: n / run.repeats for id_, n in run.passes.items()}
            if not shares:
                raise LooplabError(f"{on} applies to no case of {run.name!r}.")
            samples.append((list(shares.values()), [run.groups[id_] for id_ in shares]))
        was, now = (scale.at(statistics.fmean(shares)) for shares, _ in samples)
        ends, p = unpaired_difference(*samples)
        low, high = sorted(end * (scale.best - scale.worst) for end in ends)
        changes = list(after.scoring.changes_since(before.scoring))
        return cls(before, after, on, scale, (was, now), now - was, (low, high), p, changes)

    @property
    def verdict(self) -> str:
        """One of "better", "worse", "no clear difference" and "inconclusive"."""
        if self.scorer_changes or not (self.before.complete and self.after.complete):
            return "inconclusive"
        if self.p_value >= SIGNIFICANCE:
            return "no clear difference"
        # On some scales a lower score is better.
        return "better" if sum(self.interval) * (self.scale.best - self.scale.worst) > 0 else "worse"

    def by(self, column: By) -> "Slices[Drift]":
        """A comparison for each value of a column that both runs have. The mix of cases may have changed."""
        old, new = (slice_ids(run.cases, column) for run in (self.before, self.after))
        parts = {
            value: Drift.of(self.before.only(old[value]), self.after.only(ids), self.on)
            for value, ids in new.items()
            if value in old
        }
        rows = [
            [value, f"{part.before.total:,} -> {part.after.total:,}", *part._figures(), part.verdict]
            for value, part in sorted(parts.items(), key=lambda item: item[1].difference)
        ]
        header = [heading(column), "cases", "before", "after", "verdict"]
        return Slices(parts, f"{self.before.name} -> {self.after.name} by {heading(column)}", header, rows)

    def _figures(self) -> list[str]:
        decimals = decimals_for(min(self.before.total, self.after.total))
        return [on_scale(one, self.scale) if self.on else percent(one, decimals) for one in self.values]

    def report(self) -> Report:
        runs, (was, now) = (self.before, self.after), self._figures()
        decimals = decimals_for(min(run.total for run in runs))
        amounts = (self.difference, *self.interval)
        size, low, high = (
            on_scale(one, self.scale, "+") if self.on else points(one, decimals) for one in amounts
        )
        subject, unit = (f"{self.on} mean, ", "") if self.on else ("", " points")
        headline = (
            f"{subject}{self.before.name} {was} -> {self.after.name} {now}: {size}{unit} "
            f"(95% confidence interval {low} to {high}; {p_value(self.p_value)})"
        )
        notes = [
            f"Verdict: {self.verdict}",
            f"Not paired: {self.before.total:,} cases against {self.after.total:,}. A change may come "
            "from the system, or from the mix of cases.",
            *(f"{run.name} is incomplete." for run in runs if not run.complete),
            *(
                f"The scorers differ, so the change may be theirs: {change}."
                for change in self.scorer_changes
            ),
            *(f"{run.name} has {counted(run.errors, 'error')}." for run in runs if run.errors),
            *(
                note
                for run in runs
                for note in grouping_note(run.total, len(set(run.groups.values())), run.group)
            ),
        ]
        return Report(headline, notes)

    def to_html(self, path: str | os.PathLike[str], *, by: Sequence[str] | str | None = None) -> None:
        """Writes the report as one web page: `drift.to_html("drift.html")`."""
        from looplab.display import page
        from looplab.results.plots import plot_progress

        shared = [
            name for name in columns_to_slice(self.after.cases, by, self.after.output) if self._has(name)
        ]
        chart = plot_progress([self.before, self.after], title=f"Verdict: {self.verdict}")
        html = page.page_html(
            f"{self.before.name} against {self.after.name}",
            page.result_section(chart, self.report()),
            page.section("Slices", *(self.by(column).report().markup() for column in shared)),
            page.failure_section(f"Failures of {self.after.name}", self.after.failures),
        )
        write_report(path, html)

    def _has(self, column: str) -> bool:
        return column == "expected" or any(column in case.meta for case in self.before.cases)


@dataclass(frozen=True)
class Day:
    """One day's cases, in UTC. The cost is the mean for one case, and is None if it is unknown."""

    day: date
    cases: int
    pass_rate: float
    interval: tuple[float, float]
    cost_usd: float | None
    cost_interval: tuple[float, float] | None


def days_of(runs: Run | str | int | Iterable[Run | str | int], time: str | None = None) -> list[Day]:
    """Pools the runs' cases, and gives the figures of each day that has any, in order."""
    given = [as_run(run) for run in ([runs] if isinstance(runs, Run | str | int) else runs)]
    if not given:
        raise LooplabError("Give a run, or a list of runs.")
    for run in given:
        run.refuse_if_sealed()
        if not run.complete:
            raise LooplabError(f"{run.name!r} is incomplete, so its days would look worse than they are.")
        if run.repeats != given[0].repeats or any(run.scoring.changes_since(given[0].scoring)):
            raise LooplabError(f"{given[0].name!r} and {run.name!r} were scored in different ways.")
    # Each day's log may number its cases from 1, so a run's place keeps them apart.
    cases, results = [], []
    ids: defaultdict[date, set[str]] = defaultdict(set)
    for place, run in enumerate(given):
        column = _time_column(run, time)
        for case in run.cases:
            cases.append(replace(case, id=f"{place} {case.id}"))
            results += [replace(result, case=cases[-1]) for result in run.tries[case.id]]
            ids[_day_of(case, column)].add(cases[-1].id)
    if len(ids) > MOST_DAYS:
        raise LooplabError(f"These cases are from {len(ids):,} days, and the limit is {MOST_DAYS:,}.")
    pooled = replace(given[0], cases=cases, results=results)
    return [_figures_of(day, pooled.only(ids[day])) for day in sorted(ids)]


def _figures_of(day: date, run: Run) -> Day:
    cost, interval = run.costs.cost_usd, None
    if cost is not None and len(run.results) > 1:
        each = [Costs.of([result]).cost_usd or 0.0 for result in run.results]
        spread = Z_95 * statistics.stdev(each) / math.sqrt(len(set(run.groups.values())))
        interval = max(0.0, cost - spread), cost + spread
    return Day(day, run.total, run.pass_rate, run.interval, cost, interval)


def _time_column(run: Run, named: str | None) -> str:
    columns = run.cases[0].meta
    for name in [named] if named else TIME_COLUMNS:
        if any(name in case.meta for case in run.cases):
            return name
    wanted = f"column {named!r}" if named else "time column"
    raise LooplabError(
        f"{run.name!r} has no {wanted}. Name one of {listed(list(columns))} with time= or --time."
    )


def _day_of(case: Case, column: str) -> date:
    cell: Any = case.meta.get(column)
    text = as_text(cell).strip()
    try:
        if text.replace(".", "", 1).isdecimal() and float(text) >= FEWEST_SECONDS:
            seconds = float(text) if float(text) < MOST_SECONDS else float(text) / 1000
            if FEWEST_SECONDS <= seconds < MOST_SECONDS:
                return datetime.fromtimestamp(seconds, UTC).date()
        moment = _moment_of(text)
    except ValueError:
        raise LooplabError(
            f"Case {case.id} has {cell!r:.40} under {column!r}. Write a time with the year first, such as "
            "2027-03-04 09:30, with the month's name, or as seconds since 1970. "
            "In 03/04/2027, the day can't be told from the month."
        ) from None
    return (moment.astimezone(UTC) if moment.tzinfo else moment).date()


def _moment_of(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        if not CLEAR_DATE.search(text):
            raise
    import pandas

    return pandas.Timestamp(text).to_pydatetime(warn=False)


def table_of(days: Sequence[Day]) -> Report:
    """The days' figures, as `looplab days` prints them."""
    rows = [
        [
            one.day.isoformat(),
            one.cases,
            percent(one.pass_rate),
            " to ".join(map(percent, one.interval)),
            dollars(one.cost_usd),
        ]
        for one in days
    ]
    header = ["day (UTC)", "cases", "pass rate", "95% confidence interval", "cost of one case"]
    return Report(counted(len(days), "day"), (), header, rows)


def plot_days(
    runs: Run | str | int | Iterable[Run | str | int], *, time: str | None = None, title: str | None = None
) -> "Figure":
    """Draws the pass rate and the cost of one case for each day, with their 95% confidence intervals.

    It takes a run on logs, or a list of such runs. `time` names the column of times, if that is not called
    time, timestamp, created_at or date. Days are in UTC.

    Example:
        >>> from looplab import Case, evaluate, plot_days
        >>> logs = [Case(day, "ok", meta={"time": f"2027-03-0{day}"}) for day in (1, 2, 3)]
        >>> plot_days(evaluate(lambda day: "ok" if day < 3 else "no", logs, save=False)).get_suptitle()
        'The daily pass rate is between 0% and 100%'
    """
    from looplab.display.charts import daily_lines

    days = days_of(runs, time)
    rates = [one.pass_rate for one in days]
    lowest, highest = percent(min(rates)), percent(max(rates))
    finding = f"The daily pass rate is {lowest if lowest == highest else f'between {lowest} and {highest}'}"
    panels = {"Pass rate": [(one.day, one.pass_rate, one.interval) for one in days]}
    costs = [
        (one.day, one.cost_usd, one.cost_interval or (one.cost_usd,) * 2)
        for one in days
        if one.cost_usd is not None
    ]
    if costs:
        panels["Dollars for one case"] = costs
    unknown = (
        f"; the cost is unknown on {counted(len(days) - len(costs), 'day')}" if len(costs) < len(days) else ""
    )
    return daily_lines(panels, title or finding, f"Day (UTC). Lines are 95% confidence intervals{unknown}.")
