"""The results of one system on one set of cases."""

import math
import os
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from looplab import store
from looplab.cases.columns import listed
from looplab.datatypes import (
    UNIT_SCALE,
    Case,
    Description,
    Look,
    LooplabError,
    Result,
    Scale,
    ScoringSetup,
    Spending,
    TryError,
    Usage,
    total_cost,
)
from looplab.display.files import write_csv, write_report
from looplab.display.report import MOST_ROWS, Report, Reported
from looplab.display.words import counted, decimals_for, dollars, one_line, percent
from looplab.redaction import hide_in_cases, hide_in_error, hide_in_result, remember_settings
from looplab.results.costs import NO_CALLS_SEEN, Costs, may_cost
from looplab.results.fields import Field, field_table
from looplab.results.groups import (
    SMALLEST_SEALED_SLICE,
    By,
    Groups,
    Slices,
    check_group,
    columns_to_slice,
    grouping_note,
    groups_of,
    heading,
    slice_ids,
)
from looplab.results.means import Mean, summary_of
from looplab.stats import pass_at_k, pass_hat_k
from looplab.stats.estimates import estimate
from looplab.tracing.model_files import model_files_in

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

MOST_GAPS_NAMED = 3
MOST_FIELDS_NAMED = 5
NOTHING_CAPPED = (
    "No call from the system to a model was seen, so the spending cap covered nothing that it did. "
    "Calls through Model, or the openai and anthropic SDKs, are seen, unless another process makes them."
)


class Results(list[Result]):
    """A list of results that shows as a table."""

    def _repr_html_(self) -> str:
        return Report(counted(len(self), "result"), (), *result_table(self, 5 * MOST_ROWS)).html()


