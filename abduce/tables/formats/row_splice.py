"""Puts cells into the text of delimited rows, and changes no other character."""

import re
from itertools import repeat
from typing import Any


class Splicer:
    """For one column of a table that has `width` of them. A later `place` is a new column's."""

    def __init__(self, separator: str, padded: bool, place: int, width: int) -> None:
        mark, spaces = re.escape(separator), " *+" * padded
        # The csv module's grammar: a quote opens a cell only as its first character.
        cell = f'(?:"(?:[^"]++|"")*+")?+[^{mark}\r\n]*+'
        self._found = re.compile(f"(?:{spaces}{cell}{mark}){{{place}}}{spaces}({cell})").match
        self._cells = re.compile(f"(?:^|{mark}){spaces}{cell}").findall
        self._separator, self._place = separator + " " * padded, place
        self._is_new = place >= width

    def one(self, row: str, cell: str | None) -> str:
        """The row with `cell`, which is quoted already. None empties it, and "" leaves it."""
        if self._is_new and not cell:
            # One more cell and no padding, so that a row of the wrong width stays noticeable.
            body = row.rstrip("\r\n")
            return f"{body}{self._separator}{row[len(body) :]}" if body.strip() else row
        if cell == "":
            return row
        if found := self._found(row):
            before, after = row[: found.start(1)], row[found.end(1) :]
            if self._is_new:
                return f"{before}{cell}{self._separator}{found[1]}{after}"
            if not cell:  # Alone in its row, an unquoted empty cell would be a blank line.
                cell = "" if (before + after).strip() else '""'
            elif found[1] == '""' and cell[0] != '"':
                cell = f'"{cell}"'
            return f"{before}{cell}{after}"
        if not cell:
            return row
        body = row.rstrip("\r\n")
        missing = self._place + 1 - len(self._cells(body))
        return f"{body}{self._separator * missing}{cell}{row[len(body) :]}"


def appended(rows: list[str], columns: list[list[Any]], separator: str, empty: int) -> str | None:
    """All rows at once, with the last columns. Only if each ends alike, in `empty` empty cells."""
    end = rows[0][len(rows[0].rstrip("\r\n")) :]
    tail = separator * empty + end
    if end and all(map(str.endswith, rows, repeat(tail))) and not any(None in c for c in columns):
        *bodies, _ = (text := "".join(rows)).split(tail)
        if len(bodies) == len(rows) and (end != "\n" or "\r" not in text):
            return end.join(map(separator.join, zip(bodies, *columns, strict=True))) + end
    return None
