"""Finds what a cue points at. docs/writing-a-lesson.md lists the kinds of cue."""

from collections.abc import Sequence
from dataclasses import replace

from looplab import LooplabError
from video.parts import Part
from video.shots import Chart, Listing, Prediction, Prose, Shot


def find(cues: Sequence[str], parts: list[Part], start: int) -> tuple[int, Shot]:
    """The first part from `start` on that has all the cues, since a video goes down the notebook."""
    for at in range(start, len(parts)):
        if shot := _joined([_in_part(cue, parts[at]) for cue in cues]):
            return at, shot
    wanted = " with ".join(map(repr, cues))
    if any(_joined([_in_part(cue, part) for cue in cues]) for part in parts[:start]):
        raise LooplabError(f"{wanted} is above the cue before it. A video only goes down the notebook.")
    rule = " The cues of one line must all be in one cell's code, or all in its output." * (len(cues) > 1)
    raise LooplabError(f"{wanted} is not there.{rule}")


def span(cue: str, lines: Sequence[str]) -> range:
    """The lines that `piece`, `first .. last` or `def name` stands for. It is empty if they are not there."""
    first_piece, _, last_piece = (" ".join(piece.split()) for piece in cue.partition(" .. "))
    spaced = [" ".join(line.split()) for line in lines]
    first = next((at for at, line in enumerate(spaced) if first_piece in line), len(lines))
    last = next((at for at in range(first, len(lines)) if last_piece in spaced[at]), None)
    if last is None:
        return range(0)
    if (last_piece or first_piece).startswith("def "):
        last = _end_of_function(lines, last)
    return range(first, last + 1)


def _joined(shots: list[Shot | None]) -> Shot | None:
    """One shot in which the lines of all of them are marked, if they show the same thing."""
    first = shots[0]
    if not isinstance(first, Listing | Prose):
        return first if len(shots) == 1 else None
    alike = [
        one for one in shots if isinstance(one, Listing | Prose) and replace(one, lit=first.lit) == first
    ]
    lit = tuple(sorted({line for one in alike for line in one.lit}))
    return replace(first, lit=lit) if len(alike) == len(shots) else None


def _in_part(cue: str, part: Part) -> Shot | None:
    content = part.content
    if cue.startswith("chart "):
        charts = [content] if isinstance(content, Chart) else part.charts
        return next((chart for chart in charts if cue.removeprefix("chart ") in chart.about), None)
    if cue.startswith("? ") != part.is_markdown:
        return None
    piece = cue[2:] if cue.startswith(("? ", "> ")) else cue
    if isinstance(content, Prediction):
        return content if piece in content.question else None
    if isinstance(content, Prose) and (lit := span(piece, content.lines)):
        return replace(content, lit=tuple(lit) if len(content.lines) > 1 else ())
    if isinstance(content, Listing):
        has_run = cue.startswith("> ") or content.has_run
        lit = span(piece, [row.text for row in content.output] if has_run else content.code)
        return replace(content, has_run=has_run, lit=tuple(lit)) if lit else None
    return None


def _end_of_function(lines: Sequence[str], start: int) -> int:
    end, indent = start, len(lines[start]) - len(lines[start].lstrip())
    for at in range(start + 1, len(lines)):
        if lines[at][: indent + 1].strip(" )"):
            break
        end = at if lines[at] else end
    return end