@dataclass(frozen=True, eq=False, repr=False)
class Run(Reported):
    """The results of one system on one set of cases, as `evaluate` returns them.

    Every rate is over all planned cases, so a case that raised or never ran counts as not passed.
    Print a run, or end a notebook's cell with it, to see its report.

    Example:
        >>> from looplab import Case, evaluate
        >>> run = evaluate(str.upper, [Case("a", "A"), Case("b", "C")], save=False)
        >>> run.pass_rate, run.passed, run.total
        (0.5, 1, 2)
        >>> [failure.output for failure in run.failures]
        ['B']
    """

    name: str
    dataset: str
    cases: Sequence[Case]
    results: Sequence[Result]
    scorers: Sequence[str]
    repeats: int = 1
    stopped: str | None = None
    number: int | None = None
    cost_usd: float | None = 0.0  # Also of calls whose try gave no result. None if a price is unknown.
    _: KW_ONLY
    unanswered: int = 0  # Requests that were sent and got no answer. With any, the cost is a lower bound.
    live_calls: int = 0  # The calls behind `cost_usd`.
    discarded: int = 0  # Tries that were thrown away and made again, because a provider failed to answer.
    max_cost_usd: float | None = None
    group: str | None = None
    output: str | None = None  # The column of stored answers, where no system ran.
    scorer_descriptions: Mapping[str, Description] = field(default_factory=dict)
    columns_read: tuple[str, ...] = ()
    setup_description: Description | None = None
    declared_scales: Mapping[str, Sequence[float]] = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)
    rescored: bool = False
    look: Look | None = None  # Only for a run on sealed cases.
    earlier_cost_usd: float | None = 0.0  # The part of the cost that was paid before this run.

    @classmethod
    def of(cls, stored: store.StoredRun, number: int | None) -> "Run":
        plan = stored.plan
        now, earlier = stored.spending, plan.earlier_spending
        return cls(
            plan.name,
            plan.dataset,
            plan.cases,
            Results(stored.results[key] for key in sorted(stored.results)),
            tuple(plan.scoring.scorers),
            plan.repeats,
            stored.stopped,
            number,
            total_cost([now.cost_usd, earlier.cost_usd]),
            unanswered=now.unanswered + earlier.unanswered,
            live_calls=now.calls + earlier.calls,
            discarded=stored.discarded,
            max_cost_usd=plan.max_cost_usd,
            group=plan.group,
            output=plan.output,
            scorer_descriptions=plan.scoring.scorers,
            columns_read=plan.scoring.columns,
            setup_description=plan.scoring.setup,
            declared_scales=plan.scales,
            tags=plan.tags,
            rescored=plan.rescored,
            look=plan.look,
            earlier_cost_usd=earlier.cost_usd,
        )

    @property
    def scoring(self) -> ScoringSetup:
        return ScoringSetup(
            {name: self.scorer_descriptions.get(name, {}) for name in self.scorers},
            self.columns_read,
            self.setup_description,
        )

    @cached_property
    def groups(self) -> Groups:
        """The number of each case's group, by the case's id."""
        return groups_of(self.cases, self.group)

    def grouped_by(self, column: str | None) -> "Run":
        """The same run, where cases with one value in this column count as one piece of evidence.

        run.grouped_by("document").interval
        """
        check_group(self.cases, column)
        return replace(self, group=column)

    @cached_property
    def tries(self) -> dict[str, list[Result]]:
        """Each planned case's results, by its id."""
        tries: dict[str, list[Result]] = {case.id: [] for case in self.cases}
        for result in self.results:
            tries[result.id].append(result)
        return tries

    @cached_property
    def passes(self) -> dict[str, int]:
        """How many of each case's tries passed, by its id."""
        passes = dict.fromkeys((case.id for case in self.cases), 0)
        for result in self.results:
            passes[result.case.id] += result.passed
        return passes

    def worst_tries(self) -> dict[str, Result]:
        """The worst try at each case that has one, by the case's id."""
        chosen: dict[str, Result] = {}
        for result in self.results:
            chosen[result.id] = worst_try([chosen[result.id], result]) if result.id in chosen else result
        return chosen

    @property
    def total(self) -> int:
        """How many cases were planned."""
        return len(self.cases)

    @property
    def passed(self) -> int:
        """How many cases passed all their tries."""
        return sum(passes == self.repeats for passes in self.passes.values())

    @property
    def errors(self) -> int:
        """How many cases had an error in any try."""
        return len({result.id for result in self.results if result.error is not None})

    @property
    def complete(self) -> bool:
        """Whether every planned try has a result. If not, `stopped` may say why."""
        return len(self.results) == self.total * self.repeats

    @property
    def pass_rate(self) -> float:
        """The share of all planned tries that passed, from 0 to 1."""
        return sum(self.passes.values()) / (self.total * self.repeats)

    @property
    def nothing_but_errors(self) -> bool:
        return bool(self.results) and all(result.error is not None for result in self.results)

    @cached_property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval of the pass rate, as (low, high)."""
        shares = [passes / self.repeats for passes in self.passes.values()]
        return estimate(shares, list(self.groups.values())).interval

    @property
    def most_k(self) -> int:
        """The largest k for pass_at_k and pass_hat_k."""
        return min(tries for _, tries in self._tasks)

    def pass_at_k(self, k: int) -> float:
        """pass@k: the probability that at least one of k tries at a case passes.

        evaluate(bot, cases, repeats=5).pass_at_k(3)
        """
        return math.fsum(pass_at_k(passes, tries, k) for passes, tries in self._tasks) / len(self._tasks)

    def pass_hat_k(self, k: int) -> float:
        """pass^k: the probability that all of k tries at a case pass.

        In a run with no repeats, such as a log, the cases of a named group count as the tries at one task.

        evaluate(bot, cases, repeats=5).pass_hat_k(3)
        evaluate(None, logs, scorers=[solved], group="task").pass_hat_k(3)
        """
        return math.fsum(pass_hat_k(passes, tries, k) for passes, tries in self._tasks) / len(self._tasks)

    @cached_property
    def _tasks(self) -> list[tuple[int, int]]:
        """The passes and the tries at each task. A task is a case, or a named group if nothing repeats."""
        if self.repeats > 1 or self.group is None:
            return [(passes, self.repeats) for passes in self.passes.values()]
        passes: Counter[int] = Counter()
        for id_, group in self.groups.items():
            passes[group] += self.passes[id_]
        return [(passes[group], size) for group, size in Counter(self.groups.values()).items()]

    @property
    def warnings(self) -> list[str]:
        """What to know before trusting this run, such as a spending cap that saw no call."""
        found = []
        calls = [span for result in self.results for span in result.trace if span.kind == "model"]
        own = [call for call in calls if call.role == ("scorer" if self.output else "system")]
        if self.max_cost_usd is not None and self.results and not (own or self.rescored):
            found.append(NOTHING_CAPPED)
        for name, files in model_files_in(calls).items():
            if len(files) > 1:
                found.append(f"Several models answered as {name}: {', '.join(sorted(files))}.")
        return found + self._warnings_about_tries()

    def _warnings_about_tries(self) -> list[str]:
        found = []
        if self.discarded:
            found.append(
                f"Tries thrown away and made again, since a request got no answer: {self.discarded:,}. "
                "If the server that failed is part of your system, the pass rate is too high."
            )
        gaps = [(one.id, span.name) for one in self.results for span in one.trace if span.kind == "gap"]
        if not gaps:
            return found
        names = list(dict.fromkeys(one_line(name, 120) for _, name in gaps))
        more = f"; and {len(names) - MOST_GAPS_NAMED:,} more" if len(names) > MOST_GAPS_NAMED else ""
        cases = counted(len({id_ for id_, _ in gaps}), "case")
        return [*found, f"The trace is incomplete for {cases}: {'; '.join(names[:MOST_GAPS_NAMED])}{more}."]

    def usage(self, role: str | None = None) -> Usage:
        """Totals for the results' calls to models: all, or those of a "system", "scorer" or "customer".

        run.usage("scorer").input_tokens
        """
        return Usage.of((span for result in self.results for span in result.trace), role)

    @property
    def failures(self) -> Results:
        """One result for each case that ran and did not pass, errors included."""
        self.refuse_if_sealed()
        return self.not_passed()

    def refuse_if_sealed(self) -> None:
        if self.look:
            raise LooplabError(
                f"{self.name} ran on sealed cases, so it gives totals and never a case. "
                "Read the failures on your dev cases."
            )

    def not_passed(self) -> Results:
        """The same as `failures`, except that a run on sealed cases gives placeholders."""
        shown = self.worst_tries()
        return Results(
            shown[case.id] for case in self.cases if case.id in shown and not shown[case.id].passed
        )

    def summary(self) -> dict[str, dict[str, float | None]]:
        """Each scorer's "mean", "min" and "count". An error counts as the worst score.

        run.summary()["token_f1"]["min"]
        run.summary()["json_fields.total"]["mean"]  # One part of a score.
        """
        return summary_of(self.tries, self.repeats, self.scales)

    def mean(self, scorer: str) -> Mean:
        """The mean of one scorer, or of one part of it, with its `value` and its 95% confidence `interval`.

        run.mean("token_f1").value
        run.mean("json_fields.total").interval
        """
        if scorer in self.scorers:
            return Mean.of(scorer, None, self.tries, self.repeats, self.scales[scorer], self.groups)
        if scorer not in self.parts:
            known = listed([*self.scorers, *self.parts], 50)
            raise LooplabError(f"{self.name} has no scorer {scorer!r}. It has {known}.")
        return Mean.of(*self.parts[scorer], self.tries, self.repeats, UNIT_SCALE, self.groups)

    @cached_property
    def parts(self) -> dict[str, tuple[str, str]]:
        """Each part's scorer and own name, by its full name, such as "json_fields.total"."""
        scores = (item for result in self.results for item in result.scores.items() if item[1].parts)
        found = dict.fromkeys((name, part) for name, score in scores for part in score.parts)
        return {".".join(names): names for names in found}

    def by_field(self, scorer: str | None = None) -> Slices[Field]:
        """The precision and recall of each field that `json_fields` scored. Name the scorer if two did.

        run.by_field()  # Shows a table, with the worst field first.
        run.by_field()["items.price"].recall
        """
        tables = self._field_tables
        if scorer is None and len(tables) == 1:
            (scorer,) = tables
        if self.nothing_but_errors:
            raise LooplabError(f"Every case had an error, so no field was scored: {self.results[0].error}")
        if scorer is None or scorer not in tables:
            advice = f"Name one of {listed(list(tables))}" if tables else "No case was scored by json_fields"
            raise LooplabError(f"by_field needs one scorer that counts fields. {advice}.")
        return tables[scorer]

    @cached_property
    def _field_tables(self) -> dict[str, Slices[Field]]:
        with_parts = dict.fromkeys(scorer for scorer, _ in self.parts.values())
        tables = {name: field_table(name, self.cases, self.tries, self.repeats) for name in with_parts}
        return {name: table for name, table in tables.items() if table}

    @cached_property
    def scales(self) -> dict[str, Scale]:
        seen = {name: score.scale for result in self.results for name, score in result.scores.items()}
        return {
            name: Scale(*seen.get(name, self.declared_scales.get(name, UNIT_SCALE))) for name in self.scorers
        }

    @cached_property
    def graded(self) -> list[str]:
        """The scorers whose mean is worth showing. That is all, unless a lone scorer's is the pass rate."""
        if len(self.scorers) != 1:
            return list(self.scorers)
        (name,) = self.scorers
        scores = (one.scores[name] for one in self.results if name in one.scores)
        only_verdicts = self.scales[name] == UNIT_SCALE and all(one.share == bool(one) for one in scores)
        always_applies = not any(one.not_applicable for one in self.results)
        return [] if only_verdicts and always_applies else [name]

    @cached_property
    def costs(self) -> Costs:
        """What the system takes for one case, in money, tokens and time."""
        return Costs.of(self.results)

    @property
    def calls(self) -> int:
        """How many calls to models were answered or replayed, also in tries that gave no result."""
        used = self.usage()
        return max(used.calls, self.live_calls + used.replayed)

    @property
    def spent(self) -> str:
        """`cost_usd` in words, such as "$0.25", "at least $0.25", "unknown" or "no model calls seen"."""
        traced = [span for result in self.results for span in result.trace if may_cost(span)]
        if self.cost_usd == 0 and not (traced or self.live_calls or self.unanswered):
            return NO_CALLS_SEEN
        unanswered = self.unanswered or any(span.unanswered for span in traced)
        return dollars(self.cost_usd, at_least=bool(unanswered))

    def by(self, column: By) -> "Slices[Run]":
        """A run for each value of a `meta` column, of "expected", or of a function of the case.

        run.by("channel")  # Shows a table, with the worst slice first.
        run.by("channel")["chat"].failures
        """
        parts = {value: self.only(ids) for value, ids in slice_ids(self.cases, column).items()}
        rows = [
            [
                value,
                self._percent(part.pass_rate),
                f"{part.passed:,} of {part.total:,}",
                " to ".join(map(self._percent, part.interval)),
            ]
            for value, part in sorted(parts.items(), key=lambda item: item[1].pass_rate)
        ]
        header = [heading(column), "pass rate", "passed", "95% confidence interval"]
        title = f"{self.name} by {heading(column)}"
        if self.look:
            title += f" ({self.look}; only slices of {SMALLEST_SEALED_SLICE} cases or more)"
        return Slices(parts, title, header, rows)

    def only(self, ids: Container[str]) -> "Run":
        """The part of this run that is about the cases with these ids.

        after.only({failure.id for failure in before.failures})
        """
        cases = tuple(case for case in self.cases if case.id in ids)
        if len(cases) == self.total:
            return replace(self, number=None)
        if self.look and len(cases) < SMALLEST_SEALED_SLICE:
            self.refuse_if_sealed()
        results = Results(result for case in cases for result in self.tries[case.id])
        paid = Spending.of(span for result in results for span in result.trace)
        part = replace(self, cases=cases, results=results, number=None, discarded=0, earlier_cost_usd=0.0)
        return replace(part, cost_usd=paid.cost_usd, unanswered=paid.unanswered, live_calls=paid.calls)

    def to_frame(self) -> "pandas.DataFrame":
        """A pandas table with a row for each try, and columns for its scores and its case's `meta`.

        run.to_frame().sort_values("seconds")
        """
        import pandas

        return pandas.DataFrame(self._records())

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Writes the table of `to_frame` for a spreadsheet. Text that looks like a formula stays text.

        run.to_csv("results.csv")
        """
        write_csv(path, self._records())

    def to_html(self, path: str | os.PathLike[str], *, by: Sequence[str] | str | None = None) -> None:
        """Writes the report as one web page that needs nothing else. `by` names the columns to slice by.

        run.to_html("report.html", by=["channel"])
        """
        write_report(path, self.web_page(by))

    def web_page(self, by: Sequence[str] | str | None, gate: tuple[bool, Report] | None = None) -> str:
        """The HTML of `to_html`. `gate` is a gate's decision and its report, to go at the top."""
        from looplab.display import page

        rate, low, high = (self._percent(share) for share in (self.pass_rate, *self.interval))
        verdict = f"{self.name} passes {rate} of {counted(self.total, 'case')}. "
        if self.complete:
            verdict += f"On more cases like them, expect {low} to {high}."
        else:
            verdict += "It is incomplete, and cases that did not run count as failed."
        title, decision = self.name, []
        if gate:
            passed, gate_report = gate
            word = "passed" if passed else "failed"
            title, decision = f"{self.name}: gate {word}", [page.section("", gate_report.markup(), look=word)]
        columns = columns_to_slice(self.cases, by, self.output)
        return page.page_html(
            title,
            *decision,
            page.verdict(verdict),
            page.result_section(self._chart_of_scorers(), self.report()),
            page.section("Fields", *(table.report().markup() for table in self._field_tables.values())),
            page.section("Slices", *(self.by(column).report().markup() for column in columns)),
            page.cost_section([(self.name, self.costs.shown(), self.spent)]),
            page.failure_section("Failures", () if self.look else self.failures),
        )

    def _chart_of_scorers(self) -> "Figure":
        """A bar for the pass rate, and under it one for each scorer if there are several."""
        from looplab.display.charts import Bar, rate_rows

        bars = [Bar("pass rate", self.pass_rate, self.interval, self.rate_in_words, self.complete)]
        if len(self.scorers) > 1:
            for name in self.scorers:
                shares = [
                    sum(_passes_scorer(one, name) for one in tries) / self.repeats
                    for tries in self.tries.values()
                ]
                rate, interval = estimate(shares, list(self.groups.values()))
                bars.append(Bar(f"{name} alone", rate, interval, self._percent(rate), self.complete))
        return rate_rows(bars, f"{self.name} passes {self.rate_in_words}")

    @property
    def rate_in_words(self) -> str:
        return self._percent(self.pass_rate) + ("" if self.complete else " (incomplete)")

    def _percent(self, rate: float) -> str:
        return percent(rate, decimals_for(self.total))

    def _records(self) -> list[dict[str, Any]]:
        self.refuse_if_sealed()
        records = []
        used_models = self.usage().calls
        for case in self.cases:
            tries = {result.repeat: result for result in self.tries[case.id]}
            for repeat in range(self.repeats):
                result = tries.get(repeat) or Result(
                    case, None, {}, (TryError("system", "not run"),), 0.0, repeat
                )
                record = {"id": case.id, **({"repeat": repeat} if self.repeats > 1 else {})}
                record |= {part: getattr(result, part) for part in _RECORD_PARTS}
                if used_models:
                    used = asdict(result.usage())
                    record |= {"model_seconds": used.pop("seconds"), **used}
                scores = dict.fromkeys(self.scorers) | _values(result)
                for prefix, extra in (("score", scores), ("meta", case.meta)):
                    record |= {f"{prefix}.{key}" if key in record else key: extra[key] for key in extra}
                records.append(record)
        return records

    def report(self) -> Report:
        low, high = map(self._percent, self.interval)
        count = f"{self.passed:,} of {self.total:,}"
        if self.repeats > 1:
            count += f" passed all {self.repeats} tries"
        headline = f"{self.name} pass rate {self._percent(self.pass_rate)} ({count}"
        headline += f"; 95% confidence interval {low} to {high})"
        failures = self.not_passed()
        notes = [f"Sealed cases: {self.look}"] if self.look else []
        if not self.complete:
            unfinished = sum(len(tries) < self.repeats for tries in self.tries.values())
            notes.append(
                f"INCOMPLETE: {self.stopped or 'it crashed, or is still running'}. "
                f"{counted(unfinished, 'case')} did not finish, and count as not passed."
            )
        if failures:
            wrong = counted(len(failures) - self.errors, "wrong answer")
            notes.append(f"{wrong}, {counted(self.errors, 'error')}")
        notes += [repr(self.mean(name)) for name in self.graded]
        notes += self._field_notes()
        notes += grouping_note(self.total, len(set(self.groups.values())), self.group)
        k = self.most_k
        # In a log, a group may be tries at one task. In a live run with no repeats, it is different cases.
        if k > 1 and (self.repeats > 1 or self.output):
            once, always = self._percent(self.pass_at_k(k)), self._percent(self.pass_hat_k(k))
            notes.append(f"At least once (pass@{k}) {once}; every time (pass^{k}) {always}")
        notes += self._usage_notes()
        notes += [f"Warning: {warning}" for warning in self._warnings_about_tries()]
        if self.look:
            return Report(headline, notes)
        # Errors come first, since they must be fixed before those cases' answers can be judged.
        failures.sort(key=lambda result: result.error is None)
        return Report(headline, notes, *result_table(failures, MOST_ROWS))

    def _field_notes(self) -> list[str]:
        notes = []
        for table in self._field_tables.values():
            report = table.report()
            notes.append(f"{report.headline}:")
            for name, precision, recall in report.rows[:MOST_FIELDS_NAMED]:
                notes.append(f"  {one_line(name, 40)}: precision {precision}, recall {recall}")
            if len(table) > MOST_FIELDS_NAMED:
                notes.append(f"  and {len(table) - MOST_FIELDS_NAMED:,} more, which by_field() gives")
        return notes

    def _usage_notes(self) -> list[str]:
        if self.spent == NO_CALLS_SEEN:
            return []
        used, calls = self.usage(), self.calls
        tokens, timed = "tokens unknown", "time unknown"
        if used.calls and used.input_tokens is not None and used.output_tokens is not None:
            tokens = f"{used.input_tokens:,} tokens in, {used.output_tokens:,} out"
        if used.seconds or (used.calls and not self.output):  # A chat log has no times.
            timed = f"{used.seconds:,.1f} s" + (" as recorded" if used.replayed else "")
        count = f"{counted(calls, 'model call')}, {used.replayed:,} replayed"
        notes = [f"{count}; {tokens}; {timed}; spent: {self.spent}"]
        if calls > used.calls:
            notes.append(
                f"Calls that belong to no result, as in a try that was cut short or thrown away: "
                f"{calls - used.calls:,}. They count in what was spent, but not in the tokens or the time."
            )
        if used.replayed_cost_usd:
            notes.append(
                f"The replayed calls would have cost {dollars(used.replayed_cost_usd)}. "
                f"The system's cost for one case: {self.costs.cost_in_words}"
            )
        if self.earlier_cost_usd:
            notes.append(f"Of that, {dollars(self.earlier_cost_usd)} was spent earlier, on the answers.")
        if self.unanswered:
            notes.append(
                f"{counted(self.unanswered, 'request')} got no answer, and may be billed all the same."
            )
        for who, part in (("Scorers", self.usage("scorer")), ("Customers", self.usage("customer"))):
            if part.calls:
                spent = dollars(part.cost_usd, at_least=bool(part.unanswered))
                notes.append(f"{who} made {part.calls:,} of the calls, and spent: {spent}")
        if used.cut_off:
            notes.append(f"{used.cut_off:,} of the replies were cut off at the token limit.")
        return notes


