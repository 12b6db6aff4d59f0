"""A term as a short Python function that runs anywhere."""

import ast
import re
from collections.abc import Mapping
from typing import Any

from abduce.search.source import standalone
from abduce.search.value import primitives
from abduce.search.value.term import Term
from abduce.tasks.syntax import parse_source

_IMPORT = re.compile(r"(?m)^(?:import|from) .*\n")
_NOT = {ast.Eq: ast.NotEq, ast.Gt: ast.LtE, ast.GtE: ast.Lt, ast.In: ast.NotIn, ast.IsNot: ast.Is}


def program(term: Term, helpers: Mapping[str, str]) -> str:
    """`helpers` are programs that define `transform`, by the names that `term` calls them."""
    tree = _Tidy().visit(parse_source(term.code())).body[0].value
    if len(code := ast.unparse(tree)) > 88 and isinstance(tree, ast.Dict):
        fields = (ast.Dict([key], [own]) for key, own in zip(tree.keys, tree.values, strict=True))
        code = "{\n" + "".join(f"        {ast.unparse(own)[1:-1]},\n" for own in fields) + "    }"
    used = [name for name in helpers if f"{name}(" in code]
    parts = [re.sub(r"(?m)^def transform\(", f"def {name}(", helpers[name]) for name in used]
    own = standalone(f"def transform(value):\n    return {code}", primitives)
    whole = "\n\n".join([*parts, own])
    imports = "".join(dict.fromkeys(_IMPORT.findall(whole))).strip()  # Helpers may share some.
    blocks = dict.fromkeys([imports, *re.split(r"\n\n+(?=\S)", _IMPORT.sub("", whole).strip())])
    return "\n\n\n".join(blocks).lstrip() + "\n"


class _Tidy(ast.NodeTransformer):
    """Rewrites what the search builds as a person would write it."""

    def visit(self, node: ast.AST) -> Any:
        match node := self.generic_visit(node):
            case ast.Dict(keys, values):
                node.keys, node.values = [], []
                for key, value in zip(keys, values, strict=True):
                    own = value if not key and type(value) is ast.Dict else ast.Dict([key], [value])
                    node.keys, node.values = node.keys + own.keys, node.values + own.values
            case ast.Call(ast.Name("dict"), [ast.ListComp(ast.List([key, value]), loops)]):
                return ast.DictComp(key, value, loops)
            case ast.BinOp(ast.List(end) | ast.BinOp(_, _, ast.List(end)) as own, _, ast.List(new)):
                end += new
                return own
            case ast.UnaryOp(ast.Not(), ast.Compare(left, [op], right)):
                return ast.Compare(left, [_NOT[type(op)]()], right)
            case ast.ListComp(_, [ast.comprehension(ast.Tuple([index, item])) as loop, *_]):
                is_read = ast.dump(ast.Name(ast.unparse(index), ast.Load())) in ast.dump(node)
                if isinstance(loop.iter, ast.Call) and loop.iter.args and not is_read:
                    loop.target, loop.iter = item, loop.iter.args[0]  # It needs no `enumerate`.
        return node
