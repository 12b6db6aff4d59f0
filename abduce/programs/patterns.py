"""A free check on a direct answer: does it keep the patterns that all the examples keep?"""

import re
from collections import Counter
from itertools import groupby

from abduce.tasks import Task, Value


def broken_patterns(task: Task, given: Value, answer: Value) -> int:
    """How many it breaks. A right answer may break some, so this is only a reason to ask again."""
    traits = _TRAITS.get(task.kind.name, _of_value)
    first, *others = (traits(*example) for example in task.train)
    ours, outputs = traits(given, answer), [task.kind.key(pair.output) for pair in task.train]
    shared = [name for name, trait in first.items() if all(o[name] == trait for o in others)]
    is_copied = task.kind.key(answer) in outputs and len(set(outputs)) == len(outputs)
    # That a relation is false in every example is no pattern.
    return is_copied + sum(
        first[name] is not False and first[name] != ours[name] for name in shared
    )


def _of_value(given: Value, output: Value) -> dict[str, object]:
    had, has = (len(item) if isinstance(item, list | dict) else None for item in (given, output))
    return {"is changed": output != given, "is as long": had == has, "length": has}


def _of_grid(given: Value, output: Value) -> dict[str, object]:
    had, has = ((len(grid), len(grid[0])) for grid in (given, output))
    return {
        "is changed": output != given,
        "is as large": had == has,
        "size": has,
        "added colours": set().union(*output) - set().union(*given),
    }


def _of_text(given: Value, output: str) -> dict[str, object]:
    source, text = (given if isinstance(given, str) else "\t".join(given)).lower(), output.lower()
    had, has = (Counter(filter(str.isalnum, item)) for item in (source, text))
    words = set(_words(source))
    return {
        "is a part": text in source,
        "is the start": source.startswith(text),
        "is the end": source.endswith(text),
        "is changed": output != given,
        "added characters": has - had,
        "dropped characters": had - has,
        "added words": [word for word in _words(text) if word not in words],
        "shape": [symbol for symbol, _ in groupby(map(_symbol, output))],
        "length": len(output),
    }


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", text)


def _symbol(character: str) -> str:
    if character.isalpha():
        return "A" if character.isupper() else "a"
    return "0" if character.isdigit() else character


_TRAITS = {"text": _of_text, "grid": _of_grid}
