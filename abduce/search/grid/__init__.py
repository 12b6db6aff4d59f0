"""The grid synthesizer: searches for short programs, ranks them and measures their doubt."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from abduce.search.grid import arrange, cells, geometry, shapes
from abduce.search.grid.explore import Search
from abduce.search.grid.geometry import Grid, clear_ground, commonest, restore_ground
from abduce.search.grid.term import Meter, Scene, Term, source, words
from abduce.search.rule import Rule
from abduce.search.source import standalone
from abduce.tasks import Task

__all__ = ["synthesize"]

BUDGET = 150_000
MAX_PROGRAMS, MAX_RULES = 60, 3
SURPRISE_BITS = 5.0


class Program(NamedTuple):
    steps: tuple[Term, ...]
    grounded: bool
    """Whether the background is each input's commonest colour, and not black."""
    cost: float

    def run(self, grid: Grid) -> Grid:
        ground = commonest(grid) if self.grounded else 0
        scene = given = Scene(clear_ground(grid, ground) if ground else grid, Meter())
        for step in self.steps:
            scene = Scene(scene.value(step), given.meter, given)
        if not scene.grid.size or scene.grid.min() < 0:
            raise ValueError("the result is no grid")
        return restore_ground(scene.grid, ground)

    def sentence(self) -> str:
        ground = "background" if self.grounded else "black"
        text = ", then ".join(words(step, ground) for step in self.steps) or "keep the grid"
        text = f"with the commonest colour as background, {text}" if self.grounded else text
        return f"{text[0].upper()}{text[1:]}."

    def source(self) -> str:
        lines = [
            f"grid = {source(step)}".replace("case(", "\n        case(") for step in self.steps
        ]
        if any("given" in line for line in lines):
            lines.insert(0, "given = grid")
        if self.grounded:
            lines = ["ground = commonest(grid)", "grid = clear_ground(grid, ground)", *lines]
        lines.append("return restore_ground(grid, ground)" if self.grounded else "return grid")
        text = "\n    ".join(["def transform(grid: np.ndarray) -> np.ndarray:", *lines])
        return standalone(text.replace(" \n", "\n"), geometry, shapes, arrange, cells)


def _programs(inputs: list[Grid], outputs: list[Grid]) -> Iterator[Program]:
    searches = {False: Search(inputs, outputs)}
    if any(grounds := [commonest(grid) for grid in inputs]):
        cleared = [
            [
                clear_ground(g, ground) if ground else g
                for g, ground in zip(side, grounds, strict=True)
            ]
            for side in (inputs, outputs)
        ]
        searches[True] = Search(*cleared)
    if not any(search.glance() for search in searches.values()):
        for search in searches.values():
            search.run(BUDGET / len(searches))
    for grounded, search in searches.items():
        for cost, steps in islice(search.programs(), MAX_PROGRAMS):
            yield Program(steps, grounded, cost + grounded)


def _traits(before: Grid, after: Grid) -> list[object]:
    """Facts about an example. One that holds in every example should hold in an answer too."""
    old, new = (set(grid.ravel().tolist()) for grid in (before, after))
    ground, aligned = commonest(before), before.shape == after.shape
    return [
        np.array_equal(before, after),
        aligned or after.shape,
        new - old,
        old - new,
        len(new),
        len(new) > 1,
        np.array_equal(np.sort(before, None), np.sort(after, None)),
        (before != ground).sum() == (after != ground).sum(),
        aligned and (before == after)[before != ground].all(),
        aligned and (before == after)[before == ground].all(),
        aligned and (after[before != ground] != ground).all(),
        aligned and set(after[before != after].tolist()),
        aligned and set(before[before != after].tolist()),
        np.array_equal(after, after[::-1]),
        np.array_equal(after, after[:, ::-1]),
    ]


DEBUG = {}


def synthesize(task: Task) -> list[Rule]:
    """The rules that fit the training examples, best first."""
    inputs, outputs = ([np.array(grid) for grid in side] for side in zip(*task.train, strict=True))
    tests = [np.array(grid) for grid in task.test]
    traits = list(zip(*map(_traits, inputs, outputs), strict=True))
    steady = {
        n: values[0] for n, values in enumerate(traits) if values.count(values[0]) == len(values)
    }
    ranked = []
    for program in _programs(inputs, outputs):
        try:
            answers = [program.run(grid) for grid in tests]
        except ValueError:
            continue
        facts = [_traits(*pair) for pair in zip(tests, answers, strict=True)]
        surprises = [sum(fact[n] != value for n, value in steady.items()) for fact in facts]
        cost = program.cost + SURPRISE_BITS * sum(surprises) / max(len(tests), 1)
        ranked.append((cost, program, [answer.tolist() for answer in answers], surprises))
    ranked.sort(key=lambda entry: entry[0])
    rules: list[Rule] = []
    given: list[list[object]] = [[] for _ in tests]
    for cost, program, answers, surprises in ranked:
        if rules and all(a in known for a, known in zip(answers, given, strict=True)):
            continue
        if not rules:
            DEBUG["x"] = dict(
                cost=program.cost,
                surprises=[int(s) for s in surprises],
                gap=[
                    min([c - cost for c, _, a, _ in ranked if a[i] != answers[i]], default=99)
                    for i in range(len(tests))
                ],
                src=[source(s) for s in program.steps],
                g=program.grounded,
            )
        for answer, known in zip(answers, given, strict=True):
            known.append(answer)
        rules.append(
            Rule(program.sentence(), program.source(), cost, () if rules else (False,) * len(tests))
        )
        if len(rules) == MAX_RULES:
            break
    return rules
