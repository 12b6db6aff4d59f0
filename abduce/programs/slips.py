"""Words for an example that the search's rule contradicts, where all the others support it."""

from typing import Any

from abduce.programs.candidate import Candidate
from abduce.signatures.wording import clipped
from abduce.tasks import Task

MAX_CELLS_NAMED = 5


def odd_example(task: Task, lead: Candidate | None) -> dict[str, Any] | None:
    """Its index, its input and output, and what the rule gives."""
    if not (lead and lead.odd and lead.fit):
        return None
    given, output = task.train[lead.odd[0]]
    return {"index": lead.odd[0], "input": given, "output": output, "rule_gives": lead.odd[1]}


def odd_example_notes(task: Task, lead: Candidate | None) -> list[str]:
    if not (odd := odd_example(task, lead)):
        return []
    typed, given = (clipped(task.kind.show(odd[key]), 300) for key in ("output", "rule_gives"))
    difference = f"it has {typed}, where the rule gives {given}"
    old, new = task.kind.cells(odd["output"]), task.kind.cells(odd["rule_gives"])
    if old and new and (len(old), len(old[0])) == (len(new), len(new[0])):
        cells = [
            f"row {row + 1}, column {at + 1} has {cell}, where the rule gives {new[row][at]}"
            for row, line in enumerate(old)
            for at, cell in enumerate(line)
            if cell != new[row][at]
        ]
        more = len(cells) - MAX_CELLS_NAMED
        difference = "; ".join(cells[:MAX_CELLS_NAMED]) + f"; and {more} more cells" * (more > 0)
    return [
        f"Example {odd['index'] + 1} may hold a slip: {difference}. The other "
        f"{len(task.train) - 1} support the rule. Correct that example, or add another like it."
    ]
