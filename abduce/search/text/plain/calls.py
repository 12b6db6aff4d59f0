"""The plainer forms of one call of a primitive, as source, the plainest first."""

import ast
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

_LETTER = r"[^\W\d_]"
_CLASSES = {
    "Aa": _LETTER,
    "Aa9": r"[^\W_]",
    "^Aa": r"[\W\d_]",
    "^Aa9": r"[\W_]",
    "^9": r"\D",
    "9": r"\d",
}


def plainer_calls(node: ast.AST, seen: Sequence[Any]) -> list[str]:
    match node:
        case ast.Subscript(
            ast.Subscript(ast.Call(ast.Name("spans"), [text, ast.Constant(str(shape))]), nth),
            ast.Constant(int(side)),
        ) if _ignores_case(shape):
            arguments, edge = f"{regex(shape)!r}, {ast.unparse(text)}", ("start", "end")[side]
            if (at := ast.unparse(nth)) == "0":
                return [f"re.search({arguments}).{edge}()"]
            return [f"list(re.finditer({arguments}))[{at}].{edge}()"]
        case ast.Call(ast.Name("map"), [ast.Name("title"), items]):
            return [f"map(str.title, {ast.unparse(items)})"]
        case ast.Call(ast.Name(name), [first, *rest], keywords):
            try:
                constants = [ast.literal_eval(item) for item in rest]
                options = {str(item.arg): ast.literal_eval(item.value) for item in keywords}
            except ValueError:
                return []
            x = f"({ast.unparse(first)})"
            return _text_forms(name, x, constants) or _number_forms(name, x, options, seen)
    return []


def _text_forms(name: str, x: str, constants: list[Any]) -> list[str]:
    match name, *constants:
        case "tokens", str(shape) if _ignores_case(shape):
            return [f"re.findall({regex(shape)!r}, {x})"]
        case "before", mark, 0:
            return [f"{x}[: {x}.index({mark!r})]"]
        case "before", mark, -1:
            return [f"{x}[: {x}.rindex({mark!r})]"]
        case "after", mark, -1:
            return [f"{x}.rsplit({mark!r}, 1)[1]"]
        case "after", mark, int(nth) if nth >= 0:
            return [f"{x}.split({mark!r}, {nth + 1})[{nth + 1}]"]
        case "cut", start, *stop:
            return [f"{x}[{start or ''}:{stop[0] if stop else ''}]"]
        # A slice would give a text that is too short as it is, where the rule has no answer.
        case "head", size:
            return [f"{x}[0]" if size == 1 else f"re.match('.{{{size}}}', {x})[0]"]
        case "tail", size:
            return [f"{x}[-1]" if size == 1 else f"re.search(r'.{{{size}}}\\Z', {x})[0]"]
        case ("title",):
            return [f"{x}.title()"]
        case ("characters",):
            return [x]
    return []


def _number_forms(name: str, x: str, options: dict[str, Any], seen: Sequence[Any]) -> list[str]:
    if name == "read_number":
        cells = [cell for row in seen[:200] for cell in ([row] if isinstance(row, str) else row)]
        amounts = (re.fullmatch(r"([$€£¥₹]?)[-\d.,]+([^\d()-]{0,12})", cell) for cell in cells)
        units = dict.fromkeys(found.groups() for found in amounts if found and any(found.groups()))
        bare = [x] + [
            x + f".removeprefix({sign!r})" * bool(sign) + f".removesuffix({unit!r})" * bool(unit)
            for sign, unit in [*units][:3]
        ]
        return [f"Decimal({text}{commas})" for commas in ("", ".replace(',', '')") for text in bare]
    if name != "show_number" or not options.keys() <= {"places", "least_places", "group", "width"}:
        return []
    if (places := options.get("places")) is not None:
        unit = f"'{Decimal(1).scaleb(-places):f}'" if places else "1"
        x += f".quantize(Decimal({unit}), ROUND_HALF_UP)"
    if "least_places" in options:
        x += ".normalize()"
    width = f"0{options['width']}" if "width" in options else ""
    return [f"format({x}, {'z' + width + options.get('group', '') + 'f'!r})"]


def _ignores_case(shape: str) -> bool:
    """`re` has no class for the capitals of every alphabet, and [A-Z] would pass over É."""
    return not re.search("[Aa]", re.sub(r"\[Aa|\[\^Aa9?]", "", shape))


def regex(shape: str) -> str:
    """A shape, in which A is any capital, a any other letter and 9 any digit, as a plain regex."""

    def translated(found: re.Match[str]) -> str:
        if (inside := found[1]) is None:
            return r"\d" if found[0] == "9" else found[0]
        if inside in _CLASSES:
            return _CLASSES[inside]
        if letters := re.match("Aa9?", inside):
            return f"(?:{_CLASSES[letters[0]]}|[{inside[letters.end() :]}])"
        return "[" + inside.replace("9", r"\d") + "]"

    return re.sub(r"\\.|\{\d+\}|\[(\^?\]?(?:\\.|[^]\\])*)\]|9", translated, shape)
