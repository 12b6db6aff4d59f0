"""Where the chart of accuracy against cost puts its marks, in the units of its SVG."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from abduce.cache import dollars
from abduce.eval.runs import Run
from abduce.eval.wording import percent, source_name

LEFT, RIGHT, TOP, BOTTOM = 52, 700, 14, 274
LINE_HEIGHT = 15
CHARACTER_WIDTH = 6.5
MAX_LABEL = 40


class Point(NamedTuple):
    label: str
    usd: float
    share: float
    interval: tuple[float, ...] | None
    """A run has one; a source has none."""


def lay_out(runs: Sequence[Run]) -> dict[str, Any] | None:
    points = [*dict.fromkeys(point for run in runs for point in _points(run))]
    if not points:
        return None
    dearest = max(point.usd for point in points)
    step = _round_step(dearest / 5 or 0.01)
    ticks = 1 + int(dearest / step + 0.2)

    def x(usd: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * usd / (step * ticks), 1)

    def y(share: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * share, 1)

    marks: list[dict[str, Any]] = []
    for point in sorted(points, key=lambda point: -point.share):
        mark = {
            "x": x(point.usd),
            "y": y(point.share),
            "ends": point.interval and [y(end) for end in point.interval],
            "title": f"{point.label}: {percent(point.share)} at {dollars(point.usd)} a task",
        }
        marks.append(mark | _label(point.label[:MAX_LABEL], x(point.usd), y(point.share), marks))
    return {
        "box": (LEFT, RIGHT, TOP, BOTTOM),
        "costs": [(x(step * tick), dollars(step * tick)) for tick in range(ticks + 1)],
        "shares": [(y(quarter / 4), f"{25 * quarter}%") for quarter in range(5)],
        "marks": marks,
    }


def _points(run: Run) -> Iterator[Point]:
    """A source shows only if it ran on every task: a later stage sees just the hard ones."""
    summary = run.summary
    if summary["score"] is None:
        return
    tasks = summary["tasks"]
    yield Point(run.name, summary["cost_usd"] / tasks, summary["score"], (*summary["interval"],))
    for source in summary["sources"]:
        if source["tasks"] == tasks and source["cost_usd"]:
            name = source_name(source["channel"], source["model"])
            yield Point(name, source["sample_cost_usd"], source["sample_score"], None)


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


def _label(text: str, x: float, y: float, placed: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Beside its mark, or as far below as clears the labels before it."""
    width = CHARACTER_WIDTH * len(text)
    fits_right = x + 10 + width <= RIGHT + 20
    start = x + 10 if fits_right else x - 10 - width
    for other in sorted(placed, key=lambda mark: mark["label_y"]):
        overlaps = start < other["span"][1] and other["span"][0] < start + width
        if overlaps and abs(other["label_y"] - y) < LINE_HEIGHT:
            y = other["label_y"] + LINE_HEIGHT
    return {
        "label": text,
        "label_x": x + 10 if fits_right else x - 10,
        "label_y": y,
        "anchor": "start" if fits_right else "end",
        "span": (start, start + width),
    }
