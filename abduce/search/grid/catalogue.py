"""The grammar: which primitives are tried, with which arguments, and what each choice costs."""

import operator
from functools import cached_property
from itertools import permutations
from typing import Any

from abduce.search.grid import arrange, cells, geometry, patterns, shapes
from abduce.search.grid.geometry import COMPASS, EDGES, POSES, Grid, main_colour, rarest
from abduce.search.grid.term import GRID, Colour, Term, call, each, of_input, result

WAYS = ["up", "down", "left", "right"]
FANS = [*cells.ALONG, *cells.ALL_ROUND]
ENDS, SHARES = ["greatest", "least"], ["least common", "most common"]
# Each measure of a shape with its cost, and the ends from which shapes are ranked by it.
MEASURES: list[tuple[float, Any, list[str]]] = [
    (1, "size", ENDS),
    *((2, measure, SHARES) for measure in (main_colour, shapes.form, shapes.appearance)),
    *((2.5, measure, ENDS) for measure in ("area", geometry.colour_count, shapes.holes)),
    *((3, measure, ENDS) for measure in (shapes.symmetry, shapes.dents, "height", "width")),
    *((3.5, measure, ENDS) for measure in (shapes.stance, "top", "left")),
    (3, "size", SHARES),
]
OBJECTS = call(1, shapes.objects, GRID, "sides or corners")
PATCHES = call(1, shapes.patches, GRID, "sides")
STROKES = call(1.5, shapes.patches, GRID, "sides or corners")
GROUPS, CONTENT = each(1.5, shapes.groups, GRID, ["one colour", "any colour"])
PANELS, GAPS = call(2.5, shapes.panels, GRID), call(2, shapes.gaps, GRID)
LINES = each(2.5, shapes.lines, GRID, ["rows", "columns"])
PIECES = [OBJECTS, PATCHES, STROKES]
THINGS = [*PIECES, call(2, shapes.objects, GRID, "sides"), GROUPS]
BY_SIZE = each(2, shapes.extreme, [OBJECTS, STROKES], "size", ENDS)
LARGEST, _, LARGEST_STROKE, DOTS = BY_SIZE
MODELS = [LARGEST, call(3, shapes.extreme, OBJECTS, geometry.colour_count, "greatest")]
ROLES = [call(2.5, role, GRID) for role in (main_colour, rarest)]
TURNED = each(4, geometry.orient, GRID, [*POSES[1:]])
PLAIN = [*TURNED, call(4, geometry.crop, GRID, GRID, 0), call(6, geometry.invert, GRID)]
KEEPS = ["the first colour", "the commonest colour", "what all have", "what just one has"]
ORDERS = [order for count in (2, 3, 4) for order in permutations(range(count))]
ANCHORS = ["their centres", "their shared colour", "their centres, in its own colour"]
APPROACHES = ["up to", "up to its colour in", "away from", "one step towards", "onto", "across"]


