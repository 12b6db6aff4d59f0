"""A free check on a direct answer: does it keep the patterns that all the examples keep?"""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby

from abduce.programs.candidate import Candidate
from abduce.tasks import Task, Value

PLAUSIBILITY = 1, 0.1, 0.03, 0.01
"""By the number of broken patterns. It is never 0, as some right answers break one."""


def plausibility(task: Task, candidate: Candidate) -> float:
    """What is left of a direct answer's vote. A program has been run on the examples instead."""
    if candidate.program or (at := candidate.asked) is None or at not in candidate.answers:
        return 1
    broken = broken_patterns(task, task.test[at], candidate.answers[at])
    return PLAUSIBILITY[min(broken, len(PLAUSIBILITY) - 1)]


def broken_patterns(task: Task, given: Value, answer: Value) -> int:
    """How many traits all the examples share, and this answer lacks."""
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
    traits = {"is changed": output != given, "is as long": had == has, "length": has}
    are_lists = isinstance(given, list) and isinstance(output, list)
    return traits | {
        "only drops items": are_lists and _is_in_order(output, given),
        "only adds items": are_lists and _is_in_order(given, output),
    }


def _of_grid(given: Value, output: Value) -> dict[str, object]:
    had, has = ((len(grid), len(grid[0])) for grid in (given, output))
    return {
        "is changed": output != given,
        "is as large": had == has,
        "size": has,
        "added colours": set().union(*output) - set().union(*given),
    }


def _of_text(given: Value, output: str) -> dict[str, object]:
    whole = given if isinstance(given, str) else "\t".join(given)
    source, text = whole.lower(), output.lower()
    had, has = (Counter(filter(str.isalnum, item)) for item in (source, text))
    words = _words(source)
    added_words = [word for word in _words(text) if word not in words]
    start = source.find(text) if text else -1
    return {
        "is a part": text in source,
        "is the start": source.startswith(text),
        "is the end": source.endswith(text),
        "what comes before it": start >= 0 and _shape(whole[:start][-1:]),
        "what comes after it": start >= 0 and _shape(whole[start + len(text) :][:1]),
        "only drops characters": _is_in_order(output, whole),
        "keeps the order of letters and digits": _is_in_order("".join(_words(text)), source),
        "keeps the capitals": _is_in_order(map(str.lower, filter(str.isupper, whole)), text),
        "keeps the last word": _words(text)[-1:] == words[-1:],
        "is changed": output != given,
        "added characters": has - had,
        "dropped characters": had - has,
        "added words and numbers": added_words,
        "added words": [word for word in added_words if word.isalpha()],
        "shape": _shape(output),
        "length": len(output),
    }


def _is_in_order(items: Iterable[object], among: Iterable[object]) -> bool:
    rest = iter(among)
    return all(item in rest for item in items)


def _shape(text: str) -> list[str]:
    """For "AB-12", a capital, a hyphen and a digit."""
    return [symbol for symbol, _ in groupby(map(_symbol, text))]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", text)


def _symbol(character: str) -> str:
    if character.isalpha():
        return "A" if character.isupper() else "a"
    return "0" if character.isdigit() else character


_TRAITS = {"text": _of_text, "grid": _of_grid}
