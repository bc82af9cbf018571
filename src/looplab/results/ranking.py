"""Many runs side by side: their pass rates, cost and time, and which may be as good as the best."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from looplab.datatypes import LooplabError
from looplab.display.files import write_report
from looplab.display.report import Report, Reported
from looplab.display.words import counted, decimals_for, on_scale, p_value, percent, points
from looplab.results.comparison import Comparison, compare
from looplab.results.groups import columns_to_slice, slice_ids
from looplab.results.run import Run, as_run
from looplab.stats import SIGNIFICANCE
from looplab.stats.significance import cases_for_tolerance

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Each figure that a chart may use for cost, with its axis label and what to say of the lowest.
_AXES = {
    "cost_usd": ("Dollars for one case", "costs least"),
    "tokens": ("Tokens for one case", "uses the fewest tokens"),
    "median_seconds": ("Median seconds for one case", "is quickest"),
}


@dataclass(frozen=True)
class Place:
    """One run in a ranking, cut down to the cases that all the runs share.

    `p_value` is from its paired test against the best run, corrected for the number of runs.
    """

    name: str
    run: Run
    p_value: float
    gap: tuple[float, float] = (0.0, 0.0)  # The 95% confidence interval of its pass rate minus the best's.
    good_enough: bool | None = None  # Whether it is shown to be within the margin. None if there is none.
    cases_needed: int | None = None  # About how many cases in all would show that, if more cases could.

    @property
    def like_the_best(self) -> bool:
        """Whether its gap to the best run could be luck. With few cases, even a large gap could be."""
        return self.p_value >= SIGNIFICANCE

    @property
    def standing(self) -> str:
        """What is known of its gap to the best run, in a few words."""
        at_worst = f"up to {_in_points(-self.gap[0])} worse"
        if self.good_enough:
            return f"good enough: {at_worst}"
        return f"may be {at_worst}" if self.like_the_best else f"worse, {p_value(self.p_value)}"


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Reported):
    """Runs in order of their pass rates, as `rank` returns them."""

    places: Sequence[Place]  # The highest pass rate first.
    left_out: int  # Cases that not every run has in the same form.
    tolerate: float | None = None

    @property
    def best(self) -> Run:
        """The run with the highest pass rate."""
        return self.places[0].run

    @property
    def cheapest(self) -> Run | None:
        """The cheapest run that is shown to be within the margin of the best. None if no margin was given."""
        return self.cheapest_place.run if self.cheapest_place else None

    @property
    def cheapest_place(self) -> Place | None:
        return min((place for place in self.places if place.good_enough), key=self._amount, default=None)

    @property
    def _axis(self) -> str:
        """What counts as cost: dollars if all are known and any is above 0, else tokens, else time."""
        amounts = {name: [getattr(place.run.costs, name) for place in self.places] for name in _AXES}
        usable = (name for name, some in amounts.items() if None not in some and any(some))
        return next(usable, "median_seconds")

    def _amount(self, place: Place) -> float:
        return getattr(place.run.costs, self._axis) or 0.0

    @property
    def verdict(self) -> str:
        """The finding, in a sentence or two."""
        first, *others = self.places
        if chosen := self.cheapest_place:
            return self._choice(chosen)
        unproven = [place for place in others if place.like_the_best]
        lead = f"{first.name} passes the most, {percent(self.best.pass_rate, decimals_for(self.best.total))}"
        if not unproven:
            return f"{lead}, and is clearly ahead of the rest."
        names, widest = ", ".join(place.name for place in unproven), max(-place.gap[0] for place in unproven)
        return f"{lead}. Its lead over {names} could be luck, or as large as {_in_points(widest)}."

    def _choice(self, chosen: Place) -> str:
        margin = f"within {(self.tolerate or 0) * 100:g} points of the best"
        sentence = f"Of the runs that are shown to be {margin}, {chosen.name} {_AXES[self._axis][1]}."
        cheaper = [
            one for one in self.places if one.cases_needed and self._amount(one) < self._amount(chosen)
        ]
        if hopeful := min(cheaper, key=self._amount, default=None):
            more = (hopeful.cases_needed or 0) - self.best.total
            sentence += f" {hopeful.name} may be good enough too: about {more:,} more cases would show it."
        return sentence

    def report(self) -> Report:
        decimals = decimals_for(self.best.total)
        tags = list(dict.fromkeys(tag for place in self.places for tag in place.run.tags))
        graded = [name for name in self.best.scorers if any(name in one.run.graded for one in self.places)]
        means = [f"{name} mean" for name in graded]
        header = ["run", *tags, "pass rate", *means, "cost", "median", "95th", "standing"]
        rows = []
        for place in self.places:
            run, costs = place.run, place.run.costs.shown()
            rate, low, high = (percent(share, decimals) for share in (run.pass_rate, *run.interval))
            row = [place.name, *(run.tags.get(tag, "") for tag in tags), f"{rate} ({low} to {high})"]
            for mean in map(run.mean, graded):
                row.append("no score" if mean.value is None else on_scale(mean.value, mean.scale))
            row += [costs["cost"], costs["median time"], costs["95th percentile"]]
            rows.append([*row, "best" if run is self.best else place.standing])
        notes = [
            f"On {counted(self.best.total, 'case')}, with 95% confidence intervals. "
            "Cost and time are for one case."
        ]
        if len(self.places) > 2:
            notes.append(f"p is corrected for comparing {len(self.places)} runs.")
        notes += [f"Sealed cases: {one.name} is {one.run.look}" for one in self.places if one.run.look]
        if self.left_out:
            notes.append(f"Left out: {counted(self.left_out, 'case')} that not every run has.")
        notes += [
            f"{one.name} has {counted(one.run.errors, 'error')}." for one in self.places if one.run.errors
        ]
        return Report(self.verdict, notes, header, rows)

    def plot(self, *, title: str | None = None) -> "Figure":
        """Draws pass rate against cost. If a cost is unknown or all are free, it uses tokens, or else time.

        rank(runs).plot().savefig("ranking.png")
        """
        from looplab.display.charts import Point, rate_points

        dots = []
        for place in self.places:
            is_blue = place.like_the_best if self.tolerate is None else bool(place.good_enough)
            dots.append(
                Point(place.name, self._amount(place), place.run.pass_rate, place.run.interval, is_blue)
            )
        blue = "not shown to be worse" if self.tolerate is None else "good enough"
        return rate_points(dots, title or self.verdict.rstrip("."), _AXES[self._axis][0], blue)

    def _repr_html_(self) -> str:
        from looplab.display.page import chart_image

        return self.report().html() + str(chart_image(self.plot()))

    def to_html(self, path: str | os.PathLike[str], *, by: Sequence[str] | str | None = None) -> None:
        """Writes the report as one web page that needs nothing else. `by` names the columns to slice by.

        rank(runs).to_html("ranking.html")
        """
        from looplab.display import page

        table = replace(self.report(), headline="")
        columns = columns_to_slice(self.best.cases, by, self.best.output)
        html = page.page_html(
            f"{len(self.places)} runs side by side",
            page.verdict(self.verdict),
            page.section("Result", page.chart_image(self.plot()), table.markup()),
            page.section("Slices", *(self._by(column).markup() for column in columns)),
            page.cost_section([(one.name, one.run.costs.shown(), one.run.spent) for one in self.places]),
            page.failure_section(
                f"Failures of {self.places[0].name}", () if self.best.look else self.best.failures
            ),
        )
        write_report(path, html)

    def _by(self, column: str) -> Report:
        rows = [
            [value, len(ids), *(percent(place.run.only(ids).pass_rate) for place in self.places)]
            for value, ids in slice_ids(self.best.cases, column).items()
        ]
        header = [column, "cases", *(place.name for place in self.places)]
        return Report(f"Pass rate by {column}", (), header, rows)


def rank(
    runs: Iterable[Run | str | int], *, group: str | None = None, tolerate: float | None = None
) -> Ranking:
    """Orders runs, or the stored runs of these names, by their pass rate on the cases that they all share.

    `group` names a column: cases with one value in it count as one piece of evidence. With `tolerate`, such
    as 0.05, `cheapest` is the cheapest run whose pass rate is shown to be within that margin of the best.

    Example:
        >>> from looplab import Case, evaluate, rank
        >>> cases = [Case(number, abs(number)) for number in range(-10, 10)]
        >>> runs = [evaluate(system, cases, save=False) for system in (int, abs)]
        >>> rank(runs).verdict
        'abs passes the most, 100%, and is clearly ahead of the rest.'
    """
    given = [as_run(run) for run in ([runs] if isinstance(runs, Run | str) else runs)]
    if len(given) < 2:
        raise LooplabError("Give two runs or more to rank.")
    if tolerate is not None and not (isinstance(tolerate, int | float) and 0 < tolerate < 1):
        raise LooplabError(f"tolerate is a margin between 0 and 1, such as 0.05, not {tolerate!r}.")
    given = given if group is None else [run.grouped_by(group) for run in given]
    shared = _shared_cases(given)
    names = [run.name for run in given]
    named = [
        (f"{run.name} @{run.number or at}" if names.count(run.name) > 1 else run.name, run.only(shared))
        for at, run in enumerate(given, 1)
    ]
    named.sort(key=lambda item: -item[1].pass_rate)
    (best_name, best), *others = named
    gaps = [compare(best, run) for _, run in others]
    # The best was picked after seeing the results, so the correction counts every pair of runs.
    corrected = _holm([gap.p_value for gap in gaps], family=len(given) * (len(given) - 1) // 2)
    places = [Place(best_name, best, 1.0, good_enough=None if tolerate is None else True)]
    for (name, run), gap, p in zip(others, gaps, corrected, strict=True):
        places.append(_held_to(tolerate, Place(name, run, p, gap.interval), gap))
    every = {case.id for run in given for case in run.cases}
    return Ranking(places, len(every - shared), tolerate)


def _in_points(share: float) -> str:
    size = points(share).lstrip("+-")
    return "1 point" if size == "1" else f"{size} points"


def _held_to(margin: float | None, place: Place, gap: Comparison) -> Place:
    """As in the gate, a run is good enough only if a gap as large as the margin is ruled out."""
    if margin is None:
        return place
    if gap.interval[0] > -margin:
        return replace(place, good_enough=True)
    gains = [pair.gain for pair in (*gap.improved, *gap.regressed, *gap.unchanged)]
    groups_needed = cases_for_tolerance(gains, margin)
    needed = groups_needed and max(len(gains) + 1, math.ceil(groups_needed * len(gains) / gap.groups))
    return replace(place, good_enough=False, cases_needed=needed)


def _shared_cases(runs: Sequence[Run]) -> set[str]:
    for run in runs:
        if not run.complete:
            raise LooplabError(
                f"{run.name!r} is incomplete, so it can't be ranked. Resume it, or leave it out."
            )
    shared = set(runs[0].passes)
    for run in runs[1:]:
        change = compare(runs[0], run)
        if change.scorer_changes:
            raise LooplabError(
                f"{runs[0].name!r} and {run.name!r} have different scorers "
                f"({'; '.join(change.scorer_changes)}). Use rescore to give them the same."
            )
        shared &= {pair.id for pair in (*change.improved, *change.regressed, *change.unchanged)}
    if not shared:
        raise LooplabError("No case is in all of these runs.")
    return shared


def _holm(p_values: Sequence[float], family: int) -> list[float]:
    """Holm's correction, for some of the tests in a family of that size."""
    corrected, highest = [1.0] * len(p_values), 0.0
    for step, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        corrected[at] = highest = min(1.0, max(highest, p_values[at] * (family - step)))
    return corrected
