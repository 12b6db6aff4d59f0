"""A model's look-up lists what it thought of, and gives every other row a default or its input.

That looks like an answer. Where no example reached the fallback, a row that does is doubtful.
"""

import ast

from abduce.tasks.syntax import parse_source

MAX_CHECKS = 4
"""Each runs the program once more on every row."""
_CHECK = """

def _found(table, key):
    if key not in table:
        raise KeyError(key)
    return table[key]


def familiar(value, answer):
    try:
        {function}(value[:])
    except Exception:
        return False
    return True
"""


def avoiding_fallbacks(program: str, function: str) -> list[str]:
    """For each fallback in the program, a check that holds on the inputs that do not reach it."""
    checks = []
    nodes = [*ast.walk(parse_source(program))]
    for place in [at for at, node in enumerate(nodes) if _made_strict(node)][:MAX_CHECKS]:
        tree = parse_source(program)
        _made_strict([*ast.walk(tree)][place])
        checks.append(ast.unparse(tree) + "\n" + _CHECK.format(function=function))
    return checks


def _made_strict(node: ast.AST) -> bool:
    """Makes the node raise in the place of its fallback, if it has one."""
    match node:
        case ast.Call(func=ast.Attribute(attr="get", value=table), args=[key, _]):
            node.func, node.args = ast.Name("_found"), [table, key]
            return True
        case ast.FunctionDef(
            body=[*_, ast.If() | ast.For(), ast.Return(ast.Constant() | ast.Name())]
        ):
            node.body[-1] = ast.Raise(ast.Name("LookupError"))
            return True
    return False
