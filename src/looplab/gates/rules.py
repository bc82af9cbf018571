"""Decides whether a run may ship."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from looplab.datatypes import UNIT_SCALE, Case, LooplabError, Scale, ScoringSetup, tidy
from looplab.datatypes.description import is_from_format_2, not_compared_note
from looplab.describing import scoring_with_files_on_disk
from looplab.display.words import counted, decimals_for, on_scale, one_line, percent, points
from looplab.gates.baselines import Baseline, BaselineSource, is_critical, open_baseline
from looplab.gates.reports import Gate
from looplab.gates.retrying import Retries, retry_flips
from looplab.results.groups import grouping_note, groups_of, has_column, joined, slice_ids
from looplab.results.means import names_in
from looplab.results.pairing import Pairing, pair
from looplab.results.run import Run, as_run, worst_try
from looplab.running.evaluation import RunAgain, ways_to_run_again
from looplab.stats import SIGNIFICANCE
from looplab.stats.significance import cases_for_tolerance


def gate(
    run: Run | str | int,
    *,
    min_pass_rate: float | None = None,
    baseline: BaselineSource | None = None,
    tolerate: float | None = None,
    hold: Sequence[str] = (),
    group: str | None = None,
    on: str | Sequence[str] | None = None,
    retry: bool = False,
) -> Gate:
    """Decides whether a run may ship, and returns a `Gate` that is true if it may.

    A run fails if it is incomplete, is below `min_pass_rate` or `baseline`, or fails a critical case. It
    also fails if the baseline's cases, scorers or setup have changed. The baseline is a run, a stored
    run's name or number, or a file from `save_baseline`.

    With `tolerate`, the run must show that it has dropped by less than that margin. Each slice in `hold`,
    "COLUMN=VALUE" or all those of a "COLUMN", must pass by itself, with no margin. `group` names a column
    whose cases with one value count as one piece of evidence. `on` names a scorer, or a part such as
    "json_fields.total", whose mean is compared with the baseline's in place of the pass rate. If `on` is a
    list, each one must pass.

    For a system whose answers vary, give `retry=True`. The cases that flipped are then run again, within the
    run's spending cap, and those that flip back are listed in `flaky` and do not fail the run.

    Example:
        >>> from looplab import Case, evaluate, gate
        >>> cases = [Case("a", "A"), Case("b", "B")]
        >>> before = evaluate(str.upper, cases, save=False)
        >>> after = evaluate(lambda text: "A", cases, save=False)
        >>> gate(after, baseline=before).reasons
        ['the pass rate dropped by 50 points']
    """
    run = as_run(run)
    again = ways_to_run_again.get(run) if retry else None
    if retry and not again:
        raise LooplabError(
            "retry=True calls the system, so it needs the run as evaluate returned it, unsealed."
        )
    run = run if group is None else run.grouped_by(group)
    rules = Rules.of(run.cases, min_pass_rate, baseline, tolerate, hold, on)
    if (
        isinstance(baseline, str | int)
        and run.number
        and rules.baseline
        and rules.baseline.number == run.number
    ):
        raise LooplabError(f"The baseline {baseline!r} is this very run. Give the new run another name.")
    if min_pass_rate is None and baseline is None and not rules.critical:
        raise LooplabError("This gate could never fail. Give it a baseline, a minimum or critical cases.")
    return rules.apply(run, again)


@dataclass(frozen=True)
class Measure:
    """What a gate compares with its baseline: the pass rate, or the mean of a scorer or a part.

    The pairing's gains are shares of the scale, and a gain above 0 is always an improvement.
    """

    paired: Pairing
    scorer: str | None = None
    scale: Scale = UNIT_SCALE
    no_longer_scored: Sequence[str] = ()

    @classmethod
    def of(cls, run: Run, baseline: Baseline, by_passes: Pairing, scorer: str | None) -> "Measure":
        if scorer is None:
            return cls(by_passes)
        before, now = baseline.shares[scorer], run.mean(scorer)
        scored = before.keys() - baseline.crashed[scorer]  # Where it crashed, it may never have applied.
        lost = [id_ for id_ in by_passes.steps if id_ in scored and id_ not in now.shares]
        return cls(by_passes.on_scores(before, now.shares), scorer, now.scale, lost)

    @property
    def name(self) -> str:
        return f"the mean of {self.scorer}" if self.scorer else "the pass rate"

    @property
    def unit(self) -> str:
        return "" if self.scorer else " points"

    @property
    def length(self) -> float:
        return self.scale.best - self.scale.worst

    @property
    def difference(self) -> float:
        return self.paired.difference * self.length

    @property
    def interval(self) -> tuple[float, float]:
        low, high = sorted(end * self.length for end in self.paired.interval)
        return low, high

    @property
    def change(self) -> str:
        decimals = decimals_for(len(self.paired.steps))
        size, low, high = (self._signed(value, decimals) for value in (self.difference, *self.interval))
        return f"{size}{self.unit} (95% confidence interval {low} to {high})"

    def size(self, share: float) -> str:
        return self._signed(share * self.length, 0)[1:] + self.unit

    def amount(self, share: float) -> str:
        """Writes a margin with the digits that the user gave it."""
        return f"{share * (abs(self.length) if self.scorer else 100):g}"

    def _signed(self, value: float, decimals: int) -> str:
        return on_scale(value, self.scale, "+") if self.scorer else points(value, decimals)


@dataclass(frozen=True)
class Rules:
    """A gate's options, checked. The command makes them before the run, so that a mistake costs nothing."""

    min_pass_rate: float | None
    baseline: Baseline | None
    tolerate: float | None
    slices: Mapping[str, set[str]]
    critical: set[str]
    on: Sequence[str]

    @classmethod
    def of(
        cls,
        cases: Sequence[Case],
        min_pass_rate: float | None,
        baseline: BaselineSource | None,
        tolerate: float | None,
        hold: Sequence[str],
        on: str | Sequence[str] | None = None,
    ) -> "Rules":
        on = names_in(on)
        for name, rate in (("min_pass_rate", min_pass_rate), ("tolerate", None if on else tolerate)):
            if rate is not None and not (isinstance(rate, int | float) and 0 <= rate <= 1):
                raise LooplabError(f"{name} runs from 0 to 1, so write 5% as 0.05, not {rate!r}.")
        if on and baseline is None:
            raise LooplabError(f"To gate on the mean of {_some(on)}, give a baseline.")
        if (
            on
            and tolerate is not None
            and not (isinstance(tolerate, int | float) and 0 < tolerate < math.inf)
        ):
            raise LooplabError(f"A margin to tolerate is a number above 0, on the scale of {_some(on)}.")
        if not on and tolerate is not None and (baseline is None or tolerate in (0, 1)):
            raise LooplabError(
                "A margin to tolerate needs a baseline, and lies between 0 and 1, such as 0.05."
            )
        if hold and baseline is None and min_pass_rate is None:
            raise LooplabError("A slice needs something to hold to: a baseline, or a minimum pass rate.")
        base = None if baseline is None else open_baseline(baseline)
        if base and (unknown := [name for name in on if name not in base.shares]):
            has = f"It has those of {_some(list(base.shares), 50)}" if base.shares else "Save it again"
            raise LooplabError(f"The baseline {base.name} holds no scores of {unknown[0]!r}. {has}.")
        held = [hold] if isinstance(hold, str) else hold or ()
        if isinstance(held, Mapping) or not all(isinstance(one, str) for one in held):
            raise LooplabError('Name the slices to hold as texts, such as hold=["channel=chat", "language"].')
        slices = dict(named for one in held for named in _slices(cases, one))
        # A case that is critical in the baseline stays so, until somebody saves a new baseline.
        were_critical = base.critical if base else set()
        critical = {case.id for case in cases if is_critical(case) or case.id in were_critical}
        return cls(min_pass_rate, base, tolerate, slices, critical, on)

    def apply(self, run: Run, again: RunAgain | None = None) -> Gate:
        """Judges the run. With `again`, the cases that flipped are first tried again."""
        if not run.complete:  # Its other figures would count cases that never ran as failures.
            return Gate(run, ["the run is incomplete"])
        reasons = ["every case had an error"] if run.nothing_but_errors else []
        reasons += self._below_minimum(run, "the pass rate")
        base, measures, notes, retries = self.baseline, [], [], Retries()
        failed = [one for one in run.not_passed() if one.id in self.critical]
        if base:
            by_passes = _paired(run, base)
            kept = [name for name in self.on if name in run.scorers or name in run.parts]
            if not by_passes.scorer_changes:  # Those fail by themselves, and explain what is gone.
                reasons += [f"the run has no scores of {name}" for name in self.on if name not in kept]
            measures = [Measure.of(run, base, by_passes, name) for name in kept]
            measures = measures or [Measure(by_passes)]
            reasons += dict.fromkeys(reason for one in measures for reason in _mismatches(one))
            # Nothing is spent on a run that fails anyway. A margin already allows for luck, and a mean
            # has no verdict that could flip back.
            if again and not (reasons or failed or self.on or self.tolerate):
                retries = retry_flips(run, base, by_passes, self.critical, again)
                failed = retries.critical_failures
            reasons += [reason for one in measures for reason in self._dropped(one, retries.flaky)]
            measures = [one for one in measures if one.paired.steps]
            notes = _notes(run, base, measures, by_passes) if measures else []
            notes += retries.notes()
        if failed:
            reasons.append(f"{counted(len(failed), 'critical case')} failed")
        if self.critical:
            notes.append(f"{len(self.critical) - len(failed)} of {len(self.critical)} critical cases pass")
        for name, ids in self.slices.items():
            reasons += self._below_minimum(run.only(ids), f"the pass rate for {name}")
            for measure in measures:
                if (change := _change_beyond_flakiness(measure.paired.only(ids), retries.flaky)) < 0:
                    which = f" in {measure.name}" if len(measures) > 1 else ""
                    reasons.append(f"{name} dropped by {measure.size(change)}{which}")
        if not measures:
            return Gate(run, reasons, notes, failed)
        worse = dict.fromkeys(id_ for one in measures for id_, step in one.paired.steps.items() if step < 0)
        regressed = [worst_try(run.tries[id_]) for id_ in worse]
        flaky = [worst_try(run.tries[id_]) for id_ in retries.flaky]
        return Gate(
            run, reasons, notes, failed, regressed, measures[0].difference, measures[0].interval, flaky
        )

    def _below_minimum(self, run: Run, name: str) -> Iterator[str]:
        if self.min_pass_rate is not None and run.pass_rate < self.min_pass_rate:
            yield f"{name}, {percent(run.pass_rate, 2)}, is below {self.min_pass_rate * 100:g}%"

    def _dropped(self, measure: Measure, flaky: Sequence[str]) -> Iterator[str]:
        paired = measure.paired
        margin = self.tolerate and self.tolerate / abs(measure.length)
        if margin and margin >= 1:
            raise LooplabError(
                f"A margin of {self.tolerate:g} is all of the scale, so the gate could never fail."
            )
        change, shared = _change_beyond_flakiness(paired, flaky), len(paired.steps)
        if not shared or (change >= 0 if margin is None else paired.interval[0] > -margin):
            return
        drop = f"{measure.name} dropped by {measure.size(change)}"
        if margin is None and change != paired.difference:
            yield f"{drop}, not counting the flaky cases"
        elif margin is None:
            yield drop
        elif change <= -margin:
            yield f"{drop}, and {measure.amount(margin)} are tolerated"
        else:
            independent = cases_for_tolerance(paired.gains, margin)
            enough = independent and math.ceil(independent * shared / paired.effective_count)
            yield (
                f"{counted(shared, 'case')} can't rule out a drop of {measure.amount(margin)}{measure.unit}; "
                f"more cases are needed, {f'about {enough:,}' if enough else 'over 100,000'} at these rates"
            )