_RECORD_PARTS = ("input", "expected", "output", "passed", "error", "reason", "seconds")


def _values(result: Result) -> dict[str, float]:
    values = {name: score.value for name, score in result.scores.items()}
    for name, score in result.scores.items():
        values |= {f"{name}.{part}": value for part, value in score.parts.items()}
    return values


def _passes_scorer(result: Result, scorer: str) -> bool:
    return bool(result.scores.get(scorer)) or scorer in result.not_applicable


def worst_try(tries: Iterable[Result]) -> Result:
    """A try with an error if there is one, or else one that failed, or else the first."""
    return min(tries, key=lambda result: (result.error is None, result.passed))


def result_table(results: Sequence[Result], most: int) -> tuple[list[str], list[list[Any]], str]:
    shown = results[:most]
    # If `exact` is the only scorer, the expected value beside the output is explanation enough.
    explain = any(result.error or list(result.scores) != ["exact"] for result in shown)
    header = ["input", "expected", "output", *(["why"] if explain else [])]
    rows = [[result.input, result.expected, result.output, result.reason][: len(header)] for result in shown]
    return header, rows, f"The first {most} of {len(results):,}:" if len(results) > most else ""


def as_run(run: Run | str | int) -> Run:
    return run if isinstance(run, Run) else load_run(run)


