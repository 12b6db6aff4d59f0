"""Rewrites a found rule as a person would have written it: with a regex, a split or `strptime`.

The search's primitives read every spelling of a number or a date, which takes them dozens of lines.
A plainer form replaces one only if it gives the same result on every row seen, and on awkward rows
made from those either the same result or an error. An error is a doubt, and never a wrong cell.
"""

import ast
import copy
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from abduce.search.text.plain.calls import plainer_calls
from abduce.search.text.plain.dates import with_strptime
from abduce.search.text.plain.layout import expression, laid_out
from abduce.search.text.term import NAMESPACE
from abduce.tasks.syntax import parse_source


@lru_cache(maxsize=8)
def plain(source: str, seen: tuple[Any, ...], awkward: tuple[Any, ...]) -> str:
    """`source`, which defines `transform`, as plain as its results on these inputs allow."""
    tree = parse_source(source)
    wanted = [*results(tree, seen)], [*results(tree, awkward)]

    def agrees(other: ast.Module) -> bool:
        strayed = zip(results(other, awkward), wanted[1], strict=True)
        same = zip(results(other, seen), wanted[0], strict=True)
        return all(new in (old, None) for new, old in strayed) and all(a == b for a, b in same)

    tree = next(filter(agrees, with_strptime(tree, seen)), tree)
    kept = 0
    while calls := [*_rewritable(tree, seen)][kept:]:
        call, forms = calls[0]
        better = next(filter(agrees, (_replaced(tree, call, form) for form in forms)), None)
        tree, kept = better or tree, kept + (better is None)
    return laid_out(tree)


def _rewritable(node: ast.AST, seen: Sequence[Any]) -> Iterator[tuple[ast.AST, list[str]]]:
    """Each use of a primitive with its plainer forms, the innermost first."""
    for child in ast.iter_child_nodes(node):
        yield from _rewritable(child, seen)
    if forms := plainer_calls(node, seen):
        yield node, forms


def _replaced(tree: ast.Module, old: ast.AST, form: str) -> ast.Module:
    return copy.deepcopy(tree, {id(old): expression(form)})


def results(tree: ast.Module, inputs: Sequence[Any]) -> Iterator[str | None]:
    """What `transform` gives on each input; None where it fails."""
    defined: dict[str, Callable[[Any], str]] = {}
    exec(ast.unparse(tree), NAMESPACE, defined)
    for value in inputs:
        try:
            yield defined["transform"](value)
        except Exception:
            yield None