def _change_beyond_flakiness(paired: Pairing, flaky: Sequence[str]) -> float:
    """The change without the flaky cases, unless the whole change is a drop that is too large to be luck.

    Luck flips cases up as often as down. A change that makes steady cases flaky flips them only down.
    """
    if not flaky or (paired.difference < 0 and paired.p_value < SIGNIFICANCE):
        return paired.difference
    return replace(
        paired, steps={**paired.steps, **{id_: 0 for id_ in flaky if id_ in paired.steps}}
    ).difference


def _slices(cases: Sequence[Case], held: str) -> Iterator[tuple[str, set[str]]]:
    column, equals, wanted = (part.strip() for part in held.partition("="))
    found = slice_ids(cases, column)
    chosen = [value for value in found if not equals or tidy(value) == tidy(wanted)]
    if not chosen:
        raise LooplabError(f"No case has {column}={wanted}. The values are {_some(list(found))}.")
    return ((f"{column}={value}", found[value]) for value in chosen)


def _paired(run: Run, baseline: Baseline) -> Pairing:
    """A run that names no groups gets the baseline's, so that leaving them out narrows no interval."""
    groups = run.groups
    if baseline.group and not run.group and has_column(run.cases, baseline.group):
        groups = joined(groups, groups_of(run.cases, baseline.group))
    changes = list(_scoring(run, baseline).changes_since(baseline.scorecard.scoring))
    return replace(pair(baseline.scorecard, run, groups), scorer_changes=changes)


