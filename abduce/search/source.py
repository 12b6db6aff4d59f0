"""Exports a rule with the very primitives that the search ran, so that each is written once."""

import ast
import inspect
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import NamedTuple

from abduce.tasks.syntax import parse_source


class _Definition(NamedTuple):
    text: str
    uses: frozenset[str]
    is_import: bool


def standalone(transform: str, *modules: ModuleType) -> str:
    """The source `transform`, after the imports, constants and functions it needs from `modules`.

    The modules may import each other's names, and third-party ones, but nothing else of abduce.
    """
    known = {name: item for module in modules for name, item in _definitions(module).items()}
    needed: set[str] = set()
    pending = set(_uses(parse_source(transform)))
    while pending:
        name = pending.pop()
        if name in known and name not in needed:
            needed.add(name)
            pending |= known[name].uses
    items = [item for name, item in known.items() if name in needed]
    imports = _merged({item.text for item in items if item.is_import})
    text, was_constant = "\n".join(imports), False
    for block in [*(item.text for item in items if not item.is_import), transform.strip()]:
        is_constant = not block.startswith(("def ", "class ", "@"))
        gap = 3 if not is_constant else 1 if was_constant else 2
        text, was_constant = text + "\n" * gap + block, is_constant
    return text.lstrip("\n") + "\n"


@cache
def one_case(function: Callable[..., object], literal: str) -> str | None:
    """What a primitive returns for this literal, if it only matches its last argument.

    So a mirror is shown as one expression, and not as a function of eight.
    """
    for node in ast.walk(parse_source(inspect.getsource(function))):
        match node:
            case ast.match_case(
                pattern=ast.MatchValue(value=ast.Constant(value=str(value))),
                body=[ast.Return(value=ast.expr() as returned)],
            ) if literal == f'"{value}"':
                return ast.unparse(returned)
    return None


@cache
def _definitions(module: ModuleType) -> dict[str, _Definition]:
    source = inspect.getsource(module)
    lines = source.splitlines()
    found = {}
    for node in parse_source(source).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            origin = getattr(node, "module", None)
            for alias in [] if (origin or "").startswith("abduce") else node.names:
                text = (f"from {origin} " if origin else "") + f"import {ast.unparse(alias)}"
                found[alias.asname or alias.name.split(".")[0]] = _Definition(
                    text, frozenset(), True
                )
        elif name := _defined_name(node):
            first = min(item.lineno for item in [node, *getattr(node, "decorator_list", [])])
            text = "\n".join(lines[first - 1 : node.end_lineno])
            found[name] = _Definition(text, _uses(node), False)
    return found


def _defined_name(node: ast.stmt) -> str | None:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return None


def _uses(tree: ast.AST) -> frozenset[str]:
    """The names that `tree` reads and does not bind itself."""
    nodes = list(ast.walk(tree))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {node.id for node in names if isinstance(node.ctx, ast.Store)}
    return frozenset({node.id for node in names} - bound)


def _merged(imports: set[str]) -> list[str]:
    """In isort's order, with one line for each module."""
    names: dict[str, list[str]] = {}
    for start, _, name in sorted(line.rpartition(" ") for line in imports if line[0] == "f"):
        names.setdefault(start, []).append(name)
    return sorted(line for line in imports if line[0] != "f") + [
        f"{start} {', '.join(sorted(own, key=lambda name: (not name.isupper(), name)))}"
        for start, own in names.items()
    ]
