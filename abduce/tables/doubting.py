"""The last part of a rule's file: its function with its doubt, for use where abduce is not."""

import re
import textwrap
from typing import TYPE_CHECKING

from abduce.search import guard
from abduce.search.source import standalone
from abduce.tables.records import RECORD

if TYPE_CHECKING:
    from abduce.tables.rule import TableRule

_COMMENT = (
    "# The same rule with its doubt, which needs no abduce. `abduce apply` ignores this part."
)
_LINT = "# ruff: noqa: BLE001, ISC004, PLR0124, RUF100, S102"
"""The file keeps its rivals as text and runs them, takes errors as doubt, and finds NaN by !=."""
_LAST_LINE = "sure_or_none = _with_doubt()"
_SECTION = re.compile(f"\n*^{re.escape(_COMMENT)}\n.*?^{re.escape(_LAST_LINE)}$", re.M | re.S)
_FUNCTION = '''
def composed(cell):
    import unicodedata

    return "" if cell is None or cell != cell else unicodedata.normalize("NFC", str(cell))

def sure_or_none(*cells):
    """The answer for a row's cells, as text in the order of "columns" above. None in doubt."""
    row = [composed(cell) for cell in cells]
    if len(row) != {columns}:
        raise TypeError(f"the rule takes {columns} cell(s) of a row, and got {{len(row)}}")
    if {is_empty}:
        return None
    verdict = judged({argument})
    return verdict if type(verdict) is str else None
'''


def written(rule: "TableRule", entry_point: str) -> str:
    """It all lies in one function, so that none of its names can clash with the program's."""
    confidence, count = rule.confidence, len(rule.columns)
    places = {confidence.other_order: f'{RECORD}["other_order"]'}
    for key in ("rivals", "checks"):
        for at, item in enumerate(getattr(confidence, key)):
            places[item.program] = f'{RECORD}["{key}"][{at}]["program"]'
    judging = rule.judging(entry_point, name="judged", quoted=places.__getitem__)
    function = _FUNCTION.format(
        columns=count,
        is_empty=False
        if rule.reads_blanks
        else f'not "".join(row[:{rule.reads or count}]).strip()',
        argument="row[0]" if count == 1 else "row",
    )
    body = standalone(f"{judging}\n{function}\nreturn sure_or_none", guard)
    body = textwrap.indent(body.replace("\n\n\n", "\n\n"), "    ", lambda line: line != "\n")
    return f"{_COMMENT}\n{_LINT}\ndef _with_doubt():\n{body}\n\n{_LAST_LINE}\n"


def without(source: str) -> str:
    return _SECTION.sub("", source)