def _scoring(run: Run, baseline: Baseline) -> ScoringSetup:
    """A cache may have spared the run from opening a file that the baseline opened, so the disk is asked."""
    return scoring_with_files_on_disk(baseline.scorecard.scoring, run.scoring, or_missing=False)


def _mismatches(measure: Measure) -> Iterator[str]:
    """Reasons to fail a run whose cases or scorers have changed, since that can raise a rate too."""
    paired = measure.paired
    accept = "; if that is meant, save a new baseline"
    for how, ids in (("removed or reworded", paired.removed), ("edited", paired.edited)):
        if ids:
            yield f"{counted(len(ids), 'case')} of the baseline {how} ({_some(ids)}{accept})"
    if lost := measure.no_longer_scored:
        yield f"{measure.scorer} no longer applies to {counted(len(lost), 'case')} ({_some(lost)}{accept})"
    if paired.scorer_changes:
        yield f"the scorers changed ({'; '.join(paired.scorer_changes)}{accept})"


def _notes(run: Run, baseline: Baseline, measures: Sequence[Measure], by_passes: Pairing) -> list[str]:
    in_both = [name for name in run.scorers if name in baseline.shares]
    graded = [name for name in in_both if name in run.graded or baseline.is_graded_by(name)]
    gated = [measure.scorer for measure in measures]
    others = [Measure.of(run, baseline, by_passes, name) for name in (None, *graded) if name not in gated]
    notes, paired = [], measures[0].paired
    for measure in measures:
        subject, steps = f", {measure.name}" if measure.scorer else "", measure.paired.steps.values()
        notes.append(
            f"Against {baseline.name}{subject}: {measure.change}; "
            f"{sum(step > 0 for step in steps):,} improved, {sum(step < 0 for step in steps):,} regressed"
        )
    notes += [
        *(f"Not gated, {other.name}: {other.change}" for other in others if other.paired.steps),
        *grouping_note(len(paired.steps), paired.group_count, run.group or baseline.group),
    ]
    if paired.added:
        failing = sum(run.passes[id_] < run.repeats for id_ in paired.added)
        notes.append(f"Not in the baseline: {counted(len(paired.added), 'new case')}, {failing:,} failing")
    before = baseline.scorecard.scoring
    if not all(before.scorers.values()):
        notes.append(
            "This baseline knows its scorers only by name. Save it again, and it will see them change."
        )
    elif any(map(is_from_format_2, before.scorers.values())):
        notes.append(
            "An earlier looplab saved this baseline, so some changes to a scorer or the setup go unseen, "
            "and the file may hold values from the environment. Save it again."
        )
    elif unknown := _scoring(run, baseline).not_compared_with(before):
        notes.append(not_compared_note(unknown))
    return notes


def _some(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(one_line(name, 40) for name in names[:most]) + (", ..." if len(names) > most else "")
