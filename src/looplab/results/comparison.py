"""Pairs two runs case by case, and says whether the difference is more than noise."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, overload

from looplab import store
from looplab.datatypes import UNIT_SCALE, Case, LooplabError, Result, canonical, column_key
from looplab.datatypes.description import is_from_format_2, not_compared_note
from looplab.display.files import write_report
from looplab.display.report import MOST_ROWS, Report, Reported
from looplab.display.words import command, counted, decimals_for, on_scale, p_value, percent, points
from looplab.results.costs import NO_CALLS_SEEN, Costs
from looplab.results.drift import Drift
from looplab.results.groups import (
    By,
    Slices,
    columns_to_slice,
    grouping_note,
    has_column,
    heading,
    joined,
    slice_ids,
)
from looplab.results.means import names_in
from looplab.results.pairing import Pairing, Scorecard, pair
from looplab.results.plots import plot_progress
from looplab.results.run import Run, as_run
from looplab.scorers.text import accepted_answers
from looplab.stats import SIGNIFICANCE, sign_flip_p

MANY_VERSIONS = 5
NOTICEABLE_SECONDS = 0.5
SAME_SECONDS = 0.002  # Two tries whose times differ by less than this were equally fast.
_ANSWER_SCORER = r"\b(Exact|Contains|Number|Regex|TokenF1|Similarity), rule 2"
_VERDICT_SENTENCES = {
    "better": "{after} is better than {before}",
    "worse": "{after} is worse than {before}",
    "no clear difference": "{after} and {before} can't be told apart on these cases",
    "inconclusive": "These results can't say whether {after} is better than {before}",
}


@dataclass(frozen=True, slots=True)
class Pair:
    """One case in both runs. `gain` is 1 if it was fixed and -1 if it broke; repeats give fractions."""

    before: Result
    after: Result
    gain: float

    @property
    def case(self) -> Case:
        return self.after.case

    @property
    def id(self) -> str:
        return self.case.id

    @property
    def input(self) -> Any:
        return self.case.input

    @property
    def expected(self) -> Any:
        return self.case.expected


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Reported):
    """How two runs differ, as `compare` returns it.

    Its figures cover the cases that both runs finished, and that were not edited in between.

    Example:
        >>> from looplab import Case, compare, evaluate
        >>> cases = [Case("a", "a"), Case("b", "c")]
        >>> before = evaluate(lambda text: "a", cases, save=False)
        >>> change = compare(before, evaluate(lambda text: "c", cases, save=False))
        >>> [(pair.input, pair.before.output, pair.after.output) for pair in change.regressed]
        [('a', 'a', 'c')]
    """

    before: Run
    after: Run
    improved: Sequence[Pair]
    regressed: Sequence[Pair]
    unchanged: Sequence[Pair]
    added: Sequence[Case]
    removed: Sequence[Case]
    edited: Sequence[Case]
    unfinished: Sequence[Case]
    difference: float
    interval: tuple[float, float]
    p_value: float
    groups: int  # How many pieces of evidence the shared cases are.
    scorer_changes: Sequence[str]
    on: str | None = None  # The scorer or the part whose mean is compared, in place of the pass rate.
    not_applicable: Sequence[Case] = ()  # That scorer does not apply to these, in one run or both.
    means: Mapping[str, "Comparison"] = field(
        default_factory=dict
    )  # For each graded scorer, or name in `on`.
    best_of: int = 1  # If `after` is the best of many stored versions on these cases, how many there are.

    @property
    def verdict(self) -> str:
        """One of "better", "worse", "no clear difference" and "inconclusive"."""
        if self.on and any(one.verdict == "worse" for one in self.means.values()):
            return "worse"
        low, high = self.interval
        significant = self.p_value < SIGNIFICANCE
        comparable = self.before.complete and self.after.complete and not self.scorer_changes
        if not comparable or significant != (low > 0 or high < 0):
            return "inconclusive"
        if not significant:
            return "no clear difference"
        if self.p_value >= self.p_value_needed:
            return "no clear difference" if self.after.look else "inconclusive"
        gain = math.fsum(pair.gain for pair in self._pairs)  # Not `difference`, since lower may be better.
        return "better" if gain > 0 else "worse"

    @property
    def p_value_needed(self) -> float:
        """How low the p-value must be. Each pair that could be compared is one more way to be lucky."""
        if self.after.look:
            return SIGNIFICANCE / max(1, math.comb(self.after.look.allowed, 2))
        # Only a lucky gain matters here, and a p-value counts luck in both directions.
        return SIGNIFICANCE / max(1, (self.best_of - 1) / 2)

    @property
    def names(self) -> list[str]:
        """The two runs' names. If they are the same, each has its run's number too."""
        alike = self.before.name == self.after.name
        runs = (self.before, self.after)
        return [f"{run.name} @{run.number}" if alike and run.number else run.name for run in runs]

    def by(self, column: By) -> "Slices[Comparison]":
        """A comparison for each value of a `meta` column, of "expected", or of a function of the case.

        compare(before, after).by("channel")["chat"].verdict
        """
        slices = slice_ids([pair.case for pair in self._pairs], column)
        parts = {}
        for value, ids in slices.items():
            on = [name for name, one in self.means.items() if one._has_any_of(ids)] if self.on else []
            part = compare(self.before.only(ids), self.after.only(ids), on=on or self.on)
            parts[value] = replace(part, scorer_changes=self.scorer_changes)
        rows = [
            [
                value,
                len(part._pairs),
                *part.figures,
                part._change(part.difference, 0),
                p_value(part.p_value),
                part.verdict,
            ]
            for value, part in sorted(parts.items(), key=lambda item: item[1].difference)
        ]
        header = [heading(column), "cases", *self.names, "change" if self.on else "points", "test", "verdict"]
        return Slices(parts, f"{' -> '.join(self.names)} by {heading(column)}", header, rows)

    @property
    def _pairs(self) -> list[Pair]:
        return [*self.regressed, *self.improved, *self.unchanged]

    def _has_any_of(self, ids: set[str]) -> bool:
        return any(pair.id in ids for pair in self._pairs)

    @property
    def figures(self) -> list[str]:
        """The pass rate, or the mean, before and after, on the shared cases."""
        ids, runs = [pair.id for pair in self._pairs], (self.before, self.after)
        if self.on is None:
            rates = (sum(run.passes[id_] for id_ in ids) / run.repeats / len(ids) for run in runs)
            return [percent(rate, decimals_for(len(ids))) for rate in rates]
        return [
            on_scale(mean.scale.at(math.fsum(mean.shares[id_] for id_ in ids) / len(ids)), mean.scale)
            for mean in (run.mean(self.on) for run in runs)
        ]

    @property
    def costs(self) -> list[Costs]:
        """What each system takes for one of the shared cases."""
        left_out = (self.added, self.removed, self.edited, self.unfinished, self.not_applicable)
        ids = {case.id for cases in left_out for case in cases}
        return [
            Costs.of([one for one in run.results if one.id not in ids]) for run in (self.before, self.after)
        ]

    def _change(self, amount: float, decimals: int) -> str:
        if self.on is None:
            return points(amount, decimals)
        return on_scale(amount, self.after.scales.get(self.on, UNIT_SCALE), "+")

    @property
    def change(self) -> str:
        """The difference, its confidence interval and its p-value, in words."""
        decimals = decimals_for(len(self._pairs))
        size, low, high = (self._change(amount, decimals) for amount in (self.difference, *self.interval))
        unit = "" if self.on else " points"
        return f"{size}{unit} (95% confidence interval {low} to {high}; {p_value(self.p_value)})"

    def to_html(self, path: str | os.PathLike[str], *, by: Sequence[str] | str | None = None) -> None:
        """Writes the report as one web page that needs nothing else. `by` names the columns to slice by.

        compare(before, after).to_html("change.html")
        """
        from looplab.display import page

        (before, after), (was, now) = self.names, self.figures
        measure = f"the mean of {self.on}" if self.on else "the pass rate"
        finding = _VERDICT_SENTENCES[self.verdict].format(before=before, after=after)
        verdict = f"{finding}: {measure} goes from {was} to {now}."
        for name, mean in self.means.items():
            if mean.verdict in ("better", "worse"):
                verdict += f" On {name} it is {mean.verdict}, from {' to '.join(mean.figures)}."
        shared = {pair.id for pair in self._pairs}
        old, new = (
            replace(self.before.only(shared), name=before),
            replace(self.after.only(shared), name=after),
        )
        columns = columns_to_slice(new.cases, by, new.output)
        regressed, failures = ((), ()) if new.look else (self.regressed, new.failures)
        worse = {pair.id for pair in regressed}
        html = page.page_html(
            f"{before} against {after}",
            page.verdict(verdict),
            page.result_section(plot_progress([old, new], title=finding), self.report()),
            page.section("Slices", *(self.by(column).report().markup() for column in columns)),
            page.cost_section([(run.name, run.costs.shown(), run.spent) for run in (old, new)]),
            page.failure_section(
                "Cases that got worse",
                [pair.after for pair in regressed],
                [pair.before for pair in regressed],
            ),
            page.failure_section(
                f"Other failures of {after}", [one for one in failures if one.id not in worse]
            ),
        )
        write_report(path, html)

    def report(self) -> Report:
        was, now = self.figures
        headline = f"{self.names[0]} {was} -> {self.names[1]} {now}: {self.change}"
        if self.on:
            headline = f"{self.on} mean, {headline}"
        verdict = self.verdict
        if verdict == "no clear difference":
            verdict += "; a change this size could be luck"
        notes = [
            f"{len(self.improved):,} improved, {len(self.regressed):,} regressed, "
            f"{len(self.unchanged):,} unchanged",
            f"Verdict: {verdict}",
            *(
                f"{name} mean {' -> '.join(one.figures)}: {one.change}; {one.verdict}"
                for name, one in self.means.items()
            ),
            *self.caveats,
            *self._cost_notes(),
        ]
        if self.after.look:
            return Report(headline, notes)
        # Regressions first, but never so many that they hide every improvement.
        kept = max(MOST_ROWS // 2, MOST_ROWS - len(self.improved))
        shown = [*self.regressed[:kept], *self.improved][:MOST_ROWS]
        changed = len(self.regressed) + len(self.improved)
        rows = [
            ["improved" if pair.gain > 0 else "regressed", pair.input, pair.expected]
            + [result.error or result.output for result in (pair.before, pair.after)]
            for pair in shown
        ]
        header = ["change", "input", "expected", *self.names]
        caption = f"{len(shown)} of the {changed:,} that changed:" if changed > len(shown) else ""
        return Report(headline, notes, header, rows, caption)

    def _cost_notes(self) -> list[str]:
        both = self.costs
        if not any(one.calls or (one.median_seconds or 0) >= NOTICEABLE_SECONDS for one in both):
            return []
        was, now = (one.shown() for one in both)
        known = [name for name in was if {was[name], now[name]} - {"unknown", NO_CALLS_SEEN}]
        changes = ", ".join(f"{name} {was[name]} -> {now[name]}" for name in known)
        return [f"For one case: {changes}"] if changes else []

    @property
    def caveats(self) -> list[str]:
        """What to know before trusting the figures, such as cases that were left out."""
        runs = list(zip(self.names, (self.before, self.after), strict=True))
        caveats = [f"{name} is incomplete." for name, run in runs if not run.complete]
        if self.scorer_changes:
            must_run_again = self.after.look or self.after.setup_description or self.before.setup_description
            remedy = "Run both systems again" if must_run_again else "Use rescore"
            caveats.append(
                f"The scorers differ, so the change may be theirs: {'; '.join(self.scorer_changes)}. "
                f"{remedy} to give both runs the same scorers."
            )
        if unknown := self.after.scoring.not_compared_with(self.before.scoring):
            caveats.append(not_compared_note(unknown))
        needed = f"The verdict allows for that, and needs a p-value below {self.p_value_needed:.2g}."
        if self.after.look:
            looks = " and ".join(f"{name} is {run.look}" for name, run in runs)
            caveats.append(f"Sealed cases: {looks}. Any look could be lucky. {needed}")
        elif self.best_of > 1:
            caveats.append(
                f"{self.names[1]} is the best of {self.best_of} versions that were run on these cases, and "
                f"the best of many is partly lucky. {needed} To be sure, test it on sealed cases."
            )
        low, high = self.interval
        if (self.p_value < SIGNIFICANCE) != (low > 0 or high < 0):
            caveats.append("The test and the interval disagree. More cases would settle it.")
        if self.before.number and self.before.number == self.after.number:
            caveats.append(
                f"These are one run. `{command('runs')}` gives the @NUMBER of an older one of that name."
            )
        left_out = [
            f"{counted(len(cases), 'case')} {kind.replace('_', ' ')}"
            for kind in ("added", "removed", "edited", "unfinished", "not_applicable")
            if (cases := getattr(self, kind))
        ]
        if left_out:
            caveats.append(f"Left out of these figures: {', '.join(left_out)}.")
        caveats += [f"{name} has {counted(run.errors, 'error')}." for name, run in runs if run.errors]
        return caveats + grouping_note(len(self._pairs), self.groups, self.after.group or self.before.group)


_Named = Run | str | int
_On = str | Sequence[str] | None


@overload
def compare(before: _Named, after: _Named, *, group: str | None = None, on: _On = None) -> Comparison: ...
@overload
def compare(
    before: _Named, after: _Named, *, group: str | None = None, on: _On = None, paired: Literal[False]
) -> Drift: ...
@overload
def compare(
    before: _Named, after: _Named, *, group: str | None = None, on: _On = None, paired: bool
) -> Comparison | Drift: ...
def compare(
    before: Run | str | int,
    after: Run | str | int,
    *,
    group: str | None = None,
    on: str | Sequence[str] | None = None,
    paired: bool = True,
) -> Comparison | Drift:
    """Compares two runs, or the stored runs of two names, on the cases that they share.

    Cases that either run has in one group count as one piece of evidence. `group` names another column to
    group by. `on` names a scorer, or a part such as "json_fields.total", whose mean is compared in place of
    the pass rate. If `on` is a list, the result is about the first name, `means` has a comparison for each,
    and the verdict is "worse" if any of them is.

    With `paired=False`, it compares all of two runs that have different cases, such as two days of logs.

    Example:
        >>> from looplab import Case, compare, evaluate
        >>> cases = [Case(number, number * 2) for number in range(10)]
        >>> before = evaluate(lambda number: number**2, cases, save=False)
        >>> change = compare(before, evaluate(lambda number: number * 2, cases, save=False))
        >>> change.verdict, change.difference, len(change.improved)
        ('better', 0.8, 8)
    """
    old, new = as_run(before), as_run(after)
    if bool(old.look) != bool(new.look):
        raise LooplabError(
            f"Only one of {old.name!r} and {new.name!r} ran on sealed cases, so they share none."
        )
    if group is not None:
        new = new.grouped_by(group)
        old = old.grouped_by(group if has_column(old.cases, group) else None)
    if paired:
        return _paired_comparison(old, new, on)
    old.refuse_if_sealed()
    first, *others = names_in(on) or [""]
    if others:
        raise LooplabError("Runs that are not paired are compared on one mean at a time.")
    return Drift.of(old, new, first or None)


def _paired_comparison(old: Run, new: Run, on: _On) -> Comparison:
    groups = joined(new.groups, old.groups) if old.group or new.group else new.groups
    # An edit to a column that either run's scorers read is an edit to the case, unless it holds answers.
    answers = {column_key(run.output) for run in (old, new) if run.output}
    columns = tuple(
        name for name in {*old.columns_read, *new.columns_read} if column_key(name) not in answers
    )
    paired = pair(Scorecard.of(old, replace(old.scoring, columns=columns)), new, groups)
    if not paired.steps:
        raise LooplabError(
            f"{old.name!r} and {new.name!r} have no case in common to compare: {len(paired.added)} added, "
            f"{len(paired.removed)} removed, {len(paired.edited)} edited, "
            f"{len(paired.unfinished)} unfinished. For runs on different cases, use paired=False "
            "or --unpaired."
        )
    if not paired.scorer_changes:
        paired = replace(paired, scorer_changes=list(_undescribed_changes(old, new, paired)))
    asked = {}
    for name in names_in(on):
        change = _on_a_mean(old, new, paired, name)
        if change is None:
            raise LooplabError(f"{name} applies to no case that {old.name!r} and {new.name!r} share.")
        asked[name] = change
    if asked:
        first = next(iter(asked.values()))
        return replace(first, means=asked) if len(asked) > 1 else first
    graded = [name for name in new.scorers if name in old.scorers and name in (*old.graded, *new.graded)]
    means = {name: _on_a_mean(old, new, paired, name) for name in graded}
    return replace(
        _comparison(old, new, paired),
        means={name: one for name, one in means.items() if one},
        best_of=_best_of(new) if paired.difference > 0 else 1,
    )


def _best_of(run: Run) -> int:
    """How many versions were stored on these cases, if there are many and this one passes the most."""
    if run.number is None or run.look:
        return 1
    rates = store.rates_of_versions(store.store_path(), run.number, run.name)
    return len(rates) if len(rates) >= MANY_VERSIONS and run.pass_rate >= max(rates) else 1


def _undescribed_changes(old: Run, new: Run, paired: Pairing) -> Iterator[str]:
    """Changes of scorer that a comparison of the two runs' descriptions can't show."""
    # A scorer may read the state from a `setup`, which is not stored, unless it has also worked with none.
    reads_state = not any(run.setup_description == {} or run.output or run.rescored for run in (old, new))
    first_tries = {one.id: one for one in old.results if one.repeat == 0 and one.id in paired.steps}
    for name in new.scorers:
        descriptions = [run.scorer_descriptions.get(name, {}) for run in (old, new)]
        # Format 1 of the store kept only the scorers' names. Every built-in scorer then had its first rule.
        described = all(descriptions)
        if not described and any(_has_a_later_rule(one) for one in descriptions):
            yield f"the rule of {name} has changed since the older run was stored"
            continue
        older = [" ".join(one.values()) for one in descriptions if is_from_format_2(one)]
        # These scorers kept their rule version, since it changed only for cases that expect a list.
        is_affected = len(older) == 1 and re.search(_ANSWER_SCORER, older[0]) and "AnyOf" not in older[0]
        if is_affected and any(accepted_answers(one.expected, one.output) for one in first_tries.values()):
            yield f"{name} now reads an expected list as accepted answers, and did not in the older run"
            continue
        flips: Counter[int] = Counter()  # The net gain of each group, where only the verdict differs.
        for now in new.results:
            was = first_tries.get(now.id)
            if was is None or now.repeat or name not in was.scores or name not in now.scores:
                continue
            gain = bool(now.scores[name]) - bool(was.scores[name])
            if gain and _same_answer(was, now) and (not described or _same_effort(was, now)):
                flips[paired.groups[now.id]] += gain
        if described:  # Then a few such verdicts are a judge's luck.
            changed = sign_flip_p(list(flips.values())) < SIGNIFICANCE and not reads_state
        else:
            changed = bool(flips)
        if changed:
            yield f"{name} gave the same outputs other verdicts"


def _has_a_later_rule(description: Mapping[str, str]) -> bool:
    rules = [re.search(r", rule (\d+)$", part) for part in description.values()]
    return any(rule and int(rule[1]) > 1 for rule in rules)


def _same_answer(one: Result, other: Result) -> bool:
    """Whether two tries gave the same output by the same steps. An output of None says nothing."""

    def steps(result: Result) -> str:
        own = [span for span in result.trace if span.role == "system" and span.kind != "model"]
        return canonical([[span.kind, span.name, span.details] for span in own])

    same_output = one.output is not None and canonical(one.output) == canonical(other.output)
    return same_output and steps(one) == steps(other)


def _same_effort(one: Result, other: Result) -> bool:
    """Whether a scorer of speed or cost would find two tries the same."""
    was, now = (replace(result.usage("system"), seconds=0) for result in (one, other))
    return was == now and abs(one.seconds - other.seconds) < SAME_SECONDS


def _on_a_mean(old: Run, new: Run, paired: Pairing, scorer: str) -> Comparison | None:
    was, now = old.mean(scorer), new.mean(scorer)
    scored = paired.on_scores(was.shares, now.shares)
    if not scored.steps:
        return None
    length = now.scale.best - now.scale.worst
    low, high = sorted(end * length for end in scored.interval)
    return replace(
        _comparison(old, new, scored),
        difference=scored.difference * length,
        interval=(low, high),
        on=scorer,
        not_applicable=[
            case for case in new.cases if case.id in paired.steps and case.id not in scored.steps
        ],
    )


def _pairs_of(old: Run, new: Run, paired: Pairing) -> list[Pair]:
    was, now = old.worst_tries(), new.worst_tries()
    return [Pair(was[id_], now[id_], gain) for id_, gain in zip(paired.steps, paired.gains, strict=True)]


def _comparison(old: Run, new: Run, paired: Pairing) -> Comparison:
    pairs = _pairs_of(old, new, paired)
    cases = {case.id: case for run in (old, new) for case in run.cases if case.id not in paired.steps}
    return Comparison(
        before=old,
        after=new,
        improved=[one for one in pairs if one.gain > 0],
        regressed=[one for one in pairs if one.gain < 0],
        unchanged=[one for one in pairs if one.gain == 0],
        added=[cases[id_] for id_ in paired.added],
        removed=[cases[id_] for id_ in paired.removed],
        edited=[cases[id_] for id_ in paired.edited],
        unfinished=[cases[id_] for id_ in paired.unfinished],
        difference=paired.difference,
        interval=paired.interval,
        p_value=paired.p_value,
        groups=paired.group_count,
        scorer_changes=paired.scorer_changes,
    )