def load_run(name: str | int) -> Run:
    """Opens the latest stored run of this name. 3 or "@3" is the run numbered 3 in `looplab runs`.

    Example:
        evaluate(bot, cases, name="v1")
        run = load_run("v1")  # Later, in any script or notebook in the same folder.
    """
    path = store.store_path()
    number = store.find_run(path, name if isinstance(name, str) else f"@{name}")
    if number is None:
        names = list(dict.fromkeys(entry.name for entry in store.list_runs(path)))
        known = f"The latest are {', '.join(map(repr, names[:10]))}." if names else "It holds no runs yet."
        raise LooplabError(f"There is no run {name!r} in {path.parent}. {known}")
    return read_run(path, number)


def read_run(path: Path, number: int) -> Run:
    stored = store.read_run(path, number)
    return Run.of(_without_secrets(stored) if stored.plan.system is None else stored, number)


def _without_secrets(stored: store.StoredRun) -> store.StoredRun:
    """Hides secrets in a run from format 1 of the store, which kept whatever an error said."""
    remember_settings()
    cases = hide_in_cases(stored.plan.cases)
    results = {key: replace(hide_in_result(one), case=cases[key[0]]) for key, one in stored.results.items()}
    stopped = stored.stopped and hide_in_error(stored.stopped)
    return replace(stored, plan=replace(stored.plan, cases=cases), results=results, stopped=stopped)
