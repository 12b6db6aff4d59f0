"""The row of totals that ends a report, which is no row to fill or to learn from."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from abduce.tables.cells import text_of

LAST_ROWS = 20
_LABEL = re.compile(
    r"(?:grand |overall )?totals?|total g[eé]n[eé]ral|totaal|totale|sum|summe"
    r"|gesamt(?:summe|ergebnis)?|razem|итого|всего|合計|合计|总计",
    re.IGNORECASE,
)


def total_rows(from_the_end: Iterable[tuple[int, Sequence[Any]]]) -> dict[int, str]:
    """Faults by position for the totals and what follows them, given positions and rows."""
    firsts = ((at, next(filter(str.strip, map(text_of, row)), "")) for at, row in from_the_end)
    labels = {at: text.strip(" :") for at, text in islice((f for f in firsts if f[1]), LAST_ROWS)}
    below: list[int] = []
    for at, label in labels.items():
        is_set_off = at + 1 not in labels  # by a blank row, or the end
        # A label that recurs is a value like any other, as in Total, Men, Women.
        if is_set_off and _LABEL.fullmatch(label) and [*labels.values()].count(label) == 1:
            found = dict.fromkeys(below, "the row is below the table's totals")
            return found | {at: "the row seems to hold the table's totals"}
        below.append(at)
    return {}
