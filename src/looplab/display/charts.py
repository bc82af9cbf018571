"""The colours and frame that all charts share, and the library's charts. This imports matplotlib."""

import io
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator, PercentFormatter

from looplab.display.words import one_line, visible

# Okabe and Ito's colours, which stay apart under every common colour blindness.
BLUE, ORANGE, GREEN, RED, SKY, PURPLE = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7"
GREY, INK, PALE_BLUE = "#999999", "#222222", "#CFE5F3"
MOST_IN_A_LEGEND = 14


class Chart(Figure):
    """A figure that draws itself in a notebook, once, and needs no pyplot or screen."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()

    def __repr__(self) -> str:
        """The title, then the numbers on the chart, for a reader who cannot see the picture."""
        texts = [text.get_text() for axes in self.axes for text in axes.texts if text.get_text()]
        return f"Chart: {' '.join(self.get_suptitle().split())}\n{' | '.join(texts)}".rstrip()


def label(text: object, width: int = 60) -> str:
    """One line of text for a chart. Unescaped, matplotlib would draw "$5 or $6" as mathematics."""
    return one_line(text, width).replace("$", r"\$")


def new_chart(
    title: str, xlabel: str = "", ylabel: str = "", *, size: tuple[float, float] = (7.2, 3.9)
) -> tuple[Chart, Axes]:
    figure = Chart(figsize=size, dpi=100, facecolor="white")
    figure.set_layout_engine("constrained", w_pad=0.12, h_pad=0.08)
    lines = textwrap.fill(visible(title), int(size[0] * 9.5)).replace("$", r"\$")
    figure.suptitle(lines, x=0.015, ha="left", fontsize=12, fontweight="bold", color=INK)
    axes = figure.subplots()
    axes.set(xlabel=label(xlabel, 100), ylabel=label(ylabel, 100), axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    return figure, axes


@dataclass(frozen=True)
class Bar:
    name: str
    rate: float
    interval: tuple[float, float]
    text: str
    complete: bool = True


def rate_bars(groups: dict[str, Sequence[Bar]], title: str, xlabel: str) -> Chart:
    """A bar chart of rates. Each group has its own colour, and the groups' bars stand side by side."""
    names = [bar.name for bar in max(groups.values(), key=len)]
    figure, axes = new_chart(title, xlabel, "Pass rate, with 95% confidence interval")
    width = (0.6 if len(groups) == 1 else 0.8) / len(groups)
    palette = (SKY, ORANGE, GREEN, PURPLE, GREY)
    colours = {group: palette[index % len(palette)] for index, group in enumerate(groups)}
    for index, (group, bars) in enumerate(groups.items()):
        for place, bar in enumerate(bars):
            x = place + (index - (len(groups) - 1) / 2) * width
            axes.bar(x, bar.rate, width * 0.94, color=colours[group], hatch="" if bar.complete else "//")
            axes.plot([x, x], bar.interval, color=INK, linewidth=1.2, marker="_", markersize=8)
            # The number goes at the bar's foot if it fits. On top, it could be read as the interval's end.
            y = 0.03 if bar.interval[0] > 0.095 else bar.interval[1] + 0.02
            axes.text(x, y, bar.text, ha="center", color=INK, fontweight="bold")
    ticks = [textwrap.fill(label(name, 40), max(8, 70 // len(names))) for name in names]
    axes.set_xticks(range(len(names)), ticks)
    axes.set(ylim=(0, 1.06), yticks=[0, 0.25, 0.5, 0.75, 1])
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", color="#EEEEEE")
    if len(groups) > 1:
        keys = [Patch(color=colour, label=label(group)) for group, colour in colours.items()]
        figure.legend(handles=keys, loc="outside lower center", ncols=min(3, len(keys)), frameon=False)
    return figure


def rate_rows(bars: Sequence[Bar], title: str) -> Chart:
    figure, axes = new_chart(
        title, "Passed, with 95% confidence interval", size=(7.2, 1.2 + 0.45 * len(bars))
    )
    for y, bar in enumerate(bars):
        axes.barh(y, bar.rate, 0.6, color=PALE_BLUE if y else SKY, hatch="" if bar.complete else "//")
        axes.plot(bar.interval, [y, y], color=INK, linewidth=1.2, marker="|", markersize=8)
        axes.text(1.02, y, bar.text, va="center", color=INK, fontweight="bold")
    axes.set_yticks(range(len(bars)), [label(bar.name, 24) for bar in bars])
    axes.set(xlim=(0, 1), ylim=(len(bars) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def daily_lines(
    panels: Mapping[str, Sequence[tuple[date, float, Sequence[float]]]], title: str, xlabel: str
) -> Chart:
    """A panel for each figure, with a point and an interval for each day. The first panel holds rates."""
    figure, top = new_chart(title, size=(7.2, 1.6 + 2 * len(panels)))
    grid = figure.add_gridspec(len(panels), 1)
    top.set_subplotspec(grid[0])
    for row, (name, days) in enumerate(panels.items()):
        axes = figure.add_subplot(grid[row], sharex=top) if row else top
        places, colour = [day.toordinal() for day, _, _ in days], ORANGE if row else BLUE
        axes.plot(places, [value for _, value, _ in days], color=colour, marker="o", markersize=4)
        lows, highs = zip(*(interval for _, _, interval in days), strict=True)
        axes.vlines(places, lows, highs, color=colour, linewidth=1.2)
        axes.set(ylabel=name, ylim=(0, 1.1 * max(highs) or 1) if row else (0, 1.04))
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(GREY)
        axes.grid(axis="y", color="#EEEEEE")
    top.yaxis.set_major_formatter(PercentFormatter(1))
    first, last = top.dataLim.intervalx
    top.set_xlim(first - 0.5, last + 0.5)
    top.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    top.xaxis.set_major_formatter(lambda day, _: date.fromordinal(int(day)).isoformat())
    axes.set_xlabel(xlabel)
    return figure


@dataclass(frozen=True)
class Point:
    name: str
    x: float
    rate: float
    interval: tuple[float, float]
    highlighted: bool


def rate_points(points: Sequence[Point], title: str, xlabel: str, blue: str) -> Chart:
    """A scatter plot of rates. Points often lie close together, so a legend holds their names."""
    figure, axes = new_chart(title, xlabel, "Pass rate, with 95% confidence interval", size=(7.2, 4.2))
    keys = []
    for number, point in enumerate(points, 1):
        colour = BLUE if point.highlighted else GREY
        axes.plot([point.x, point.x], point.interval, color=colour, linewidth=1.2, marker="_", zorder=1)
        axes.scatter(point.x, point.rate, s=190, color=colour, edgecolors="white", zorder=2, clip_on=False)
        axes.text(
            point.x, point.rate, str(number), ha="center", va="center_baseline", color="white", fontsize=9
        )
        keys.append(Patch(color=colour, label=f"{number}  {label(point.name, 24)}, {point.rate:.0%}"))
    axes.set(xlim=(0, 1.1 * max(point.x for point in points) or 1), ylim=(0, 1.04))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.locator_params(axis="x", nbins=5)
    axes.grid(color="#EEEEEE")
    figure.legend(
        handles=keys[:MOST_IN_A_LEGEND],
        loc="outside right center",
        frameon=False,
        title=f"Blue: {blue}",
    )
    return figure


def verdict_grid(
    rows: Sequence[tuple[str, Sequence[float | None]]], columns: Sequence[str], title: str, xlabel: str
) -> Chart:
    """A grid with a row for each case and a column for each version. A cell is a share of passing tries."""
    figure, axes = new_chart(title, xlabel, size=(7.2, 1.5 + 0.25 * len(rows)))
    for y, (_, shares) in enumerate(rows):
        for x, share in enumerate(shares):
            before = shares[x - 1] if x else None
            colour, symbol, ink = _cell_look(share, changed=before is not None and before != share)
            axes.add_patch(Rectangle((x - 0.47, y - 0.44), 0.94, 0.88, color=colour, linewidth=0))
            axes.text(x, y, symbol, ha="center", va="center", color=ink, fontsize=10)
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    axes.set_xticks(range(len(columns)), [textwrap.fill(label(name, 40), 14) for name in columns])
    axes.set_yticks(range(len(rows)), [label(name, 58) for name, _ in rows], fontsize=9)
    axes.tick_params(length=0, labeltop=True, labelbottom=len(rows) > 15)
    axes.spines[:].set_visible(False)
    return figure


def _cell_look(share: float | None, *, changed: bool) -> tuple[str, str, str]:
    if share is None:
        return "#F2F2F2", "not run", INK
    if share == 1:
        return (BLUE, "✓ fixed", "white") if changed else (PALE_BLUE, "✓", INK)
    if share == 0:
        return (RED, "✗ broke", "white") if changed else ("#F8D99B", "✗", INK)
    return "#FCEFD4", f"{share:.0%}", INK


def confusion_grid(
    counts: Sequence[Sequence[int]], rows: Sequence[str], columns: Sequence[str], title: str
) -> Chart:
    """A confusion matrix. Right answers are blue and mistakes are orange, darker where there are more."""
    figure, axes = new_chart(title, "The system said", "The case expects", size=(7.2, 2.0 + 0.38 * len(rows)))
    most = max(map(max, counts))
    for y, row in enumerate(counts):
        for x, count in enumerate(row):
            colour, alpha = GREY, 0.08
            if count:
                colour, weight = (SKY, "bold") if x == y else (ORANGE, "normal")
                alpha = 0.2 + 0.8 * count / most
                axes.text(x, y, f"{count:,}", ha="center", va="center", fontweight=weight)
            axes.add_patch(Rectangle((x - 0.48, y - 0.46), 0.96, 0.92, color=colour, alpha=alpha, lw=0))
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    angle, align = (45, "right") if sum(map(len, columns)) > 60 else (0, "center")
    axes.set_xticks(range(len(columns)), [label(name, 20) for name in columns], rotation=angle, ha=align)
    axes.set_yticks(range(len(rows)), [label(name, 20) for name in rows])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure
