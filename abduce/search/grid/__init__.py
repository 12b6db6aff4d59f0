"""The grid synthesizer: searches for short programs, ranks them and measures their doubt."""

from collections.abc import Iterator
from itertools import islice, takewhile
from math import log2
from typing import NamedTuple

import numpy as np

from abduce.search.grid import geometry
from abduce.search.grid.explore import Search
from abduce.search.grid.geometry import Grid, clear_ground, commonest, restore_ground
from abduce.search.grid.term import Meter, Program, Scene
from abduce.search.rule import Rule
from abduce.tasks import Task

__all__ = ["synthesize"]

SEARCH_WORK, RANKING_WORK = 200_000, 30_000
MAX_PROGRAMS, MAX_RULES = 300, 3
DEAREST, DEAREST_SURE, SURPRISE_BITS, SURE_LEAD = 50.0, 12.0, 4.0, 6.0
SLIP_COST = 5.0
RIGID = {geometry.orient, geometry.enlarge, geometry.mosaic}  # These treat every grid alike.


class Ranked(NamedTuple):
    cost: float
    program: Program
    answers: tuple[str, ...]
    surprises: list[int]


def _information(inputs: list[Grid], outputs: list[Grid]) -> float:
    """The bits that it takes just to list the outputs, cell by cell, given the inputs."""
    pairs = zip(inputs, outputs, strict=True)
    marks = [np.where(a == b, -1, b) if a.shape == b.shape else b for a, b in pairs]
    _, counts = np.unique(np.concatenate(marks, axis=None), return_counts=True)
    sizes = {grid.shape for grid in outputs}
    return float(-counts @ np.log2(counts / counts.sum()) + 2 * len(counts) + 4 * len(sizes))


def _programs(
    inputs: list[Grid], outputs: list[Grid], dearest: float, side: int, effort: float
) -> Iterator[list[Program]]:
    """The programs found at a glance, if they are very short; then those of a full search."""
    # Black is one reading of the background, and the commonest colour a dearer one.
    searches = {0.0: Search(inputs, outputs, dearest, side)}
    if any(grounds := [commonest(grid) for grid in inputs]):
        before, after = (list(map(clear_ground, side, grounds)) for side in (inputs, outputs))
        searches[0.5 if all(grounds) else 5.0] = Search(before, after, dearest, side)
    for work in (0, effort / len(searches)):
        easy = [search.run(work) for search in searches.values()]
        if work or any(easy):
            yield sorted(
                Program(cost + extra, extra > 0, order, steps)
                for extra, search in searches.items()
                for order, (cost, steps) in enumerate(islice(search.programs(), MAX_PROGRAMS))
                if cost <= dearest
            )


def _traits(before: Grid, after: Grid) -> list[object]:
    """Facts about an example. One that holds in every example should hold of an answer too."""
    old, new = (set(grid.ravel().tolist()) for grid in (before, after))
    drawn, aligned = before != commonest(before), before.shape == after.shape
    changed = before != after if aligned else drawn
    return [
        *(aligned or after.shape, changed.any(), new - old, old - new, len(new), len(new) > 1),
        np.array_equal(np.sort(before, None), np.sort(after, None)),
        drawn.sum() == (after != commonest(before)).sum(),
        *(changed[drawn].any(), changed[~drawn].any(), aligned and set(after[changed].tolist())),
        *(np.array_equal(after, image) for image in (after[::-1], after[:, ::-1])),
    ]


def _rank(programs: list[Program], tests: list[Grid], seen: list[list[object]]) -> list[Ranked]:
    """The programs that run on the tests, each dearer for every way in which an answer is odd."""
    steady = {n: f[0] for n, f in enumerate(zip(*seen, strict=True)) if f.count(f[0]) == len(f) > 1}
    grounds, meter, ranked = [[0] * len(tests), [*map(commonest, tests)]], Meter(), []
    scenes = [[Scene(g, meter) for g in map(clear_ground, tests, each)] for each in grounds]
    for program in takewhile(lambda _: meter.spent < RANKING_WORK, programs):
        meter.spent += sum(15 + grid.size / 30 for grid in tests)
        try:
            answers = [program.run(scene) for scene in scenes[program.grounded]]
        except ValueError:
            continue
        answers = [*map(restore_ground, answers, grounds[program.grounded])]
        odd = [sum(bool(t[n] != steady[n]) for n in steady) for t in map(_traits, tests, answers)]
        cost = float(program.cost + SURPRISE_BITS * sum(odd) / max(len(tests), 1))
        ranked.append(Ranked(cost, program, tuple(str(a.tolist()) for a in answers), odd))
    return sorted(ranked, key=lambda entry: entry.cost)


def synthesize(task: Task, effort: float = 1.0) -> list[Rule]:
    """The rules that fit the training examples and run on the test inputs, best first.

    `effort` is the share of the usual work that it may do.
    """
    inputs, outputs = ([np.array(grid) for grid in side] for side in zip(*task.train, strict=True))
    tests, information = [np.array(grid) for grid in task.test], _information(inputs, outputs)
    seen = [*map(_traits, inputs, outputs)]
    side = max(max(grid.shape) for grid in [*inputs, *outputs, *tests])
    # A program that is nearly as long as a list of the outputs explains nothing.
    rounds = _programs(inputs, outputs, min(information * 0.6, DEAREST), side, effort * SEARCH_WORK)
    if not (ranked := next(filter(None, (_rank(found, tests, seen) for found in rounds)), [])):
        return []
    # Answers that many programs give are likelier than the cost of any one of them says.
    weight = dict.fromkeys((entry.answers for entry in ranked), 0.0)
    for entry in ranked:
        weight[entry.answers] += 2**-entry.cost
    best, *rest = sorted(ranked, key=lambda entry: -weight[entry.answers])
    kept = [best]
    for entry in rest:
        if any(all(k.answers[n] != a for k in kept) for n, a in enumerate(entry.answers)):
            kept.append(entry)
    functions = {step.function for step in best.program.steps}
    palette = np.concatenate(inputs, None)
    sure = tuple(
        len(inputs) > 1
        and best.cost <= min(DEAREST_SURE, 4 * len(inputs), information / 3)
        and (functions <= RIGID or not best.surprises[n])
        and (geometry.recolour not in functions or bool(np.isin(grid, palette).all()))
        and all(r.answers[n] == best.answers[n] or r.cost >= best.cost + SURE_LEAD for r in rest)
        for n, grid in enumerate(tests)
    )
    return [
        Rule(k.program.sentence(), k.program.source(), -log2(weight[k.answers]), sure * (k is best))
        for k in kept[:MAX_RULES]
    ]
