"""A function's source in the usual style: double quotes, raw regexes, and short lines."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator

from abduce.tasks.syntax import parse_source

WIDTH = 88


def expression(source: str) -> ast.expr:
    [statement] = parse_source(source).body
    assert isinstance(statement, ast.Expr)
    return statement.value


def laid_out(tree: ast.Module) -> str:
    lines = []
    for line in ast.unparse(_OneStrftime().visit(tree)).split("\n"):
        indent, _, value = line.partition("return ")
        if len(line) <= WIDTH or indent.strip() or not value:
            lines.append(line)
            continue
        first, *rest = map(_operand, _pieces(expression(value)))
        wrapped = [first]
        for piece in rest:
            if len(f"{indent}    {wrapped[-1]} + {piece}") <= WIDTH:
                wrapped[-1] += f" + {piece}"
            else:
                wrapped.append(f"+ {piece}")
        inner = [f"{indent}    {text}" for text in wrapped]
        lines += [f"{indent}return (", *inner, f"{indent})"] if rest else [line]
    return _requoted(_with_single_brackets("\n".join(lines)))


class _OneStrftime(ast.NodeTransformer):
    """Joins neighbouring parts of a date, and the text between them, into one layout."""

    def visit_Return(self, node: ast.Return) -> ast.Return:
        joined: list[ast.expr] = []
        for piece in _pieces(node.value) if node.value else ():
            pair = [*joined[-1:], piece]
            layouts = [_layout(item) for item in pair]
            if joined and None not in layouts and any(isinstance(p, ast.Call) for p in pair):
                both = "".join(map(str, layouts))
                joined[-1] = expression(f"date.strftime({both!r})")
            else:
                joined.append(piece)
        whole, *rest = joined
        for piece in rest:
            whole = ast.BinOp(whole, ast.Add(), piece)
        return ast.Return(whole)


def _layout(piece: ast.expr) -> str | None:
    match piece:
        case ast.Constant(str(text)) if text.isascii() and text.isprintable():
            return text.replace("%", "%%")
        case ast.Call(ast.Attribute(ast.Name("date"), "strftime"), [ast.Constant(str(layout))]):
            return layout
    return None


def _pieces(value: ast.expr) -> Iterator[ast.expr]:
    if isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add):
        yield from _pieces(value.left)
        yield value.right
    else:
        yield value


def _operand(piece: ast.expr) -> str:
    is_loose = isinstance(piece, ast.IfExp | ast.BoolOp | ast.BinOp)
    return f"({ast.unparse(piece)})" if is_loose else ast.unparse(piece)


def _with_single_brackets(source: str) -> str:
    """`ast.unparse` writes f((x for x in y))."""
    lines, extra = source.encode().split(b"\n"), []  # A node's column counts bytes.
    for node in ast.walk(parse_source(source)):
        match node:
            case ast.Call(args=[ast.GeneratorExp() as only], keywords=[]):
                extra += [
                    (only.lineno, only.col_offset),
                    (only.lineno, (only.end_col_offset or 0) - 1),
                ]
    for row, at in sorted(extra, reverse=True):
        lines[row - 1] = lines[row - 1][:at] + lines[row - 1][at + 1 :]
    return b"\n".join(lines).decode()


def _requoted(source: str) -> str:
    lines = source.split("\n")
    for token in reversed([*tokenize.generate_tokens(io.StringIO(source).readline)]):
        if token.type == tokenize.STRING and token.string[0] == "'" and '"' not in token.string:
            text, (row, start), (_, end) = ast.literal_eval(token.string), token.start, token.end
            is_raw = text.isprintable() and re.search(r"\\.", text) and not text.endswith("\\")
            quoted = f'r"{text}"' if is_raw else f'"{token.string[1:-1]}"'
            lines[row - 1] = lines[row - 1][:start] + quoted + lines[row - 1][end:]
    return "\n".join(lines)
