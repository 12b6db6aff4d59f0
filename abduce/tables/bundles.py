"""The rules of several columns in one Python file.

Each keeps its own text, in a section of its own. Its global names get the column's name as an
ending, as in `transform_first`, so that importing the file mixes nothing up.
"""

import ast
import json
import re
from collections.abc import Callable, Mapping

from abduce.tasks.syntax import parse_source

_TITLE = "# Found by abduce: a rule for each of several columns."
_SECTION = re.compile(r'^# ---- The column (".*"), whose names end in (_\w+)\n', re.MULTILINE)
_FUTURE = re.compile(r"^from __future__ import .*\n", re.MULTILINE)


def joined(sources: Mapping[str, str]) -> str:
    """One file, from the file of each column's rule."""
    futures = sorted({line for source in sources.values() for line in _FUTURE.findall(source)})
    parts, endings = [f"{_TITLE}\n# ruff: noqa: E402, F811\n{''.join(futures)}"], set[str]()
    for column, source in sources.items():
        ending = "_" + "_".join(re.findall("[a-z0-9]+", column.lower()) or ["column"])
        while any(ending.endswith(other) or other.endswith(ending) for other in endings):
            ending += str(len(endings) + 1)
        endings.add(ending)
        renamed = _renamed(_FUTURE.sub("", source), lambda name, ending=ending: name + ending)  # type: ignore[misc]
        parts.append(
            f"# ---- The column {json.dumps(column)}, whose names end in {ending}\n{renamed}"
        )
    return "\n\n".join(parts)


def separated(source: str) -> dict[str, str]:
    """What `joined` was given. Empty for the file of a single rule."""
    top, *rest = _SECTION.split(source)
    futures, found = "".join(_FUTURE.findall(top)), {}
    for column, ending, text in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        own = _renamed(text, lambda name, ending=ending: name.removesuffix(ending))  # type: ignore[misc]
        found[json.loads(column)] = futures + own.rstrip("\n") + "\n"
    return found


def _renamed(source: str, rename: Callable[[str], str]) -> str:
    """With every use of a name that it defines at the top level renamed."""
    tree = parse_source(source)
    lines = source.encode().splitlines(keepends=True)  # A node's column counts bytes.
    defined, uses = _globals(tree), []
    for node in ast.walk(tree):
        match node:
            case (
                ast.Name(id=name)
                | ast.arg(arg=name)
                | ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
            ):
                uses.append((node.lineno - 1, node.col_offset, name))
            case ast.Global(names=names):
                uses += ((node.lineno - 1, node.col_offset, name) for name in names)
    for line, start, name in sorted(uses, reverse=True):
        if name in defined:
            pattern = rb"\b%b\b" % re.escape(name.encode())
            rest = re.sub(pattern, rename(name).encode(), lines[line][start:], count=1)
            lines[line] = lines[line][:start] + rest
    return b"".join(lines).decode()


def _globals(tree: ast.Module) -> set[str]:
    names = set()
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            stored = (item for target in targets for item in ast.walk(target))
            names |= {
                n.id for n in stored if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
            }
    return names
