"""Where the charts put their marks, in the units of their SVG."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from abduce.cache import dollars
from abduce.eval.runs import Run
from abduce.eval.wording import is_unpriced, percent, source_name

LEFT, RIGHT, TOP, BOTTOM = 48, 590, 14, 274
CURVE_BOX = 44, 330, 10, 140
MIN_LABEL_GAP = 20
FREE_WIDTH = 80
"""A logarithmic axis has no zero, so what is free stands apart on its left."""
MAX_SOURCES = 8
MIN_COVERAGE = 0.9
"""Of the tasks, for a source to be drawn: one in a later stage sees only the hard ones."""


class Point(NamedTuple):
    label: str
    usd: float
    share: float
    interval: Sequence[float] = ()
    """A run has one; a source has none."""


def lay_out(runs: Sequence[Run]) -> dict[str, Any] | None:
    """Accuracy against cost."""
    scored = [
        run for run in runs if run.summary["score"] is not None and not is_unpriced(run.summary)
    ]
    if not scored:
        return None
    points = [*map(_of_run, scored)]
    points += sorted(
        (point for run in scored for point in _of_sources(run, f"{run.name}: " * (len(runs) > 1))),
        key=lambda point: -point.share,
    )[:MAX_SOURCES]
    powers = [math.log10(point.usd) for point in points if point.usd]
    low = math.floor(min(powers, default=-2))
    high = max(low + 1, math.ceil(max(powers, default=0)))
    has_free = len(powers) < len(points)
    start = LEFT + 16 + FREE_WIDTH * has_free
    fifths = max(1, math.ceil(5 * max(max([point.share, *point.interval]) for point in points)))

    def x(usd: float) -> float:
        if not usd:
            return LEFT + 16
        return round(start + (RIGHT - start) * (math.log10(usd) - low) / (high - low), 1)

    def y(share: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * share * 5 / fifths, 1)

    costs = [0.0] * has_free + [10.0**power for power in range(low, high + 1)]
    return {
        "box": (LEFT, RIGHT, TOP, BOTTOM),
        "same_dataset": len({run.dataset.sha256 for run in scored}) == 1,
        "costs": [(x(usd), dollars(usd).removesuffix(".00") if usd else "free") for usd in costs],
        "shares": [(y(fifth / 5), f"{20 * fifth}%") for fifth in range(fifths + 1)],
        "marks": [
            {
                "x": x(point.usd),
                "y": y(point.share),
                "ends": [*map(y, point.interval)],
                "label": point.label,
                "figures": f"{percent(point.share)} at {dollars(point.usd)}",
            }
            for point in points
        ],
    }


def lay_out_curves(curves: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Accuracy against samples: a chart for each curve, all on the same axes."""
    left, right, top, bottom = CURVE_BOX
    points = [point for curve in curves for point in curve["points"]]
    most = max(point["samples"] for point in points)
    fifths = max(1, math.ceil(5 * max(point["any_right"] for point in points)))

    def x(samples: int) -> float:
        return round(left + 8 + (right - left - 8) * math.log(samples, most), 1)

    def y(share: float) -> float:
        return round(bottom - (bottom - top) * share * 5 / fifths, 1)

    def chart(curve: dict[str, Any]) -> dict[str, Any]:
        counts: list[tuple[float, int]] = []
        for samples in (point["samples"] for point in reversed(curve["points"])):
            if not counts or counts[-1][0] - x(samples) >= MIN_LABEL_GAP:
                counts.append((x(samples), samples))
        return {
            "curve": curve,
            "box": CURVE_BOX,
            "counts": counts,
            "shares": [(y(fifth / 5), f"{20 * fifth}%") for fifth in range(fifths + 1)],
            "lines": {
                name: [(x(at["samples"]), y(at[name]), at["short"]) for at in curve["points"]]
                for name in ("any_right", "vote")
            },
        }

    return [*map(chart, curves)]


def _of_run(run: Run) -> Point:
    summary = run.summary
    usd = summary["cost_per_task_usd"]
    return Point(run.name, usd, summary["score"], summary["interval"])


def _of_sources(run: Run, prefix: str) -> Iterator[Point]:
    for source in run.summary["sources"]:
        if source["tasks"] >= MIN_COVERAGE * run.summary["tasks"] and source["cost_usd"]:
            name = prefix + source_name(source["channel"], source["model"])
            yield Point(name, source["sample_cost_usd"], source["sample_score"])
