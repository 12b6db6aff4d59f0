"""A term as a short Python function that runs anywhere."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress

from abduce.search.source import standalone
from abduce.search.value import primitives
from abduce.search.value.term import Term
from abduce.tasks.syntax import parse_source

WIDTH = 96


def program(term: Term, helpers: Mapping[str, str]) -> str:
    """`helpers` are programs that define `transform`, by the names that `term` calls them."""
    tree = _Tidy(helpers).visit(_tree(term))
    blocks: dict[str, None] = {}
    for name in sorted(_names(tree) & helpers.keys()):
        source = re.sub(r"^def transform\(", f"def {name}(", helpers[name], flags=re.MULTILINE)
        lines = source.splitlines()
        for node in parse_source(source).body:
            first = min(own.lineno for own in [node, *getattr(node, "decorator_list", [])])
            blocks["\n".join(lines[first - 1 : node.end_lineno])] = None
    code = ast.unparse(tree)
    if isinstance(tree, ast.Dict) and len(code) > WIDTH - 11:
        fields = (
            ast.unparse(ast.Dict([k], [v]))[1:-1]
            for k, v in zip(tree.keys, tree.values, strict=True)
        )
        code = "{\n" + "".join(f"        {field},\n" for field in fields) + "    }"
    own = standalone(f"def transform(value):\n    return {code}", primitives)
    imports = [block for block in blocks if block.startswith(("import ", "from "))]
    others = [block for block in blocks if block not in imports]
    return "\n\n\n".join(filter(None, ["\n".join(imports), *others, own]))


def _tree(term: Term) -> ast.expr:
    return _substituted(_parsed(term.op.code), {f"_{at}": arg for at, arg in enumerate(term.args)})


def _parsed(code: str) -> ast.expr:
    statement = parse_source(f"({code})").body[0]
    assert isinstance(statement, ast.Expr)
    return statement.value


def _substituted(tree: ast.expr, parts: Mapping[str, Term | str]) -> ast.expr:
    class Substitute(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            part = parts.get(node.id)
            return node if part is None else _parsed(part) if isinstance(part, str) else _tree(part)

    return Substitute().visit(tree)  # type: ignore[no-any-return]


def _names(*trees: ast.AST) -> set[str]:
    nodes = (node for tree in trees for node in ast.walk(tree))
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}


class _Tidy(ast.NodeTransformer):
    """Rewrites what the search builds as a person would write it."""

    def __init__(self, helpers: Mapping[str, str]) -> None:
        self._helpers = helpers

    def visit(self, node: ast.AST) -> ast.AST:
        match node := self.generic_visit(node):
            case ast.Call(ast.Name(name), [given]) if name in self._helpers:
                return _inlined(self._helpers[name], given) or node
            case ast.Subscript(ast.List(items), ast.Constant(int(at))) if at < len(items):
                return items[at]
            case ast.FormattedValue(ast.Call(ast.Name("str"), [inner]), -1, None):
                return ast.FormattedValue(inner, -1)
            case ast.Dict(keys, values):
                entries = [
                    entry
                    for key, value in zip(keys, values, strict=True)
                    for entry in (
                        zip(value.keys, value.values, strict=True)
                        if key is None and isinstance(value, ast.Dict)
                        else [(key, value)]
                    )
                ]
                if (
                    len(entries) == 1
                    and isinstance(entries[0][1], ast.DictComp)
                    and not entries[0][0]
                ):
                    return entries[0][1]
                return ast.Dict([key for key, _ in entries], [value for _, value in entries])
            case ast.BinOp(ast.List(first), ast.Add(), ast.List(second)):
                return ast.List(first + second)
            case ast.BinOp(
                ast.BinOp(start, ast.Add(), ast.List(first)), ast.Add(), ast.List(second)
            ):
                return ast.BinOp(start, ast.Add(), ast.List(first + second))
            case ast.UnaryOp(ast.Not(), ast.Compare(left, [op], right)) if type(op) in _OPPOSITES:
                return ast.Compare(left, [_OPPOSITES[type(op)]()], right)
            case ast.UnaryOp(ast.Not(), ast.Call(ast.Name("bool"), [inner])):
                return ast.UnaryOp(ast.Not(), inner)
            case ast.IfExp(ast.Call(ast.Name("bool"), [inner]), then, otherwise):
                return ast.IfExp(inner, then, otherwise)
            case ast.BinOp(ast.Constant(int(a)), ast.Sub(), ast.Constant(int(b))) if a >= b:
                return ast.Constant(a - b)
            case ast.IfExp(ast.Constant(flag), then, otherwise):
                return then if flag else otherwise
            case ast.BoolOp(ast.Or(), [ast.UnaryOp(ast.USub(), ast.Constant(n)) as own, _]) if n:
                return own
            case ast.Call(ast.Lambda(ast.arguments(args=[a, b]), body), [ast.Starred()]):
                return _substituted(body, {a.arg: "entry[0]", b.arg: "entry[1]"})
            case ast.ListComp() | ast.DictComp():
                for loop in node.generators:
                    _drop_unused_index(loop, _names(node))
        return node


def _inlined(helper: str, given: ast.expr) -> ast.expr | None:
    """What the function returns for `given`, if it is one plain expression."""
    match parse_source(helper).body:
        case [
            ast.FunctionDef(
                args=ast.arguments(args=[argument]), body=[ast.Return(ast.expr() as body)]
            )
        ]:
            if not any(isinstance(node, ast.comprehension | ast.Lambda) for node in ast.walk(body)):
                inlined = _Tidy({}).visit(_substituted(body, {argument.arg: ast.unparse(given)}))
                with suppress(ValueError, SyntaxError):  # An f-string cannot hold every expression.
                    return _parsed(ast.unparse(inlined))
    return None


def _drop_unused_index(loop: ast.comprehension, used: set[str]) -> None:
    match loop:
        case ast.comprehension(
            ast.Tuple([ast.Name(index), item]), ast.Call(ast.Name("enumerate"), [items])
        ) if index not in used:
            loop.target, loop.iter = item, items


_OPPOSITES: dict[type, type[ast.cmpop]] = {
    ast.Eq: ast.NotEq,
    ast.Gt: ast.LtE,
    ast.GtE: ast.Lt,
    ast.In: ast.NotIn,
    ast.IsNot: ast.Is,
}
