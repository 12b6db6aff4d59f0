"""Markdown code fences, found in time linear in the text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_OPENING = re.compile(r"(`{3,}|~{3,})[ \t]*([\w+#.-]*)[^`]{0,80}$")
_INLINE = re.compile(r"```([^`]+)```")


class Fence(NamedTuple):
    language: str
    body: str
    start: int
    end: int
    closed: bool = True


def fences(text: str) -> Iterator[Fence]:
    """Each fenced block in order. One that is never closed runs to the end of the text."""
    marker, language, start, position = "", "", 0, 0
    body: list[str] = []
    for line in text.split("\n"):
        line_start, position = position, position + len(line) + 1
        stripped = line.strip()
        if marker:
            if not stripped.endswith(marker):
                body.append(line.removesuffix("\r"))
                continue
            if stripped.strip(marker[0]):
                body.append(line.rstrip().rstrip(marker[0]))
            yield Fence(language, "\n".join(body), start, position)
            marker = ""
        elif "```" not in line and not stripped.startswith("~~~"):
            continue
        elif inline := _INLINE.search(line):
            yield Fence("", inline[1].strip(), line_start + inline.start(), position)
        elif opening := _OPENING.search(line.rstrip(), max(0, len(line) - 200)):
            marker, language, body = opening[1], opening[2].lower(), []
            start = line_start + opening.start()
    if marker:
        yield Fence(language, "\n".join(body), start, len(text), closed=False)


def fenced(body: str, language: str = "") -> str:
    """`body` in a fence longer than any run of backticks inside it."""
    marker = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", body))])
    return f"{marker}{language}\n{body}\n{marker}"
