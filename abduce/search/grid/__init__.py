"""The grid synthesizer: short compositions of whole-grid operations."""

from itertools import product

import numpy as np

from abduce.search.grid import geometry
from abduce.search.rule import Rule
from abduce.search.source import standalone
from abduce.tasks import Task

__all__ = ["synthesize"]

AXES = ["left to right", "top to bottom", "in its main diagonal", "in its other diagonal"]
STEPS: list[tuple[str, tuple[object, ...]]] = [
    *(("mirror", (axis,)) for axis in AXES),
    *(("turn", (degrees,)) for degrees in (90, 180, 270)),
    ("trim", ()),
    *((name, pair) for name in ("enlarge", "tile") for pair in product((1, 2, 3), repeat=2)),
]


def synthesize(task: Task) -> list[Rule]:
    """The rules that fit the training examples, best first."""
    for program in (steps for depth in (0, 1, 2) for steps in product(STEPS, repeat=depth)):
        try:
            for example in task.train:
                grid = np.array(example.input)
                for name, arguments in program:
                    grid = getattr(geometry, name)(grid, *arguments)
                if grid.tolist() != example.output:
                    raise ValueError
        except ValueError:
            continue
        lines, words = ["def transform(grid: np.ndarray) -> np.ndarray:"], []
        for name, arguments in program:
            lines.append(f"    grid = {name}({', '.join(['grid', *map(repr, arguments)])})")
            parts = getattr(geometry, name).__doc__.split("`")
            parts[1::2] = map(str, arguments)
            words.append("".join(parts))
        source = standalone("\n".join([*lines, "    return grid"]), geometry)
        sure = (len(task.train) > 1,) * len(task.test)
        return [Rule(" ".join(words) or "Keep the grid as it is.", source, len(program), sure)]
    return []
