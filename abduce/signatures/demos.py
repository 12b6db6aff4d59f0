"""Two worked examples of each kind, which show how exactly a hypothesis should be worded."""

from functools import cache
from typing import Any

from abduce.signatures import wording
from abduce.signatures.outputs import Hypothesis
from abduce.tasks import make_task


def _grid(picture: str) -> list[list[int]]:
    return [[int(digit) for digit in row] for row in picture.split()]


_DEMOS: list[tuple[list[tuple[Any, Any]], str]] = [
    (
        [
            (_grid("03000 03000 03060 03060"), _grid("04000 03000 03040 03060")),
            (_grid("00002 70002 70102 70102"), _grid("00004 40002 70402 70102")),
        ],
        "The input has coloured bars standing on the bottom edge of a black grid. The output is "
        "the same size. Turn the top cell of every bar yellow and leave all other cells alone.",
    ),
    (
        [
            (_grid("00500 12345 00000"), _grid("333")),
            (_grid("5000 0000 8261"), _grid("888")),
            (_grid("0005 7794 0000 0000"), _grid("4444")),
        ],
        "The input has one full row of colours and, in the top row, one grey marker. Take the "
        "colour of the full row in the marker's column. The output is a single row of that "
        "colour, with as many cells as the input has rows.",
    ),
    (
        [
            ("box 12, aisle 3", "A03-12"),
            ("box 7, aisle 41", "A41-7"),
            ("box 130, aisle 9", "A09-130"),
        ],
        'The input holds two numbers. Write "A", the second number padded with zeros to two '
        "digits, a hyphen, and the first number as it is.",
    ),
    (
        [("red fox den", "Den/red"), ("old mill", "Mill/old"), ("a long dry summer", "Summer/a")],
        "Split the input at spaces. Write the last word with a capital first letter, a slash, and "
        "the first word. Drop any words between them.",
    ),
    (
        [([3, 1, 4, 1], [3, 3, 4, 4]), ([2, 7, 5], [2, 7, 7]), ([9], [9])],
        "The output is a list as long as the input. Each item is the largest of the input's items "
        "up to and including that position.",
    ),
    (
        [({"a": 2, "b": 0, "c": 1}, ["a", "a", "c"]), ({"y": 1, "x": 3}, ["x", "x", "x", "y"])],
        "The input maps names to counts. List the names in alphabetical order, each repeated as "
        "many times as its count.",
    ),
]


@cache
def proposal_demos(kind: str) -> list[dict[str, Any]]:
    tasks = [(make_task(pairs), rule) for pairs, rule in _DEMOS]
    return [
        {"puzzle": wording.puzzle(task), "hypothesis": Hypothesis(text=rule)}
        for task, rule in tasks
        if task.kind.name == kind
    ]
