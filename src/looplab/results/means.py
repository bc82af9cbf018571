"""A scorer's mean over a run, on the scorer's own scale."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from looplab.datatypes import UNIT_SCALE, LooplabError, Result, Scale
from looplab.display.words import counted, on_scale
from looplab.results.groups import Groups
from looplab.stats.estimates import interval_of_mean

Tries = Mapping[str, Sequence[Result]]  # By the case's id.


@dataclass(frozen=True, repr=False)
class Mean:
    """A scorer's mean `value`, and its 95% confidence `interval`.

    `shares` has the score of each case that the scorer applies to, from 0 for the worst to 1 for the best.
    """

    name: str
    shares: Mapping[str, float]
    scale: Scale
    groups: Groups

    @classmethod
    def of(
        cls, scorer: str, part: str | None, tries: Tries, repeats: int, scale: Scale, groups: Groups
    ) -> "Mean":
        by_case = ((id_, list(_shares_in(results, scorer, repeats, part))) for id_, results in tries.items())
        shares = {id_: math.fsum(some) / len(some) for id_, some in by_case if some}
        return cls(scorer if part is None else f"{scorer}.{part}", shares, scale, groups)

    @property
    def value(self) -> float | None:
        """None if the scorer applies to no case."""
        return self.scale.at(math.fsum(self.shares.values()) / len(self.shares)) if self.shares else None

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        if not self.shares:
            return None
        ends = interval_of_mean(list(self.shares.values()), [self.groups[id_] for id_ in self.shares])
        low, high = sorted(map(self.scale.at, ends))
        return low, high

    def __repr__(self) -> str:
        if self.value is None or self.interval is None:
            return f"{self.name} applies to no case"
        low, high = (on_scale(end, self.scale) for end in self.interval)
        parts = [f"95% confidence interval {low} to {high}"]
        if self.scale != UNIT_SCALE:
            parts.insert(0, f"from {self.scale.worst:g} at worst to {self.scale.best:g}")
        if len(self.shares) < len(self.groups):
            parts.append(f"applies to {counted(len(self.shares), 'case')}")
        return f"{self.name} mean {on_scale(self.value, self.scale)} ({'; '.join(parts)})"


def names_in(on: str | Sequence[str] | None) -> list[str]:
    """The scorers and parts that the option `on` names."""
    names = list(on) if isinstance(on, list | tuple) else [on]
    if on is not None and not all(isinstance(name, str) for name in names):
        raise LooplabError('on= takes a name or a list of names, such as "json_fields.total".')
    return list(dict.fromkeys(name for name in names if isinstance(name, str)))


def _shares_in(
    tries: Sequence[Result], scorer: str, repeats: int, part: str | None = None
) -> Iterator[float]:
    """Each try's score, from 0 to 1. A try that crashed or never ran has 0, so it can't lift a mean."""
    for result in tries:
        if scorer not in result.scores:
            if scorer not in result.not_applicable:
                yield 0.0
        elif part is None:
            yield result.scores[scorer].share
        elif part in result.scores[scorer].parts:
            yield result.scores[scorer].parts[part]
    yield from [0.0] * (repeats - len(tries))


def summary_of(tries: Tries, repeats: int, scales: Mapping[str, Scale]) -> dict[str, dict[str, float | None]]:
    def figures(scorer: str, part: str | None = None) -> dict[str, float | None]:
        scale = UNIT_SCALE if part else scales[scorer]
        by_case = [list(_shares_in(results, scorer, repeats, part)) for results in tries.values()]
        means = [math.fsum(shares) / len(shares) for shares in by_case if shares]
        values = [scale.at(share) for shares in by_case for share in shares]
        mean = scale.at(math.fsum(means) / len(means)) if means else None
        given = [one.scores[scorer] for results in tries.values() for one in results if scorer in one.scores]
        count = sum(part is None or part in score.parts for score in given)
        return {"mean": mean, "min": min(values, default=None), "count": count}

    scores = (item for results in tries.values() for result in results for item in result.scores.items())
    parts = dict.fromkeys((scorer, part) for scorer, score in scores for part in score.parts)
    return {scorer: figures(scorer) for scorer in scales} | {".".join(key): figures(*key) for key in parts}
