import random

import pytest

from abduce.tables.columns import likeliest
from abduce.tables.report import Example

ROWS = [("AB-55-Z", "10", "$1.50"), ("AB-31-Z", "25", "$2.25"), ("AB-72-Z", "31", "$4.10")]


@pytest.mark.parametrize(
    ("outputs", "needed"),
    [
        (["55", "31", "72"], {60}),
        (["20", "50", "62"], {61}),
        (["15.00", "56.25", "127.10"], {61, 62}),
    ],
)
def test_the_columns_needed_are_found_at_the_far_end_of_a_wide_table(outputs, needed):
    chance = random.Random(0)
    examples = [
        Example(0, (*(str(chance.randrange(10**6)) for _ in range(60)), *row), output)
        for row, output in zip(ROWS, outputs, strict=True)
    ]
    assert needed <= set(likeliest(examples, 4))
