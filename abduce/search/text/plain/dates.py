"""A rule that reads one date, rewritten with `strptime` and `strftime`."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import Any

from abduce.search.text.primitives.dates import MONTH
from abduce.tasks.syntax import parse_source

MAX_LAYOUTS = 40
# In this order, since a later one may be a part of an earlier.
_PARTS = {
    "MONTHS[date['month'] - 1][:3]": "date.strftime('%b')",
    "MONTHS[date['month'] - 1]": "date.strftime('%B')",
    "weekday_name(date)[:3]": "date.strftime('%a')",
    "weekday_name(date)": "date.strftime('%A')",
    "str(date['day']).zfill(2)": "date.strftime('%d')",
    "str(date['month']).zfill(2)": "date.strftime('%m')",
    "str(date['year'])[2:]": "date.strftime('%y')",
    "str(date['year'])": "date.strftime('%Y')",
    "calendar(date)": "date.date()",
    **{f"date[{part!r}]": f"date.{part}" for part in ("day", "month", "year")},
}
_READING = re.compile(r"^( +date = )read_date\((text|row\[(\d+)\]), .*\)$", re.MULTILINE)
_TOKEN = re.compile(r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?|\d+|[A-Za-z]+|.", re.I | re.S)


def with_strptime(tree: ast.Module, seen: Sequence[Any]) -> Iterator[ast.Module]:
    """The rule under each layout that its first input could have."""
    source = ast.unparse(tree)
    if len(readings := [*_READING.finditer(source)]) != 1:
        return
    [reading] = readings
    before, after = source[: reading.end(1)], source[reading.end() :]
    for part, plainer in _PARTS.items():
        after = after.replace(part, plainer)
    cell = seen[0][int(reading[3])] if reading[3] else seen[0]
    options = map(_directives, _TOKEN.findall(cell[:80]))
    layouts = ("".join(tokens) for tokens in islice(product(*options), 50 * MAX_LAYOUTS))
    for layout in islice(filter(_has_no_part_twice, layouts), MAX_LAYOUTS):
        yield parse_source(f"{before}datetime.datetime.strptime({reading[2]}, {layout!r}){after}")


def _directives(token: str) -> list[str]:
    if ":" in token[1:]:
        half = re.search(" ?(?=[AP]M)", token, re.I)
        clock = ("%I" if half else "%H") + ":%M" + ":%S" * (token.count(":") - 1)
        return [clock + ".%f" * ("." in token) + (f"{half[0]}%p" if half else "")]
    if token.isdigit():
        joined = {4: ["%Y"], 6: ["%y%m%d", "%Y%m"], 8: ["%Y%m%d", "%m%d%Y", "%d%m%Y"]}
        return joined.get(len(token), ["%m", "%d", "%y"])
    if re.fullmatch(MONTH, token, re.I):
        return ["%B", "%b"]
    if re.fullmatch(r"(mon|tue|wed|thu|fri|sat|sun)(\w*day)?", token, re.I):
        return ["%A", "%a"]
    return [token.replace("%", "%%")]


def _has_no_part_twice(layout: str) -> bool:
    parts = re.findall("%([dmy])", re.sub("%[Bb]", "%m", layout).replace("%Y", "%y"))
    return len(parts) == len(set(parts))
