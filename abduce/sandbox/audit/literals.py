"""The data that a program's source holds, however it is arranged."""

import ast
import re
from collections.abc import Iterator

from abduce.sandbox.audit.nearby import leaves
from abduce.tasks import Value
from abduce.tasks.syntax import parse_source

MIN_DISTINCTIVE = 4
"""Fewer letters and digits than this turn up in a program by chance."""

_SEPARATORS = re.compile(r"""\s*[,;:|=\n(){}\[\]"'^$]\s*""")


def squeezed(value: Value) -> str:
    """Its letters and digits alone, which stay the same in most ways of writing it down."""
    if isinstance(value, dict):
        return "".join(squeezed(name) + squeezed(item) for name, item in value.items())
    if isinstance(value, list):
        return "".join(map(squeezed, value))
    return "".join(filter(str.isalnum, str(value))).casefold() or str(value).strip()


class Literals:
    def __init__(self, program: str) -> None:
        nodes = [*_working_nodes(parse_source(program))]
        written = [
            node.value
            for node in nodes
            if isinstance(node, ast.Constant) and type(node.value) in (str, int, float, bytes)
        ]
        written = [c.decode("latin-1") if isinstance(c, bytes) else c for c in written]
        texts = [constant for constant in written if isinstance(constant, str)]
        pieces = [piece for text in texts for piece in _pieces(text)]
        self.constants = [c for c in dict.fromkeys([*written, *pieces]) if str(c).strip()]
        self.text = "".join(filter(str.isalnum, squeezed(written)))
        self.imports = {name.partition(".")[0] for node in nodes for name in _imported(node)}
        self._whole = set(map(squeezed, self.constants)) | {
            squeezed([item.value for item in ast.walk(node) if isinstance(item, ast.Constant)])
            for node in nodes
            if isinstance(node, ast.List | ast.Tuple) and len(node.elts) < MIN_DISTINCTIVE
        }

    def hold(self, value: Value) -> bool:
        """Whether `value` is written in the program, in one piece or cell by cell."""
        text = squeezed(value)
        if text in self._whole or (len(text) >= MIN_DISTINCTIVE and text in self.text):
            return True
        parts = [leaf for _, leaf in leaves(value)]
        is_worded = any(isinstance(part, str) for part in parts)
        return is_worded and all(squeezed(part) in self._whole for part in parts if part)


def _pieces(text: str) -> list[str]:
    """A table may be one string, which the program splits, or cuts in threes: "JanFebMarApr"."""
    if text.isalpha() and len(text) >= 12 and len(text) % 3 == 0:
        return re.findall("...", text)
    return [*_SEPARATORS.split(text), *text.split()]


def _working_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """In source order, without the docstrings, tests and demonstrations that quote examples."""
    match node:
        case (
            ast.Assert()
            | ast.Expr(ast.Constant() | ast.Call(ast.Name("print")))
            | ast.If(ast.Compare(ast.Name("__name__")))
        ):
            return
        case ast.Dict(keys, values):
            children = [part for pair in zip(keys, values, strict=True) for part in pair if part]
        case _:
            children = [*ast.iter_child_nodes(node)]  # type: ignore[list-item]
    yield node
    for child in children:
        yield from _working_nodes(child)


def _imported(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    return [node.module or ""] if isinstance(node, ast.ImportFrom) else []
