"""Rewrites a found rule as a person would have written it: with a regex, a split or `strptime`.

The search's primitives read every spelling of a number or a date, which takes them dozens of lines.
A plainer form replaces one only if it gives the same result on every row seen, and on awkward rows
made from those either the same result or an error. An error is a doubt, and never a wrong cell.
"""

import ast
import copy
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from abduce.search.text.plain.calls import plainer_calls
from abduce.search.text.plain.dates import with_strptime
from abduce.search.text.plain.layout import expression, laid_out
from abduce.search.text.term import NAMESPACE
from abduce.tasks.syntax import parse_source

_COMPOSED_TEXT = 'text = unicodedata.normalize("NFC", text)'
_COMPOSED_ROW = 'row = [unicodedata.normalize("NFC", cell) for cell in row]; text = "".join(row)'
_NO_LOOSE_ACCENT = """
if not text.isascii() and any(unicodedata.category(c)[0] == "M" for c in text):
    raise ValueError("an accent cannot be joined to its letter")
"""


def plain(source: str, seen: Sequence[Any], awkward: Sequence[Any], accented: Sequence[Any]) -> str:
    """`source`, which defines `transform`, as plain as its results on these inputs allow.

    The `accented` inputs have accents as characters of their own.
    """
    general = parse_source(source)
    cells = (cell for value in seen for cell in ([value] if isinstance(value, str) else value))
    if not all(map(_has_whole_letters, cells)):  # Then it has to work on such rows as they are.
        awkward = [*awkward, *accented]
    tree = _plainest(general, seen, awkward)
    pairs = zip(results(tree, accented), results(general, accented), strict=True)
    return laid_out(tree if all(new in (old, None) for new, old in pairs) else _composing(tree))


def _has_whole_letters(text: str) -> bool:
    marks = (char for char in text if unicodedata.category(char)[0] == "M")
    return text.isascii() or (unicodedata.is_normalized("NFC", text) and not any(marks))


def _plainest(tree: ast.Module, seen: Sequence[Any], awkward: Sequence[Any]) -> ast.Module:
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
    return tree


def _composing(tree: ast.Module) -> ast.Module:
    """The function, which would part a letter from its accent, after lines that prevent that."""
    [function] = tree.body
    assert isinstance(function, ast.FunctionDef)
    composed = _COMPOSED_TEXT if function.args.args[0].arg == "text" else _COMPOSED_ROW
    function.body[:0] = parse_source(composed + _NO_LOOSE_ACCENT).body
    return tree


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
