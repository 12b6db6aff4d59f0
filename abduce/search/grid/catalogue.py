"""The grammar: which primitives are tried, with which arguments, and what each choice costs."""

import operator
from collections.abc import Iterator
from itertools import permutations, product

import numpy as np

from abduce.search.grid import arrange, cells, geometry, shapes
from abduce.search.grid.geometry import COMPASS, SLANTS, WAYS, Grid
from abduce.search.grid.term import GRID, Colour, Term, call, of_input

MIRRORS = ("mirrored left to right", "mirrored top to bottom", "turned half a turn")
TURNS = ("turned clockwise", "turned anticlockwise")
DIAGONALS = ("mirrored in its main diagonal", "mirrored in its other diagonal")
POSES = ("as it is", *MIRRORS, *TURNS, *DIAGONALS)
EDGES = ("top", "bottom", "left", "right", "middle row", "middle column", "border")
ENDS, SHARES = ("greatest", "least"), ("least common", "most common")
# Each measure with its cost, and the ends from which shapes are ranked by it.
MEASURES: list[tuple[float, shapes.Measure, tuple[str, ...]]] = [
    (1, shapes.size, ENDS),
    (2, shapes.ink, (*ENDS, "least common")),
    (2, shapes.colour, SHARES),
    (2, shapes.form, SHARES),
    (2.5, shapes.look, SHARES),
    *((2.5, measure, ENDS) for measure in (shapes.area, shapes.variety, shapes.holes)),
    *((3, measure, ENDS) for measure in (shapes.specks, shapes.symmetry, shapes.dents)),
    *((3, measure, ENDS) for measure in (shapes.height, shapes.width, shapes.top, shapes.left)),
    (3, shapes.stance, ()),
]
OBJECTS = call(1, shapes.objects, GRID, "sides or corners", effort=8)
PATCHES = call(1, shapes.patches, GRID, "sides", effort=16)
STROKES = call(1.5, shapes.patches, GRID, "sides or corners", effort=16)
BLOBS = call(2, shapes.objects, GRID, "sides", effort=8)
GROUPS = call(1.5, shapes.colour_groups, GRID, effort=8)
PANELS = call(1.5, shapes.panels, GRID, effort=10)
GAPS = call(2, shapes.gaps, GRID, effort=8)
LINES = [call(2, shapes.lines, GRID, name, effort=3) for name in ("rows", "columns")]
THINGS = [OBJECTS, PATCHES, STROKES, BLOBS, GROUPS]
ROLES = [call(2, role, GRID) for role in (geometry.main_colour, geometry.rarest)]
TIDYING = (geometry.erase, arrange.remove, cells.repair)
CONTENT = call(4, geometry.crop, GRID, GRID, 0)


def choices(among: Term, dearest: float = 3) -> Iterator[Term]:
    for bits, measure, ends in MEASURES:
        for end in ends if bits <= dearest else ():
            yield call(bits + 1, shapes.extreme, among, measure, end, effort=2)


