"""What the widgets with a pass mark show."""

from collections.abc import Iterator, Sequence


def nearest_mistakes(
    scores: Sequence[float], labels: Sequence[bool], mark: float, each: int
) -> Iterator[tuple[str, int]]:
    """The kind and place of the false passes, then the false fails, that are nearest to the mark."""
    nearest_first = sorted(range(len(scores)), key=lambda at: abs(scores[at] - mark))
    for kind, label in (("false pass", False), ("false fail", True)):
        wrong = [at for at in nearest_first if labels[at] == label != (scores[at] >= mark)]
        yield from ((kind, at) for at in wrong[:each])
