"""Small tables and rules that the tests of fill and apply share."""

import csv
from pathlib import Path

from abduce.tables.rule import TableRule

PEOPLE = [
    ["id", "name", "amount", "initials"],
    ["007", "Ada Lovelace", "1,50", "AL"],
    ["008", "Grace Hopper", "NA", "GH"],
    ["009", "Emmy Noether", "-5160,65", "EN"],
    ["12345678901234567890", "Émile Borel", "", ""],
    ["011", "Kurt Gödel", "1e5", ""],
]
INITIALS = ["AL", "GH", "EN", "ÉB", "KG"]


def write_csv(rows, name="in.csv", encoding="utf-8", **dialect):
    with Path(name).open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return Path(name)


def read_csv(name="out.csv", encoding="utf-8", **dialect):
    with Path(name).open(newline="", encoding=encoding) as file:
        return list(csv.reader(file, **dialect))


def files():
    return sorted(path.name for path in Path().iterdir())


def last_column(name="out.csv"):
    return [row[-1] for row in read_csv(name)[1:]]


def write_rule(expression, columns=("name",), cell_type="text", name="rule.py"):
    argument = "row" if len(columns) > 1 else "text"
    program = f"def transform({argument}):\n    return {expression}\n"
    Path(name).write_text(TableRule(program, tuple(columns), cell_type).file(), encoding="utf-8")
    return Path(name)
