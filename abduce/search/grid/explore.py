"""Best-first search from the inputs to the outputs, in which equal results are one state."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from abduce.search.grid import induce
from abduce.search.grid.catalogue import PLAIN, Catalogue
from abduce.search.grid.decision import Learner
from abduce.search.grid.geometry import Grid
from abduce.search.grid.term import GRID, Meter, Scene, Term, of_input, result

MAX_CELLS, MAX_SIDE = 10_000, 120  # Past either, only the plain steps are tried.
MARGIN = 8.0  # Programs up to this many bits dearer than the best are its rivals.
EASY, CHEAP = 10.0, 20.0  # A program this short ends the search at once, or early.
MAX_STEPS, LAYERS_LENT = 5, 12
Steps = Iterable[Term]


@dataclass(eq=False)
class State:
    """What some programs make of the training inputs."""

    grids: list[Grid]
    cost: float
    errors: float | None = None  # How far it is from the outputs, if it has their sizes.
    ways: list[tuple["State", Term]] = field(default_factory=list)


class Search:
    """Looks for programs that cost up to about `dearest` and turn `inputs` into `targets`.

    `side` is the longest of any grid in the task, test inputs included.
    """

    def __init__(self, inputs: list[Grid], targets: list[Grid], dearest: float, side: int) -> None:
        self.meter, self.targets = Meter(), targets
        self.catalogue = Catalogue(inputs, targets)
        self.given = [Scene(grid, self.meter) for grid in inputs]
        self.flat = np.concatenate(targets, None)
        self.small = max(len(self.flat), sum(grid.size for grid in inputs)) <= MAX_CELLS
        self.small &= side <= MAX_SIDE
        self.largest = 4 * max(grid.size for grid in [*inputs, *targets])
        self.goal = State(targets, dearest, 0)
        self.states = {self._key(targets): self.goal}
        # The states whose sizes differ from the outputs', and those whose sizes match.
        self.queues: tuple[list[tuple[float, int, State]], ...] = ([], [])
        self.root = self._state(inputs, 0)
        self.root.cost = 0  # It may be the goal.

    def _key(self, grids: list[Grid]) -> int:
        return hash(tuple((grid.shape, grid.astype(np.int8).tobytes()) for grid in grids))

    def _scenes(self, state: State) -> list[Scene]:
        pairs = zip(state.grids, self.given, strict=True)
        return [Scene(grid.astype(int), self.meter, given) for grid, given in pairs]

    def _state(self, grids: list[Grid], cost: float) -> State:
        self.meter.spent += 2 + sum(grid.size for grid in grids) / 1000
        if (key := self._key(grids)) in self.states:
            return self.states[key]
        state = self.states[key] = State([grid.astype(np.int8) for grid in grids], cost)
        if any(a.shape != b.shape for a, b in zip(grids, self.targets, strict=True)):
            heapq.heappush(self.queues[0], (cost, len(self.states), state))
            if all(b.size % a.size == 0 for a, b in zip(grids, self.targets, strict=True)):
                self.meter.spent += 100
                self._try(state, induce.growths(grids, self.targets), self._scenes(state))
            return state
        codes = np.concatenate(grids, None) * 11 + self.flat
        pairs = np.bincount(codes, minlength=121).reshape(11, 11)
        # Mistakes that a recolouring would mend count for less.
        state.errors = len(codes) - (pairs.trace() + pairs.max(1).sum()) / 2
        heapq.heappush(self.queues[1], (cost + 8 * np.log2(state.errors), len(self.states), state))
        self._try(state, induce.colour_map(pairs), self._scenes(state))
        return state

    def _try(self, state: State, steps: Steps, scenes: list[Scene], picky: bool = False) -> None:
        """Follow each step. If `picky`, only those that bring the first example closer."""
        target = self.targets[0]
        errors = np.inf if state.errors is None else np.count_nonzero(scenes[0].grid != target)
        for step in steps:
            self.meter.spent += 0.3
            if (cost := state.cost + step.cost) > self.goal.cost + MARGIN:
                continue
            try:
                first = scenes[0].value(step)
                if picky and (first.shape != target.shape or (first != target).sum() > errors):
                    continue
                grids = [scene.value(step) for scene in scenes]
            except ValueError:
                continue
            if all(0 < grid.size <= self.largest for grid in grids):
                reached = self._state(grids, cost)
                if reached is not state:
                    reached.cost = min(reached.cost, cost)
                    reached.ways.append((state, step))

    def _layers(self, state: State) -> list[Term]:
        """The steps from the input that best supply the colours which `state` lacks."""
        flat, scored = np.concatenate(state.grids, None), []
        for other in self.states.values():
            steps = [step for parent, step in other.ways if parent is self.root]
            if steps and other.errors and other is not state:
                theirs = np.concatenate(other.grids, None)
                mended = np.count_nonzero((theirs == self.flat) & (flat != self.flat))
                spoilt = np.count_nonzero((theirs != flat) & (flat == self.flat))
                step = min(steps, key=lambda step: step.cost)
                scored.append((mended**2 / (mended + spoilt / 2 + 1) / step.cost, step))
        self.meter.spent += len(self.states) / 10 + 2 * len(scored)
        best = [result(step) for _, step in sorted(scored, key=lambda pair: -pair[0])[:LAYERS_LENT]]
        return best if state is self.root else [of_input(step) for step in best]

    def _expand(self, state: State) -> None:
        scenes, terms = self.given if state is self.root else self._scenes(state), self.catalogue
        self._try(state, PLAIN, scenes, picky=state.cost > 6)
        if state.errors is None:
            self._try(state, terms.reshaping, scenes, picky=state.cost > 4)
            self._try(state, terms.tidying if state is self.root else [], scenes)
            return
        self._try(state, terms.editing, scenes, picky=True)
        self._try(state, induce.stamps(scenes, self.targets, [GRID, *terms.layers]), scenes)
        if state.cost + 7 < self.goal.cost + MARGIN:
            colours, *rest = terms.features
            learner = Learner(scenes, self.targets, colours + self._layers(state), *rest)
            self._try(state, learner.steps(), scenes)

    def _solved(self, within: float) -> bool:
        return bool(self.goal.ways) and self.goal.cost <= within

    def run(self, budget: float) -> bool:
        """Search, with only the plain steps if `budget` is 0. True if a very short program fits."""
        if not budget:
            self._try(self.root, PLAIN, self.given)
        elif self.small:
            self._deepen(budget)
        return self.goal is self.root or self._solved(EASY)

    def _deepen(self, budget: float) -> None:
        """Expand the most promising states, with and without the outputs' sizes in turn."""
        done, spent = {self.goal, self.root}, [0.0, 0.0]
        self.meter.limit = 1.5 * budget
        self._expand(self.root)
        sides = [1] if self.root.errors is not None else [0, 1]
        while self.meter.spent < (budget / 4 if self._solved(CHEAP) else budget):
            if not (open_sides := [side for side in sides if self.queues[side]]):
                return
            side, before = min(open_sides, key=spent.__getitem__), self.meter.spent
            *_, state = heapq.heappop(self.queues[side])
            if state not in done and state.cost + 4 < self.goal.cost:
                done.add(state)
                self._expand(state)
            spent[side] += self.meter.spent - before

    def programs(self) -> Iterator[tuple[float, tuple[Term, ...]]]:
        """The programs that reach the outputs, with their costs, cheapest first."""
        heap: list[tuple[float, int, float, State, tuple[Term, ...]]] = [(0, 0, 0, self.goal, ())]
        pushed = 0
        while heap and pushed < 20_000:
            *_, cost, state, steps = heapq.heappop(heap)
            if state is self.root:
                yield cost, steps
            elif len(steps) < MAX_STEPS:
                for parent, step in state.ways:
                    pushed, tail = pushed + 1, cost + step.cost
                    heapq.heappush(heap, (parent.cost + tail, pushed, tail, parent, (step, *steps)))