class Catalogue:
    """The terms worth trying on a task, whose examples supply the colours and sizes."""

    def __init__(self, inputs: list[Grid], outputs: list[Grid]) -> None:
        present = [set(grid.ravel().tolist()) for grid in inputs]
        self.inks: list[Any] = [*map(Colour, sorted(set.intersection(*present) - {0})), *ROLES]
        self.layers = each(0, geometry.only, GRID, self.inks)
        self.measures = MEASURES + [(1, m, ENDS) for m in each(0, shapes.amount, self.inks)]
        sizes = {grid.shape for grid in outputs}
        self.size = [*sizes] if len(sizes) == 1 else []
        damage = each(0, operator.eq, GRID, [Colour(0), *self.inks])
        self.repairs = each(6, patterns.repair, GRID, damage, "in any pose", 24)
        # These clean a grid up, so they can help before its size is right.
        self.tidying = each(4, geometry.erase, GRID, self.inks) + self.repairs
        self.tidying += each(4, arrange.remove, GRID, BY_SIZE)

    def _choices(self, among: list[Term]) -> list[Term]:
        ranked = (each(b + 1, shapes.extreme, among, m, ends) for b, m, ends in self.measures)
        return sum(ranked, each(1, shapes.holding, among, self.inks))

    @cached_property
    def reshaping(self) -> list[Term]:
        """Steps that change the size of the grid."""
        splits = [call(2, shapes.parts, GRID, *n) for n in ((2, 2), (1, 2), (2, 1))]
        splits += [call(3, shapes.parts, GRID, *n) for n in ((1, 3), (3, 1), (3, 3))]
        splits += [*(call(3, shapes.blocks, GRID, *n) for n in self.size if n != (1, 1)), PANELS]
        chosen = self._choices(THINGS)
        steps = each(4, geometry.crop, GRID, each(0, arrange.drawn, GRID, chosen) + self.layers, 0)
        marked = [GRID, *self.layers, *each(0, arrange.drawn, GRID, BY_SIZE)]
        steps += each(6, geometry.crop, GRID, marked, [-1, 1])
        steps += each(4.5, arrange.extract, chosen + self._choices(splits))
        steps += [Term(geometry.crop, (r, r.arguments[1], 0), r.cost + 2) for r in self.repairs]
        steps += each(4, arrange.stack, [*splits, OBJECTS], KEEPS)
        steps += each(7, arrange.stack, splits, ORDERS)
        coarse = [call(3, shapes.parts, GRID, *size) for size in self.size]
        coarse += [PANELS, OBJECTS, PATCHES, *(call(3, shapes.blocks, GRID, n, n) for n in (2, 3))]
        steps += each(5, arrange.summary, coarse, [main_colour, geometry.commonest, rarest])
        orders, draws = ["size", "top", "left"], ["they are", "single cells", "bars"]
        steps += each(9, arrange.line_up, [OBJECTS, PATCHES, GROUPS], orders, WAYS, draws)
        masks = [GRID, of_input(GRID), result(call(3, geometry.invert, GRID)), *self.layers]
        steps += each(6, geometry.self_product, GRID, masks)
        steps += [call(6, geometry.compress, GRID)]
        for span in [(0, 1), (-1, None), (1, None), (0, -1), (1, -1)]:
            steps += each(7, geometry.window, GRID, [span, (0, None)], [span, (0, None)])
        steps += each(7, geometry.pad, GRID, ["constant", "edge"])
        counts = [call(2, geometry.colour_count, GRID), *each(2, len, PIECES)]
        for n in counts + each(2, geometry.cell_count, [GRID, *self.layers]):
            steps.append(Term(geometry.enlarge, (GRID, n, n), n.cost + 6))
            for size in [(1, n), (n, 1), (n, n), *self.size]:
                steps.append(Term(geometry.tally, (*size, ROLES[0], n), n.cost + 8))
        tones = ROLES + each(0, main_colour, each(0, arrange.drawn, GRID, self._choices([STROKES])))
        for height, width in self.size:
            rows, columns = ([(0, length), (-length, None)] for length in (height, width))
            steps += each(8, geometry.window, GRID, rows, columns)
            steps += each(7, patterns.extend, GRID, height, width)
            steps += each(5, geometry.tally, height, width, tones, height * width)
        return steps

    @cached_property
    def editing(self) -> list[Term]:
        """Steps that keep the size of the grid."""
        coloured, motions = each(1, shapes.holding, STROKES, self.inks), [*patterns.MOTIONS]
        steps = self.tidying + each(6, geometry.fall, GRID, WAYS)
        outside = call(1, shapes.boxed, GRID, CONTENT, "size")
        blank, margin = each(0, operator.eq, [GRID, outside], Colour(0))
        steps += each(7, patterns.repair, GRID, blank, motions[:-1], [1, 2])
        steps += each(7, patterns.repair, GRID, margin, "shifted", 4)
        steps += each(7, patterns.complete, GRID, [*MODELS, OBJECTS], ["shifted", "in any pose"])
        turned = each(6, arrange.reorient, GRID, [CONTENT, *PIECES, PANELS], [*POSES[1:]])
        steps += turned + each(3, geometry.overlay, GRID, [*map(result, turned + TURNED)])
        pivots = [CONTENT, *BY_SIZE, *each(1, shapes.holding, GROUPS, self.inks)]
        steps += each(7, patterns.kaleidoscope, GRID, pivots, motions[1:])
        for model in [*MODELS, LARGEST_STROKE]:
            cut_out = result(call(0, arrange.extract, model))
            copied = each(4, arrange.copy_onto, GRID, cut_out, [OBJECTS, DOTS, PANELS], ANCHORS)
            steps += copied + [Term(arrange.remove, (c, model), c.cost + 2) for c in copied]
        for among in (PANELS, OBJECTS):
            merged = [*map(result, each(0, arrange.stack, among, KEEPS[:2]))]
            steps += each(5, arrange.copy_onto, GRID, merged, among, ANCHORS[0])
        steps += each(9, arrange.line_up, LINES, "size", WAYS, "they are")
        movers = [GRID, *each(0, arrange.drawn, GRID, BY_SIZE + coloured)]
        for n, ways in ((1, [*COMPASS]), (2, [*COMPASS]), (3, WAYS)):
            steps += each(6 + n, arrange.move, GRID, movers, ways, n)
            steps += each(7 + n, geometry.roll, GRID, ways, n)
        picked = BY_SIZE + coloured
        picked += [Term(shapes.others, (c.arguments[0], c), c.cost + 1) for c in picked]
        everything, far = [CONTENT, OBJECTS, PATCHES], "as far as it goes"
        steps += each(6, arrange.send, GRID, everything + picked, WAYS, far)
        steps += each(8, arrange.send, GRID, everything, [*COMPASS], [far, "by its own length"])
        steps += each(7, arrange.approach, GRID, picked, APPROACHES)
        return steps + each(4, arrange.remove, GRID, picked)

    @cached_property
    def features(self) -> tuple[list[Term], list[Term], list[Term]]:
        """Terms that give each cell a colour, to test or copy; a number; and a truth value."""
        large, small = each(0.5, arrange.drawn, GRID, [LARGEST_STROKE, DOTS])
        erased = {ink: result(call(0.5, geometry.erase, GRID, ink)) for ink in self.inks}
        parts = [GRID, erased[ROLES[0]], *self.layers, large, small]
        near = each(0, cells.adjacent, parts)
        far = each(0.5, cells.in_sight, near)
        foreign = call(1, cells.unlike, near[0], GRID)
        views = [*far, call(0.5, cells.in_sight, call(2, cells.line_ends, GRID)), near[0]]
        paired = each(0, cells.matched, far) + each(1, cells.facing, far[0], far[2:])
        colours = [GRID, *ROLES, *map(of_input, ROLES + each(1, main_colour, [large, small]))]
        colours += each(4.5, cells.found, views, [*COMPASS])
        colours += map(result, TURNED)
        colours += each(3.5, cells.found, [*views, *paired, foreign], FANS)
        colours += [call(6, geometry.shift, GRID, 2 * d, 2 * r) for d, r in COMPASS.values()]
        colours += each(5, cells.far_end, GRID, [*COMPASS, "inwards"])
        colours += each(4, cells.nearest, [GRID, small, *erased.values()])
        boxes = [*THINGS, CONTENT, PANELS, *LINES]
        colours += each(3, shapes.boxed, GRID, boxes, [main_colour, rarest])
        clues = each(1, cells.found, [foreign, near[1], far[1]], ["straight", "any way"])
        shared = each(2, shapes.pooled, [PATCHES, STROKES, GAPS], clues)
        colours += each(0, shapes.spread, GRID, shared)

        # The remainders of lengths make stripes, rings and odd or even sizes.
        lengths = each(4, geometry.position, GRID, [*EDGES])
        lengths += each(4, cells.distance, parts, ["chessboard", "taxicab"])
        lengths += each(4.5, cells.beyond, parts, WAYS)
        extents = each(4, shapes.insets, [OBJECTS, PATCHES, CONTENT, GAPS, PANELS], [*EDGES])
        lengths += each(0, shapes.spread, GRID, extents + each(2.5, shapes.measured, boxes, "size"))
        numbers = lengths + each(2, operator.mod, lengths, 2) + each(3, operator.mod, lengths, 3)
        numbers += each(3.5, cells.alike, GRID, FANS) + each(3.5, cells.how_many, near, FANS)
        numbers += each(4, cells.how_many, far, "straight")
        totals = each(5, geometry.cell_count, parts) + each(4, len, PIECES)
        numbers += map(of_input, [*totals, call(4, geometry.colour_count, GRID)])
        for bits, measure, ends in self.measures:
            among = [*THINGS, GAPS, PANELS, *(LINES if bits <= 2 else [])]
            values = each(bits + 1.5, shapes.measured, among, measure) if ends is ENDS else []
            values += each(bits + 1.5, shapes.ranks, among, measure, ends)
            numbers += each(0, shapes.spread, GRID, values, -1)

        flags = [call(5, cells.in_block, GRID, *size) for size in ((2, 2), (3, 3), (1, 3), (3, 1))]
        return colours, numbers, flags + each(3, cells.enclosed, parts)
