"""Tells which programs go by an input's shape alone: by where its letters, digits and marks are.

Such programs only move characters about. If they agree on an input whose characters all differ,
they agree on every input of that shape, so that most rows need no rival and no check. Anything
that is not known to be so is taken not to be.
"""

import ast
import re
from collections.abc import Iterable

from abduce.tasks.syntax import parse_source

_CASES = {"upper", "lower", "title", "capitalize"}
_MOVES = {"join", "head", "tail", "cut", "tokens", "spans", "map", "filter", *_CASES}
_SEEKS = {"split", "strip", "replace", "removesuffix", "removeprefix", "before", "after"}
_NAMES = {"text", "row", "part", "str", *_MOVES, *_SEEKS}
_STRUCTURE = (ast.BinOp, ast.Add, ast.UnaryOp, ast.USub, ast.Subscript, ast.Slice, ast.List)
_LEAVES = (ast.Constant, ast.GeneratorExp, ast.expr_context)

_CELL = r"(?:answer|text|value|(?:row|value)\[\d+\])"
_TEXT = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_SHAPE_TEST = re.compile(
    rf"outline\({_CELL}, {_TEXT}\) == {_TEXT}|not outline\({_CELL}, {_TEXT}\)\.strip\({_TEXT}\)"
    rf"|{_CELL} != ''|answer == answer\.(?:upper|lower)\(\)|not answer\[:1\]\.islower\(\)"
)


def go_by_shape(programs: Iterable[str], checks: Iterable[str]) -> bool:
    results = [_returned(program, "transform") for program in programs]
    tests = [_returned(check, "familiar") for check in checks]
    return all(result and all(map(_only_moves, ast.walk(result))) for result in results) and all(
        test and all(_SHAPE_TEST.fullmatch(ast.unparse(part)) for part in _parts(test))
        for test in tests
    )


def _returned(source: str, function: str) -> ast.expr | None:
    """What the source's last function returns, if it does nothing else."""
    try:
        functions = [
            node for node in parse_source(source).body if isinstance(node, ast.FunctionDef)
        ]
    except (SyntaxError, ValueError, RecursionError):
        return None
    match functions[-1:]:
        case [ast.FunctionDef(name=name, body=[ast.Return(value)], decorator_list=[])]:
            return value if name == function else None
    return None


def _parts(test: ast.expr) -> list[ast.expr]:
    return test.values if isinstance(test, ast.BoolOp) else [test]


def _only_moves(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Name(id=name), args=[_, *marks]) if name in _SEEKS:
            return all(map(_is_mark, marks))
        case ast.Call(func=ast.Attribute(attr=name), args=marks) if name in _SEEKS:
            return all(map(_is_mark, marks))
        case ast.Call(func=ast.Name(id="tokens" | "spans"), args=[_, shape]):
            return isinstance(shape, ast.Constant)
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name in _NAMES
        case ast.comprehension(ifs=ifs):
            return not ifs
    return isinstance(node, (ast.Call, *_STRUCTURE, *_LEAVES))


def _is_mark(node: ast.expr) -> bool:
    """A count, or text to look for that has no letter or digit."""
    node = node.operand if isinstance(node, ast.UnaryOp) else node
    return isinstance(node, ast.Constant) and not (
        isinstance(node.value, str) and any(map(str.isalnum, node.value))
    )