class Catalogue:
    """The terms worth trying on a task, whose examples supply the colours and sizes."""

    def __init__(self, inputs: list[Grid], outputs: list[Grid]) -> None:
        shared = set.intersection(*(set(grid.ravel().tolist()) for grid in inputs))
        self.colours = [Colour(colour) for colour in sorted(shared - {0})]
        # A literal colour costs two bits, as a role does.
        self.inks = [(2.0 * isinstance(ink, int), ink) for ink in [*self.colours, *ROLES]]
        self.layers = [call(bits, geometry.only, GRID, ink) for bits, ink in self.inks]
        sizes = {grid.shape for grid in outputs}
        self.size = [*sizes] if len(sizes) == 1 else []
        ratios = {tuple(np.divide(b.shape, a.shape)) for a, b in zip(inputs, outputs, strict=True)}
        self.ratio = [*ratios] if len(ratios) == 1 else []
        self.splits = [call(2, shapes.parts, GRID, *n) for n in ((1, 2), (2, 1), (2, 2))]
        self.splits += [call(3, shapes.parts, GRID, *n) for n in ((1, 3), (3, 1), (3, 3))]
        self.splits += [call(3, shapes.blocks, GRID, *size, effort=5) for size in self.size]
        self.splits.append(PANELS)
        self.plain = list(self._plain())
        self.reshaping = list(self._reshaping())
        self.editing = list(self._editing())
        self.tidying = [step for step in self.editing if step.function in TIDYING]
        self.colourings = list(self._colourings())
        self.numbers = list(self._numbers())

    def _plain(self) -> Iterator[Term]:
        """Steps that need no shapes, and take time linear in the grid."""
        yield from (call(4, geometry.orient, GRID, how) for how in POSES[1:])
        yield CONTENT
        yield from (call(6, step, GRID) for step in (geometry.compress, geometry.squeeze))
        yield call(6, geometry.invert, GRID)
        yield from (call(6, geometry.fall, GRID, way) for way in WAYS)
        yield from (call(5, geometry.enlarge, GRID, n, n) for n in (2, 3))
        for down, across in self.ratio:
            if down % 1 == across % 1 == 0:
                yield call(6, geometry.enlarge, GRID, int(down), int(across))
        yield from (call(7, geometry.pad, GRID, mode) for mode in ("constant", "edge"))
        for size, way in product(self.size, SLANTS):
            yield call(8, geometry.corner, GRID, way, *size)

    def _reshaping(self) -> Iterator[Term]:
        """Steps that change the size of the grid."""
        marked = [*self.layers]
        for among in [*THINGS, *self.splits]:
            marked += [call(0, arrange.drawn, GRID, chosen) for chosen in choices(among)]
        for part in marked:
            yield call(4, geometry.crop, GRID, part, 0)
            if part.cost <= 4:
                yield call(5, geometry.crop, part, part, 0)
                yield from (call(6, geometry.crop, GRID, part, margin) for margin in (-1, 1))
        yield call(6, geometry.crop, GRID, GRID, -1)
        for among in [*self.splits, OBJECTS]:
            for chosen in choices(among) if among is not OBJECTS else ():
                yield call(3.5, arrange.extract, chosen)
            orders = [(), (1, 0), *permutations(range(3))] if among is not OBJECTS else [()]
            orders += permutations(range(4)) if among in (PANELS, *self.splits[2::4]) else ()
            yield from (call(4 + len(order), arrange.layer, among, order) for order in orders)
            for how in ("what all have", "what just one has", "the commonest colour"):
                yield call(5, arrange.combine, among, how, effort=3)
        coarse = [call(3, shapes.parts, GRID, *size, effort=5) for size in self.size]
        coarse += [call(3, shapes.blocks, GRID, n, n, effort=10) for n in (2, 3)]
        for among, by in product([*coarse, PANELS, OBJECTS, PATCHES], ("main", "commonest")):
            yield call(5, arrange.summary, among, by, effort=3)
        orders = [shapes.size, shapes.top, shapes.left]
        for among, measure, way in product((OBJECTS, PATCHES, GROUPS), orders, WAYS):
            for draw in ("they are", "single cells"):
                yield call(9, arrange.line_up, among, measure, way, draw, effort=2)
        for where in [GRID, of_input(GRID), call(3, geometry.invert, GRID), *self.layers]:
            yield call(6, geometry.self_product, GRID, where)
        counts = [call(2, geometry.colour_count, GRID)]
        counts += [call(2, geometry.cell_count, part) for part in [GRID, *self.layers]]
        counts += [call(2, shapes.count, among) for among in (OBJECTS, PATCHES)]
        for n in counts:
            yield call(6, geometry.enlarge, GRID, n, n)
            for size in [(1, n), (n, 1), (n, n)]:
                yield call(6, geometry.canvas, *size, ROLES[0], None)
            yield from (call(7, geometry.canvas, *size, ROLES[0], n) for size in self.size)
        for size in self.size:
            yield call(7, cells.extend, GRID, *size, effort=5)
            yield from (call(5, geometry.canvas, *size, role, None) for role in ROLES)
        for bits, ink in self.inks + [(1, Colour(0))]:
            whole = call(bits + 6, cells.repair, GRID, ink, POSES, 24, effort=150)
            yield call(2, geometry.crop, whole, call(0, operator.eq, GRID, ink), 0)

    def _editing(self) -> Iterator[Term]:
        """Steps that keep the size of the grid."""
        near = [
            (d * n, r * n) for d, r in COMPASS.values() for n in (1, 2, 3) if n < 2 or d * r == 0
        ]
        whole = call(0, shapes.parts, GRID, 1, 1)
        yield from (call(7 + max(map(abs, by)), geometry.roll, GRID, *by) for by in near)
        for bits, ink in [*self.inks, (1, Colour(0))]:
            yield call(bits + 4, geometry.erase, GRID, ink)
            yield call(bits + 6, cells.repair, GRID, ink, POSES, 24, effort=150)
        for hows, most in product([POSES[:1], MIRRORS[:1], MIRRORS[1:2], MIRRORS, TURNS], (1, 2)):
            yield call(9, cells.repair, GRID, Colour(0), hows, most, effort=50)
        content = call(1, shapes.content, GRID)
        for among, how in product([content, *THINGS[:3], GROUPS, PANELS], POSES[1:]):
            turned = call(6, arrange.reorient, GRID, among, how, effort=2)
            yield from (turned, call(2, geometry.overlay, GRID, turned))
        for how in POSES[1:]:
            yield call(3, geometry.overlay, GRID, call(4, geometry.orient, GRID, how))
        for among in (PANELS, OBJECTS):
            merged = [call(2, arrange.layer, among, ())]
            merged += [call(2, arrange.combine, among, "the commonest colour")]
            yield from (call(4, arrange.to_each, GRID, among, each) for each in merged)
        models = [*choices(OBJECTS, 1), call(3, shapes.extreme, OBJECTS, shapes.variety, ENDS[0])]
        for model in models[::2]:
            for anchor in ("their centres", "their shared colour", "centres, in its own colour"):
                copied = call(4, arrange.copy_onto, GRID, model, OBJECTS, anchor, effort=4)
                yield from (copied, call(2, arrange.remove, copied, model))
            for hows in (POSES[:1], POSES):
                cut_out = call(0, arrange.extract, model)
                yield call(6 + len(hows) / 8, cells.complete, GRID, cut_out, hows, effort=150)
        picked = [call(bits + 1, shapes.having, STROKES, shapes.colour, c) for bits, c in self.inks]
        picked += [*choices(STROKES, 1), *choices(OBJECTS, 1)]
        picked += [call(1, shapes.others, chosen.arguments[0], chosen) for chosen in picked]
        for chosen in [whole, OBJECTS, PATCHES, *picked]:
            yield call(4, arrange.remove, GRID, chosen)
            for by in near if chosen not in (OBJECTS, PATCHES) else ():
                yield call(6 + max(map(abs, by)), arrange.move, GRID, chosen, *by, effort=2)
            for way in WAYS:
                yield call(6, arrange.slide, GRID, chosen, way, effort=10)
                yield call(9, arrange.hop, GRID, chosen, way, effort=3)
            for how in ("up to", "away from", "one step towards", "to mirror it in"):
                yield call(7, arrange.approach, GRID, chosen, how, effort=12)

    def _colourings(self) -> Iterator[Term]:
        """Terms that give each cell a colour, to test or to copy."""
        yield GRID
        yield from [*ROLES, *map(of_input, ROLES)]
        for (down, right), n in product(COMPASS.values(), (1, 2)):
            yield call(3 + n * 1.5, geometry.shift, GRID, down * n, right * n)
        yield from (call(4, geometry.orient, GRID, how) for how in POSES[1:])
        yield from (call(5, cells.far_end, GRID, way) for way in COMPASS)
        minor = call(2, geometry.erase, GRID, ROLES[0])
        for part in [GRID, minor, *self.layers]:
            yield from (call(4.5, cells.seen, part, way, effort=4) for way in COMPASS)
            for fan, ways in cells.FANS.items():
                yield call(4, cells.seen, part, fan, effort=4 * len(ways))
                yield call(4, cells.between, part, fan, effort=4 * len(ways))
        for part in (GRID, minor):
            yield call(4, cells.nearest, part, effort=8)
        for fan, which in product(list(cells.FANS)[2:], ("colour", "other colour")):
            yield call(4, cells.beside, GRID, fan, which, effort=8)
        for among in [*THINGS, PANELS, *LINES]:
            for measure in (shapes.colour, shapes.accent):
                yield call(3, shapes.boxed, GRID, among, measure, effort=3)
        for among in (PATCHES, STROKES, GAPS):
            yield call(3, shapes.bordering, GRID, among, effort=12)
        for measure in (shapes.form, shapes.size):
            yield call(5, shapes.twin_colour, GRID, STROKES, measure, effort=4)
        for chosen in [*choices(PATCHES, 1), *choices(STROKES, 1)]:
            yield of_input(call(1, geometry.main_colour, call(0, arrange.drawn, GRID, chosen)))

    def _numbers(self) -> Iterator[Term]:
        """Terms that give each cell a number, to test."""
        cyclic = [call(4, shapes.position, GRID, edge) for edge in EDGES]
        yield from (call(5, shapes.position, GRID, f"{d} diagonal") for d in ("main", "other"))
        yield from (call(4, cells.block, GRID, side, effort=10) for side in (2, 3))
        for fan in cells.FANS:
            yield call(3.5, cells.alike, GRID, fan, effort=4)
        for part in [GRID, *self.layers]:
            yield from (call(3.5, cells.neighbours, part, fan, effort=4) for fan in cells.FANS)
            cyclic += [
                call(4, cells.distance, part, m, effort=6) for m in ("chessboard", "taxicab")
            ]
            yield call(2.5, cells.enclosed, part, effort=8)
            yield call(4.5, cells.walls, part, effort=16)
            yield of_input(call(5, geometry.cell_count, part))
        yield of_input(call(4, geometry.colour_count, GRID))
        yield of_input(call(4, shapes.count, PATCHES))
        for among in [*THINGS, GAPS, PANELS, *LINES]:
            for bits, measure, ends in MEASURES:
                if measure not in (shapes.form, shapes.look, shapes.colour):
                    value = call(bits + 1.5, shapes.measured, GRID, among, measure, effort=2)
                    cyclic += [value] if measure is shapes.size else []
                    yield value
                for end in ends if among not in (BLOBS, *LINES) or bits < 2.5 else ():
                    yield call(bits + 1.5, shapes.ranked, GRID, among, measure, end, effort=2)
        for among in (OBJECTS, PATCHES, GROUPS, GAPS, PANELS):
            yield from (call(4, shapes.inset, GRID, among, edge, effort=4) for edge in EDGES)
        yield from cyclic
        yield from (call(n, cells.remainder, term, n) for term in cyclic for n in (2, 3))
