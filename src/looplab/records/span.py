"""One step of a trace."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Span:
    """One timed step inside an attempt. A cost of None means that the price is unknown."""

    kind: str
    name: str
    seconds: float
    cost_usd: float | None = 0.0
    details: Mapping[str, Any] = field(default_factory=dict)
