"""The frontier as a picture."""

from collections.abc import Sequence
from pathlib import Path

from abduce.cache import dollars
from abduce.errors import InputError
from abduce.optimize.tuning.outcome import Point
from abduce.tasks.writing import replacing

FORMATS = "svg", "png", "pdf"
BLUE = "#1f66b3"
MARKS = {
    "tuned": ("*", 16, BLUE),
    "baseline": ("s", 7, "#c2571a"),
    "bare model": ("D", 6, "#555555"),
    "frontier": ("o", 5, BLUE),
}


def plot_format(path: Path) -> str:
    if (suffix := path.suffix.lower().removeprefix(".")) not in FORMATS:
        raise InputError(f"--plot must end in .svg, .png or .pdf, and {path} does not")
    return suffix


def save_plot(points: Sequence[Point], path: Path, share: str = "score", per: str = "task") -> None:
    """One of the figures' shares, with its interval, against the cost `per` task or input."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    def place(point: Point) -> tuple[float, float]:
        return point.figures["cost_usd"] / point.figures[f"{per}s"], 100 * point.figures[share]

    figure = Figure(figsize=(6.4, 3.8))
    figure.subplots_adjust(0.1, 0.13, 0.97, 0.9)
    axes = figure.subplots()
    line = sorted(place(point) for point in points if point.limit_usd is not None)
    axes.plot(*zip(*line, strict=True), color=BLUE, linewidth=1)
    marks = {}
    for point in points:
        marker, size, colour = MARKS[point.name]
        cost, value = place(point)
        low, high = point.figures["intervals"][share]
        axes.vlines(cost, 100 * low, 100 * high, color=colour, alpha=0.3)
        [marks[point.name]] = axes.plot(cost, value, marker, ms=size, color=colour, clip_on=False)
    axes.legend(marks.values(), marks, frameon=False, ncols=4, loc=(0, 1.02))
    axes.set_xlabel(f"Mean cost per {per}")
    axes.set_ylabel(f"Held-out {share.replace('_at_', '@')}, % (95% interval)")
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)
    axes.locator_params("x", nbins=6)
    axes.xaxis.set_major_formatter(lambda usd, position: dollars(usd))
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none"}), replacing(path) as draft:
        figure.savefig(draft, format=plot_format(path), dpi=150, metadata={"Creator": "abduce"})
