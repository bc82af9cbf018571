"""One step of a trace."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Span:
    """One timed step inside an attempt. A cost of None means that the price is unknown.

    Spans are numbered as they start, and `parent` is the number of the one that this ran inside.
    `start` is seconds into the attempt, on a clock where a replayed reply takes its recorded time.
    """

    kind: str
    name: str
    seconds: float
    cost_usd: float | None = 0.0
    details: Mapping[str, Any] = field(default_factory=dict)
    number: int = 0
    parent: int | None = None
    start: float = 0.0
